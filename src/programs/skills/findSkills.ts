/** The skills in the profile's `skills/`, as its files are now. */

import * as Effect from "effect/Effect"
import { scanText } from "../../domain/agent/contextScan.js"
import { platformsOf } from "../../domain/agent/toolsets.js"
import type { Surface } from "../../domain/approvals/Approval.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { FileFailed } from "../../domain/files/errors.js"
import type { PackageFailed } from "../../domain/skills/errors.js"
import { packageFailed } from "../../domain/skills/errors.js"
import type { Skill } from "../../domain/skills/Skill.js"
import { parseSkill, runsOn } from "../../domain/skills/Skill.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import { keptByText } from "../../domain/text/keptWith.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { HostDisk } from "../../services/files/Disk.js"
import { Notices } from "../../services/Notices.js"
import { Session } from "../../services/terminal/Session.js"
import type { HostText, HostTextServices } from "../files/hostTexts.js"
import { hostTexts, withoutPath } from "../files/hostTexts.js"

export interface InstalledSkill extends Skill {
  /** Of its folder, from `skills/`. */
  readonly path: string
  readonly category: string | null
  /** Where that folder really is. */
  readonly directory: string
  /** Its `SKILL.md`. */
  readonly file: HostText
  readonly state: "enabled" | "disabled" | "other platform"
}

export type SkillServices = HostTextServices | Notices

const deepest = 5
const mostFolders = 5000
const mostIndexCharacters = 30_000

export const isClutter = (name: string): boolean => /^(\.|(node_modules|__pycache__|venv)$)/.test(name)

/** What lies below a skill is its own, so no skill is looked for there. */
const skillFolders = Effect.fnUntraced(function* (root: string): Effect.fn.Return<Array<string>, never, HostDisk> {
  const disk = yield* HostDisk
  const [folders, queue]: [Array<string>, Array<string>] = [[], [""]]
  for (const folder of queue) {
    const entries = yield* disk.entries(`${root}/${folder}`)
    if (folder !== "" && entries.some(({ name }) => name === "SKILL.md")) folders.push(folder.slice(0, -1))
    else if (folder.split("/").length <= deepest && queue.length < mostFolders)
      for (const { name, isDirectory } of entries) if (isDirectory && !isClutter(name)) queue.push(`${folder}${name}/`)
  }
  return folders.sort()
})

const mostKept = 20_000

/** By path. It holds no instructions, which for a hundred profiles would be most of a gateway's memory. */
const kept = new Map<string, { readonly version: string; readonly skill: Skill }>()

/** Each turn lists the skills. A file is judged each time, and read only when it has changed. */
const skillIn = (file: HostText, folder: string): Effect.Effect<Skill, FileFailed> => {
  const [{ path, version }, known] = [file, kept.get(file.path)]
  if (known !== undefined && known.version === version) return file.refusal() ?? Effect.succeed(known.skill)
  return Effect.map(file.read(), (text) => {
    const skill = parseSkill(text, folder)
    if (kept.size >= mostKept) kept.clear()
    if (version !== undefined) kept.set(path, { version, skill })
    return skill
  })
}

const disabledOn = ({ settings, leaves }: Resolution, surfaces: ReadonlyArray<Surface>): Array<string> =>
  [
    settings["skills.disabled"],
    ...surfaces.flatMap(platformsOf).map((platform) => leaves.get(`skills.platform_disabled.${platform}`)?.value ?? [])
  ]
    .flat()
    .map((name) => String(name).trim().toLowerCase())

/** One that cannot be read is left out, with a warning. One that any of the surfaces disables is disabled. */
export const allSkills = (
  ...surfaces: ReadonlyArray<Surface>
): Effect.Effect<Array<InstalledSkill>, never, SkillServices> =>
  Effect.gen(function* () {
    const { profile, resolution } = yield* ProfileConfig
    const [{ warn }, { platform }] = [yield* Notices, yield* HostDisk]
    const disabled = disabledOn(yield* resolution, surfaces)
    const root = `${profile.directory}/skills`
    const paths = yield* skillFolders(root)
    const found = yield* hostTexts(paths.flatMap((path) => [`${root}/${path}`, `${root}/${path}/SKILL.md`]))
    return yield* Effect.allSuccesses(
      paths.map((path, at) => {
        const [folder, file] = found.slice(2 * at, 2 * at + 2) as [HostText, HostText]
        const parts = path.split("/")
        return skillIn(file, parts.at(-1) ?? path).pipe(
          Effect.tapError((error) => warn(`skills/${path}/SKILL.md is not loaded: ${withoutPath(error)}`)),
          Effect.map((skill): InstalledSkill => {
            const isOff = [skill.name, path, ...parts.slice(-1)].some((name) => disabled.includes(name.toLowerCase()))
            const state = isOff ? "disabled" : runsOn(skill, platform) ? "enabled" : "other platform"
            const category = parts.slice(0, -1).join("/") || null
            return { ...skill, path, category, directory: folder.real, file, state }
          }),
          Effect.tap(({ fault }) =>
            fault === undefined
              ? Effect.void
              : warn(`skills/${path}/SKILL.md gets no variable or file, since its front matter is not YAML: ${fault}`)
          )
        )
      })
    )
  }).pipe(Effect.orElseSucceed(() => []))

export const sessionSkills: Effect.Effect<Array<InstalledSkill>, never, SkillServices | Session> = Effect.flatMap(
  Session,
  ({ surface, limits }) => allSkills(surface, ...(limits?.surfaces ?? []))
)

/** Those that this session may load. */
export const usableSkills: Effect.Effect<Array<InstalledSkill>, never, SkillServices | Session> = sessionSkills.pipe(
  Effect.map((skills) => skills.filter(({ state }) => state === "enabled"))
)

/** By its name or its folder's, or as `category/name` or `category:name`. Two that fit are never guessed between. */
export const pickSkill = (
  skills: ReadonlyArray<InstalledSkill>,
  wanted: string
): Effect.Effect<InstalledSkill, PackageFailed> => {
  const key = wanted.trim().toLowerCase()
  const fitting = (names: (skill: InstalledSkill) => Array<string>): Array<InstalledSkill> =>
    skills.filter((skill) => names(skill).some((name) => name.toLowerCase() === key))
  const byPath = fitting(({ path }) => [path, path.replace("/", ":")])
  const matches = byPath.length > 0 ? byPath : fitting(({ name, path }) => [name, ...path.split("/").slice(-1)])
  if (matches.length > 1)
    return packageFailed(
      "conflict",
      `Several skills have that name. Use one of ${matches.map(({ path }) => path).join(", ")}.`
    )
  const hint = didYouMean(
    closest(
      key,
      skills.map(({ name }) => name)
    )
  )
  return matches[0]
    ? Effect.succeed(matches[0])
    : packageFailed("not found", `There is no skill ${JSON.stringify(wanted.slice(0, 100))}.${hint}`)
}

const isFlagged = keptByText((line) => scanText(line).length > 0)

/** For the system prompt. A skill may have come by any way, so its line is scanned like a context file. */
export const skillIndex: Effect.Effect<string | undefined, never, SkillServices | Session> = Effect.gen(function* () {
  const skills = yield* usableSkills
  if (skills.length === 0) return undefined
  const { redact } = yield* (yield* ProfileConfig).resolution
  let room = mostIndexCharacters
  const lines = skills.flatMap(({ name, category, description }) => {
    const summary = Array.from(redact(description)).slice(0, 300).join("")
    const line = `- ${name}${category === null ? "" : ` (${category})`}: ${summary}`
    room -= line.length
    return room < 0 || isFlagged(line) ? [] : [line]
  })
  const more = lines.length < skills.length ? ["skills_list has more."] : []
  return [
    "# Skills",
    "",
    "When one of these fits the task, first load it with skill_view.",
    "",
    ...lines,
    ...more
  ].join("\n")
})
