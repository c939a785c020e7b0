/** The profile's `SOUL.md` and the project's instructions, scanned and bounded. */
import * as Effect from "effect/Effect"
import type { ContextFile } from "../../domain/agent/contextFile.js"
import { admitFile, leftOut } from "../../domain/agent/contextFile.js"
import { kindsOfFile, projectOf, upwards } from "../../domain/agent/contextPlaces.js"
import type { FileFailed } from "../../domain/files/errors.js"
import { joinPath } from "../../domain/files/mounts.js"
import { manifestName, ownsSoul } from "../../domain/skills/distribution.js"
import { isInside } from "../../domain/text/paths.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { HostDisk } from "../../services/files/Disk.js"
import { Notices } from "../../services/Notices.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { HostText, HostTextServices } from "../files/hostTexts.js"
import { hostTexts, withoutPath } from "../files/hostTexts.js"

export interface ContextFiles {
  readonly soul: ContextFile | undefined
  readonly project: ReadonlyArray<ContextFile>
}

type Loaded<A> = Effect.Effect<A, FileFailed, HostTextServices>

const mostCursorRules = 64
/** All of a project's files together get this many times the room of one. */
const filesOfRoom = 4

const load = (name: string, file: HostText, within: string, isOwn = false): Loaded<ContextFile> =>
  Effect.gen(function* () {
    const { settings, redact } = yield* (yield* ProfileConfig).resolution
    const limit = settings.context_file_max_chars || 20_000
    return yield* Effect.match(file.read(within), {
      onSuccess: (text) => admitFile(name, redact(text), limit, isOwn),
      onFailure: (error) => leftOut(name, withoutPath(error))
    })
  })

const soulFile: Loaded<ContextFile | undefined> = Effect.gen(function* () {
  const { directory } = (yield* ProfileConfig).profile
  const paths = ["SOUL.md", manifestName].map((name) => `${directory}/${name}`)
  const [soul, manifest] = (yield* hostTexts(paths)) as [HostText, HostText]
  if (soul.kind === "missing") return undefined
  const isShipped =
    manifest.kind !== "missing" &&
    (yield* Effect.match(manifest.read(), { onSuccess: ownsSoul, onFailure: () => true }))
  return yield* load("SOUL.md", soul, "/", !isShipped)
})

/** Outside a repository no parent counts, so a file planted in /tmp reaches nobody. */
const directoriesOf = (start: string, ceiling: string): Loaded<Array<string>> =>
  Effect.gen(function* () {
    const [here, top] = (yield* hostTexts([start, ceiling])) as [HostText, HostText]
    // A container can turn its start directory into a link to anywhere on the host.
    if (!isInside(here.real, top.real)) return []
    const above = upwards(here.real, top.real)
    const marks = yield* hostTexts(above.map((directory) => joinPath(directory, ".git")))
    return above.slice(0, marks.findIndex(({ kind }) => kind !== "missing") + 1 || 1)
  })

const bounded = (files: ReadonlyArray<ContextFile>, room: number): Array<ContextFile> => {
  let left = room
  // The nearest file is the last, and has the first claim.
  return [...files]
    .reverse()
    .map((file) => {
      if (file.text.length > left) return leftOut(file.name, "the other files take all the room.")
      left -= file.text.length
      return file
    })
    .reverse()
}

const projectFiles: Loaded<Array<ContextFile>> = Effect.gen(function* () {
  const project = projectOf(yield* (yield* TerminalScope).policy)
  const directories = project === undefined ? [] : yield* directoriesOf(project.start, project.ceiling)
  const [start, root] = [directories[0], directories.at(-1)]
  if (start === undefined || root === undefined) return []
  const rules = (yield* (yield* HostDisk).entries(joinPath(start, ".cursor/rules")))
    .map(({ name }) => name)
    .filter((name) => /^[^\p{C}]{1,80}\.mdc$/u.test(name))
  const kinds = kindsOfFile(directories.length - 1, rules.slice(0, mostCursorRules))
  const names = kinds.flat(2)
  const found = yield* hostTexts(names.map((name) => joinPath(start, name)))
  const present = new Map(found.flatMap((file, at) => (file.kind === "missing" ? [] : [[names[at], file]])))
  const files: Array<ContextFile> = []
  const shadowed: Array<ContextFile> = []
  for (const kind of kinds) {
    const winner = files.find(({ text }) => text !== "")
    for (const group of kind) {
      const name = group.find((each) => (present.get(each)?.size ?? 0) > 0)
      const file = present.get(name)
      if (name === undefined || file === undefined) continue
      if (winner !== undefined) shadowed.push(leftOut(name, `${winner.name} comes first.`, "shadowed"))
      else files.push(yield* load(name, file, root))
    }
  }
  const distinct = files.filter(({ text }, at) => text === "" || files.findIndex((file) => file.text === text) === at)
  const { settings } = yield* (yield* ProfileConfig).resolution
  return [...bounded(distinct, filesOfRoom * (settings.context_file_max_chars || 20_000)), ...shadowed]
}).pipe(Effect.catchTag("PolicyUnavailable", () => Effect.succeed([])))

const warningFor = ({ name, state, detail }: ContextFile): string | undefined => {
  if (state === "flagged") return `${name} matched prompt-injection pattern(s), and is loaded all the same: ${detail}`
  if (state === "blocked") return `${name} is not loaded: it matched prompt-injection pattern(s): ${detail}`
  return state === "skipped" ? `${name} is not loaded: ${detail}` : undefined
}

/** With no policy there is no project, so only `SOUL.md` is read. */
export const contextFiles: Effect.Effect<ContextFiles, never, HostTextServices | Notices> = Effect.gen(function* () {
  const soul = yield* Effect.orElseSucceed(soulFile, () => undefined)
  const project = yield* Effect.orElseSucceed(projectFiles, (): Array<ContextFile> => [])
  const warnings = [...(soul ? [soul] : []), ...project].flatMap((file) => warningFor(file) ?? [])
  yield* Effect.forEach(warnings, (yield* Notices).warn)
  return { soul, project }
})
