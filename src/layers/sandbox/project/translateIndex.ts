/** The differences between the host's index and the sandbox's. */
import * as fs from "node:fs"
import { dependencyFolders } from "../../../domain/host/secretFiles.js"
import type { FileContent } from "./files.js"
import type { GitCopy } from "./GitCopy.js"
import type { IndexEntry } from "./git.js"
import { hasGit, readIndex, updateIndex } from "./git.js"

/** An index that git can read and change apart from both sides. */
const writeDraft = ({ store }: GitCopy, { bytes, stats }: FileContent): string => {
  const draft = `${store}/draft-index`
  fs.writeFileSync(draft, bytes)
  fs.utimesSync(draft, stats.atimeMs / 1000, stats.mtimeMs / 1000)
  return draft
}

const pathsOf = (entries: ReadonlyArray<IndexEntry>): Array<string> => entries.map(({ path }) => path)

/** `withheld` is the lines of the gitlinks that only the sandbox has. */
export const indexForSandbox = (copy: GitCopy, file: FileContent, withheld: ReadonlyArray<string>): FileContent => {
  const { directory, skipped } = copy
  if (skipped.length === 0 && withheld.length === 0) return file
  const draft = writeDraft(copy, file)
  const present = readIndex(directory, draft)?.filter(({ path }) => skipped.includes(path)) ?? []
  updateIndex(directory, draft, "--skip-worktree", pathsOf(present))
  updateIndex(directory, draft, "--index-info", withheld)
  return { ...file, bytes: fs.readFileSync(draft) }
}

export interface HostIndex {
  readonly file: FileContent
  readonly withheld: ReadonlyArray<string>
}

/**
 * Leaves out hidden files, and new gitlinks until their repositories `areReviewed`: the host's git would run in them
 * with their config. There is none for an index that git cannot read.
 */
export const indexForHost = (copy: GitCopy, file: FileContent, areReviewed: boolean): HostIndex | undefined => {
  const { directory, hidden, skipped, safeGitlinks } = copy
  if (!hasGit()) return { file, withheld: [] }
  const draft = writeDraft(copy, file)
  const entries = readIndex(directory, draft)
  if (entries === undefined) return undefined
  const isSafe = (path: string): boolean =>
    safeGitlinks.includes(path) || (areReviewed && !path.split("/").some((part) => dependencyFolders.includes(part)))
  const unknown = entries.filter(({ path, isGitlink }) => isGitlink && !isSafe(path))
  const ofHost = unknown.length === 0 ? [] : pathsOf(readIndex(directory)?.filter(({ isGitlink }) => isGitlink) ?? [])
  const withheld = unknown.filter(({ path }) => !ofHost.includes(path))
  const removed = [...withheld, ...entries.filter(({ path }) => hidden.includes(path))]
  const marked = entries.filter(({ path, isSkipped }) => isSkipped && skipped.includes(path))
  const isRewritten =
    updateIndex(directory, draft, "--no-skip-worktree", pathsOf(marked)) &&
    updateIndex(directory, draft, "--force-remove", pathsOf(removed))
  return isRewritten
    ? { file: { ...file, bytes: fs.readFileSync(draft) }, withheld: withheld.map(({ line }) => line) }
    : undefined
}

/** The same for two indexes that differ only in what git has cached of the files. */
export const stagedIn = (
  copy: GitCopy,
  file: FileContent | undefined,
  withheld: ReadonlyArray<string>
): string | undefined =>
  file &&
  readIndex(copy.directory, writeDraft(copy, file))
    ?.flatMap(({ line }) => (withheld.includes(line) ? [] : line))
    .join("\0")
