/** A sandbox's copy of the top of one git directory. Several processes may use one, and it outlasts them. */
import * as fs from "node:fs"
import { ensureFolder, namesIn, statOf } from "./files.js"

export interface GitCopy {
  /** The host's. */
  readonly directory: string
  /** Holds the copy, and what was last seen of both sides. */
  readonly store: string
  /** The folders that are mounted in the copy. */
  readonly mounted: ReadonlyArray<string>
  /** From the work tree's root: the files that the sandbox hides, and all that git in it must overlook. */
  readonly hidden: ReadonlyArray<string>
  readonly excluded: ReadonlyArray<string>
  /** Hidden files that are tracked. Git in the sandbox skips them, or it would stage their loss. */
  readonly skipped: ReadonlyArray<string>
  /** The directories in which the sandbox can make or change no `.git`. */
  readonly safeGitlinks: ReadonlyArray<string>
}

/** What the sandbox sees in the git directory's place. */
export const viewOf = ({ store }: Pick<GitCopy, "store">): string => `${store}/view`

/** `isUnused` means that no sandbox is at work in it, so any lock is that of a git that was killed. */
export const prepareCopy = (copy: GitCopy, isUnused: boolean): void => {
  const view = viewOf(copy)
  fs.mkdirSync(view, { recursive: true, mode: 0o700 })
  const { mode, uid, gid } = fs.statSync(copy.directory)
  if (process.geteuid?.() === 0) fs.chownSync(view, uid, gid)
  fs.chmodSync(view, mode & 0o7777)
  for (const name of copy.mounted) ensureFolder(view, `${view}/${name}`)
  for (const name of isUnused ? namesIn(view) : [])
    if (name.endsWith(".lock") && statOf(`${view}/${name}`)?.isDirectory() === false) fs.unlinkSync(`${view}/${name}`)
}
