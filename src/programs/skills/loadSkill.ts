/** Loading a skill: its text for the model, and its variables and credential files for the session. */

import * as Effect from "effect/Effect"
import type { FileFailed } from "../../domain/files/errors.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { entryRefusal, plainPath } from "../../domain/sandbox/credentialPaths.js"
import { runsOnHost } from "../../domain/sandbox/kinds.js"
import type { PackageFailed } from "../../domain/skills/errors.js"
import { packageFailed } from "../../domain/skills/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { Grants } from "../../services/approvals/Grants.js"
import { HostDisk } from "../../services/files/Disk.js"
import { Session } from "../../services/terminal/Session.js"
import { hostText, hostTexts, withoutPath } from "../files/hostTexts.js"
import { sessionPolicy } from "../terminal/sessionPolicy.js"
import type { InstalledSkill, SkillServices } from "./findSkills.js"
import { isClutter, pickSkill, sessionSkills } from "./findSkills.js"

type Loading<A> = Effect.Effect<A, PackageFailed | FileFailed | PolicyUnavailable, SkillServices | Session | Grants>

interface Readiness {
  readonly missingVariables: ReadonlyArray<string>
  readonly missingFiles: ReadonlyArray<string>
  /** One sentence for each thing that the skill needs and does not get. None holds a value. */
  readonly notes: ReadonlyArray<string>
}

export interface LoadedSkill extends InstalledSkill, Readiness {
  readonly text: string
  readonly linkedFiles: ReadonlyArray<string>
  /** Whether commands can reach its directory. */
  readonly isInReach: boolean
  /** Present when its credential files need a mount that the session's sandbox did not have. */
  readonly sandboxNote: string | undefined
}

const mostLinkedFiles = 200

const moved =
  "The next command starts a new sandbox, with the credential files in ~/.hermes. Jobs end, and only files in a kept workspace carry over."

const usableSkill = (name: string): Loading<InstalledSkill> =>
  Effect.gen(function* () {
    const skill = yield* pickSkill(yield* sessionSkills, name)
    if (skill.state === "enabled") return skill
    const why = skill.state === "disabled" ? "is disabled in the settings" : `is for ${skill.platforms.join(", ")} only`
    return yield* packageFailed("refused", `The skill '${skill.name}' ${why}.`)
  })

const linkedFiles = Effect.fnUntraced(function* (directory: string): Effect.fn.Return<Array<string>, never, HostDisk> {
  const [files, queue]: [Array<string>, Array<string>] = [[], [""]]
  for (const folder of queue) {
    for (const { name, isDirectory, isLink } of yield* (yield* HostDisk).entries(`${directory}/${folder}`)) {
      if (isClutter(name) || files.length + queue.length > mostLinkedFiles) continue
      if (!isDirectory) files.push(folder + name)
      else if (!isLink) queue.push(`${folder}${name}/`)
    }
  }
  return files.filter((file) => file !== "SKILL.md").sort()
})

const fileRefusal = ({ forSkills, credentialFiles, backend }: TerminalPolicy, entry: string): string | undefined =>
  entryRefusal(entry) ??
  (forSkills.takesFiles || runsOnHost(backend) || credentialFiles.paths.includes(plainPath(entry))
    ? undefined
    : "terminal.credential_files is managed by the administrator")

/** Only what is there now is granted. After setting up the rest, the skill is loaded again. */
const grant = (skill: InstalledSkill, policy: TerminalPolicy): Loading<Readiness> =>
  Effect.gen(function* () {
    const [variables, files]: [Array<string>, Array<string>] = [[], []]
    const readiness: Record<keyof Readiness, Array<string>> = { missingVariables: [], missingFiles: [], notes: [] }
    for (const { name, help, optional } of skill.variables) {
      const offer = policy.forSkills.variable(name)
      if (offer.state === "granted") variables.push(name)
      if (offer.state === "refused") readiness.notes.push(offer.reason)
      if (offer.state !== "missing" || optional) continue
      readiness.missingVariables.push(name)
      readiness.notes.push(`${name} is not set: the user can add it to the profile's .env.${help ? ` ${help}` : ""}`)
    }
    for (const entry of skill.credentialFiles) {
      const refusal = fileRefusal(policy, entry)
      const [file] = yield* hostTexts(refusal ? [] : [`${policy.credentialFiles.directory}/${plainPath(entry)}`])
      if (file?.kind === "file") files.push(entry)
      else if (refusal === undefined) readiness.missingFiles.push(entry)
      if (file?.kind !== "file")
        readiness.notes.push(`The credential file ${entry} is not passed: ${refusal ?? "it is not in the profile"}.`)
    }
    yield* (yield* Grants).addForSkill((yield* Session).id, policy.profile, { variables, files })
    return readiness
  })

export const loadSkill = (name: string): Loading<LoadedSkill> =>
  Effect.gen(function* () {
    const policy = yield* Effect.flatten(sessionPolicy)
    const skill = yield* usableSkill(name)
    const text = yield* skill.file.read()
    const isInReach = runsOnHost(policy.backend)
    const readiness = yield* grant(skill, policy)
    const { sandbox } = yield* Effect.flatten(sessionPolicy)
    return {
      ...skill,
      ...readiness,
      sandboxNote: "credentialStage" in sandbox && !("credentialStage" in policy.sandbox) ? moved : undefined,
      text: isInReach ? text.replace(/\$\{HERMES_SKILL_DIR\}/g, () => skill.directory) : text,
      linkedFiles: yield* linkedFiles(skill.directory),
      isInReach
    }
  })

/** How the model gets at the files beside `SKILL.md`. */
export const filesHint = ({ isInReach, directory }: LoadedSkill): string =>
  isInReach
    ? `Its files are in ${directory}. skill_view with file_path shows one.`
    : "Its files are not in the sandbox. Read one with skill_view and file_path, and copy a script in with write_file."

/** A file of the skill, and of nothing else. It grants nothing. */
export const readSkillFile = (name: string, path: string): Loading<string> =>
  Effect.gen(function* () {
    const { directory } = yield* usableSkill(name)
    if (/^\/|(^|\/)\.\.(\/|$)|\0/.test(path) || path.length > 1024)
      return yield* packageFailed("invalid", "file_path must be relative to the skill's directory, with no `..`.")
    const file = yield* hostText(`${directory}/${path}`)
    return yield* Effect.catchAll(file.read(directory), (error) =>
      Effect.flatMap(linkedFiles(directory), (files) =>
        packageFailed(
          "invalid",
          `${path} is not shown: ${withoutPath(error)} The skill's files: ${files.join(", ") || "none"}.`
        )
      )
    )
  })
