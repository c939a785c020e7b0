/** What git writes in passing, and which loses nothing. Refs, config, hooks and whatever is deleted do not count. */
import { dirname } from "node:path"
import { readPlainFile } from "../sandbox/project/files.js"
import { readIndex } from "../sandbox/project/git.js"

export interface Sides {
  readonly lower: string
  readonly upper: string
  /** Whether the overlay covers a git directory, and not a work tree. */
  readonly isGitDirectory: boolean
}

/** The part of a path that lies in a git directory: a repository's, a linked worktree's or a submodule's. */
const inGit = /(?:^|\/)\.git\/(?:worktrees\/[^/]+\/|modules\/[^/]+\/)*(.+)$/s

const notes = /^(ORIG_HEAD|FETCH_HEAD|AUTO_MERGE|COMMIT_EDITMSG)$/

const entriesOf = (gitDirectory: string, index: string): string | undefined =>
  readPlainFile(index) && JSON.stringify(readIndex(gitDirectory, index))

/** For a path that was added or changed. */
export const isGitNoise = (path: string, { lower, upper, isGitDirectory }: Sides): boolean => {
  const name = inGit.exec(isGitDirectory ? `.git/${path}` : path)?.[1]
  if (name === undefined) return false
  if (notes.test(name)) return true
  const [before, after] = [`${lower}/${path}`, `${upper}/${path}`]
  if (/^objects\/([\da-f]{2}|pack)\//.test(name)) return readPlainFile(before) === undefined
  if (name.startsWith("logs/")) {
    const old = readPlainFile(before)?.bytes
    return old === undefined || readPlainFile(after)?.bytes.subarray(0, old.length).equals(old) === true
  }
  if (name !== "index") return false
  // Even `git status` writes the index, to note the files' times.
  const staged = entriesOf(dirname(before), after)
  return staged !== undefined && staged === entriesOf(dirname(before), before)
}
