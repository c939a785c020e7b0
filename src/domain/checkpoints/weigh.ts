/** Judges a finding by what it would lose. */
import type { Stake } from "../approvals/decide.js"
import { isAgentExtension, isAgentSetting, isGitHook, isWellKnownInstruction } from "../host/agentFileKind.js"
import { isSecretFile } from "../host/secretFiles.js"
import { isInside } from "../text/paths.js"
import type { Limits } from "./CheckpointPolicy.js"
import { relativeTo } from "./places.js"
import { isDatabase, isOutputFile } from "./rebuildable.js"
import type { Commit, Found, Lost, SessionStart } from "./Survey.js"
import { counted, describeSize, listPaths } from "./words.js"

export interface Scales {
  readonly project: string | undefined
  /** Absent means that the session starts with this command. */
  readonly start: SessionStart | undefined
  readonly limits: Pick<Limits, "file">
}

/** A file system's clock runs up to a tick behind. */
export const clockTick = 20

/** Tells whether the session made or changed a file that no commit holds. */
const ownership = (start: SessionStart | undefined): ((lost: Lost) => boolean) => {
  if (start === undefined) return () => false
  const { project, time } = start
  const work = new Set(start.work)
  const unlisted = [...work].filter((name) => name.endsWith("/"))
  return ({ entry, state, repository }) => {
    const name = relativeTo(project, entry.path)
    if (work.has(name)) return false
    const wasListed =
      start.work !== undefined &&
      project !== undefined &&
      isInside(entry.path, project) &&
      (repository ?? project) === project &&
      !unlisted.some((folder) => name.startsWith(folder))
    // A file that was moved here keeps its birth.
    if (state !== "changed") return (entry.born || entry.modified) >= (wasListed ? time - clockTick : time)
    return wasListed && (entry.kind === "absent" || entry.changed >= time - clockTick)
  }
}

const isWork = ({ entry: { path, kind }, state }: Lost): boolean => {
  if (kind === "directory" || state === "committed") return false
  if (state === "output") return isDatabase(path) || isSecretFile(path)
  return state === "changed" || (kind !== "absent" && !isOutputFile(path))
}

/** A change to one of these takes effect before anybody could undo it. */
const steersAnAgent = (path: string): boolean =>
  isAgentSetting(path) ||
  isAgentExtension(path) ||
  isWellKnownInstruction(path) ||
  isGitHook(path) ||
  /\/\.hermes\/[^/]+$/i.test(path)

const earlierCommits = (commits: ReadonlyArray<Commit>, start: SessionStart | undefined): number => {
  const first = commits.findIndex(
    ({ id, time }) => start === undefined || id === start.head || time + 1000 <= start.time
  )
  return first < 0 ? 0 : commits.length - first
}

const asks = (words: string | undefined): Stake => ({ isSpared: false, words: words || undefined })

/** Why a checkpoint could not bring all of it back, if it could not. */
export const whyUnsaved = (all: ReadonlyArray<Found>, { project, limits }: Scales): string | undefined => {
  const large = all.flatMap(({ lost }) => lost).filter(({ entry }) => entry.kind === "file" && entry.size > limits.file)
  const paths = [...new Set(large.map(({ entry }) => entry.path))]
  const gaps = all.flatMap(({ gap }) => gap ?? [])
  if (gaps.length > 0) return gaps.find((gap) => gap !== "") ?? ""
  return paths.length === 0
    ? undefined
    : `A checkpoint takes no file over ${describeSize(limits.file)} (checkpoints.max_file_size_mb): ${listPaths(paths, project)}.`
}

/** `all` has what each of the finding's targets would destroy. */
export const weigh = (all: ReadonlyArray<Found>, scales: Scales): Stake => {
  const { project, start } = scales
  const lost = [...new Map(all.flatMap((found) => found.lost).map((each) => [each.entry.path, each])).values()]
  const pathsOf = (some: ReadonlyArray<Lost>): Array<string> => some.map(({ entry }) => entry.path)
  const [repository] = pathsOf(lost).flatMap((path) => /^.*?\/\.git(?=\/|$)/is.exec(path)?.[0] ?? [])
  if (repository !== undefined)
    return asks(`It would destroy a repository's own files: ${listPaths([repository], project)}.`)

  const isOwn = ownership(start)
  const work = pathsOf(lost.filter((each) => isWork(each) && !isOwn(each)))
  const commits = earlierCommits(
    all.flatMap((found) => found.commits ?? []),
    start
  )
  const steering = pathsOf(lost.filter(({ entry }) => entry.kind !== "directory")).filter(steersAnAgent)
  const unsaved = whyUnsaved(all, scales)
  const sentences = [
    work.length > 0 &&
      `It would lose ${counted(work.length, "file")} with uncommitted changes: ${listPaths(work, project)}.`,
    commits > 0 && `It would lose ${counted(commits, "commit")} that no other branch holds.`,
    work.length === 0 &&
      steering.length > 0 &&
      `It would change an agent's own files: ${listPaths(steering, project)}.`,
    unsaved
  ].filter((sentence) => typeof sentence === "string")
  return sentences.length === 0 ? { isSpared: true } : asks(sentences.join(" ").trim())
}
