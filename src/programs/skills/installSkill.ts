import * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import { describeLoss, toTextFile } from "../../domain/files/TextFile.js"
import { isDotenv } from "../../domain/host/secretFiles.js"
import { plainPath } from "../../domain/sandbox/credentialPaths.js"
import type { PackageFailed } from "../../domain/skills/errors.js"
import { packageFailed } from "../../domain/skills/errors.js"
import { copyRefusal } from "../../domain/skills/Package.js"
import type { Skill } from "../../domain/skills/Skill.js"
import { parseSkill } from "../../domain/skills/Skill.js"
import type { Finding } from "../../domain/skills/scanSkill.js"
import { scanSkill } from "../../domain/skills/scanSkill.js"
import { baseName } from "../../domain/text/paths.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Packages } from "../../services/skills/Packages.js"
import { hint } from "../profile/hint.js"
import type { InstalledSkill, SkillServices } from "./findSkills.js"
import { allSkills, pickSkill } from "./findSkills.js"

type Changing<A> = Effect.Effect<A, PackageFailed | WriteFailed, SkillServices | Packages>

export interface SkillRequest {
  readonly source: string
  /** The skill's folder in the source. Absent means its root. */
  readonly path: string | undefined
  readonly category: string | undefined
  /** Overrules cautions. */
  readonly force: boolean
}

export interface Installation {
  readonly skill: Skill
  readonly findings: ReadonlyArray<Finding>
  /** Absent when the findings stood against it. */
  readonly directory: string | undefined
}

const isFolderName = (name: string): boolean => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u.test(name)

export const installSkill = ({ source, path = "", category, force }: SkillRequest): Changing<Installation> =>
  Effect.gen(function* () {
    const packages = yield* Packages
    if (category !== undefined && !isFolderName(category))
      return yield* packageFailed("invalid", "A category is one folder's name, of letters, digits, - and _.")
    const { origin, entries, read } = yield* packages.open(source)
    const prefix = plainPath(path) && `${plainPath(path)}/`
    const own = entries.filter((entry) => entry.path.startsWith(prefix) && !isDotenv(entry.path))
    if (!own.some((entry) => entry.path === `${prefix}SKILL.md`)) {
      const others = entries.flatMap((entry) => /^(.+)\/SKILL\.md$/.exec(entry.path)?.[1] ?? []).slice(0, 30)
      return yield* packageFailed(
        "invalid",
        `There is no SKILL.md there.${others.length > 0 ? ` Give --path one of: ${others.join(", ")}.` : ""}`
      )
    }
    const refusal = copyRefusal(own)
    if (refusal !== undefined) return yield* refusal
    const files = (yield* read(own)).map((file) => ({ ...file, path: file.path.slice(prefix.length) }))
    const main = files.find((file) => file.path === "SKILL.md")?.bytes
    const found = main && main.length <= 1024 * 1024 ? toTextFile(main) : undefined
    if (found === undefined) return yield* packageFailed("invalid", "SKILL.md must be text, of at most 1 MiB.")
    if (found.isLossy) return yield* packageFailed("invalid", `SKILL.md ${describeLoss(found)}`)
    const skill = parseSkill(found.text, baseName(plainPath(prefix || origin)).replace(/\.git$/, ""))
    const folder = skill.name.toLowerCase().replaceAll(" ", "-")
    if (!isFolderName(folder))
      return yield* packageFailed(
        "invalid",
        `${JSON.stringify(skill.name)} cannot name a skill. Use letters, digits, - and _.`
      )
    const taken = (yield* allSkills("chat")).find(
      (other) => other.name.toLowerCase() === skill.name.toLowerCase() || other.path === category
    )
    if (taken !== undefined)
      return yield* packageFailed(
        "conflict",
        yield* hint(`The skill ${taken.path} has that name. Remove it first, with \`hermes skills remove\`.`)
      )
    const findings = scanSkill(skill, files)
    if (findings.some(({ severity }) => severity === "danger" || !force))
      return { skill, findings, directory: undefined }
    const directory = [(yield* ProfileConfig).profile.directory, "skills", category ?? [], folder].flat().join("/")
    yield* packages.create(directory, files)
    return { skill, findings, directory }
  }).pipe(Effect.scoped)

export const removeSkill = (name: string): Changing<InstalledSkill> =>
  Effect.gen(function* () {
    const skill = yield* pickSkill(yield* allSkills("chat"), name)
    yield* (yield* Packages).remove(`${(yield* ProfileConfig).profile.directory}/skills/${skill.path}`)
    return skill
  })
