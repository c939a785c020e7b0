/** How the disk differs from a checkpoint, and which of that an undo takes back. */

import { isInside } from "../text/paths.js"
import type { Entry, Head, Staged } from "./Checkpoint.js"
import { isGitBookkeeping } from "./gitFiles.js"

export interface Difference {
  readonly saved: Entry
  readonly now: Entry
  /** Whether git holds the file as it is now. */
  readonly isInGit: boolean
  /** When each version since the checkpoint was written: the present one, and those in later checkpoints. */
  readonly written: ReadonlyArray<number>
}

export interface StagedDifference {
  readonly saved: Staged
  readonly now: Staged
  /** When the index was last written. */
  readonly written: number
}

export interface Comparison {
  /** A folder comes before what is in it. */
  readonly files: ReadonlyArray<Difference>
  readonly staged: ReadonlyArray<StagedDifference>
  /** HEAD as it was and as it is, where it still is what the command made it. */
  readonly heads: ReadonlyArray<{ readonly saved: Head; readonly now: Head }>
  readonly skipped: ReadonlyArray<string>
}

/** The time that a command or a turn ran. */
export interface Period {
  readonly from: number
  readonly to: number
}

export type Change = "added" | "changed" | "deleted"

/** What happened to it since the checkpoint. */
export const changeOf = ({ saved, now }: Difference): Change =>
  saved.kind === "absent" ? "added" : now.kind === "absent" ? "deleted" : "changed"

/** The paths whose present content was written outside these periods, and exists nowhere else. */
export const laterWork = ({ files, staged }: Comparison, periods: ReadonlyArray<Period>): Array<string> => {
  const isOutside = (time: number): boolean => !periods.some(({ from, to }) => from <= time && time <= to)
  const holdsWork = ({ saved, now, isInGit }: Difference): boolean =>
    (now.kind === "link" || (now.kind === "file" && now.size > 0)) &&
    now.content !== saved.content &&
    !isInGit &&
    !isGitBookkeeping(now.path)
  const inFiles = files.filter((each) => holdsWork(each) && each.written.some(isOutside)).map(({ now }) => now.path)
  const inIndex = staged.filter(({ now, written }) => now.isChange && now.blob && isOutside(written))
  return [...new Set([...inFiles, ...inIndex.map(({ now }) => now.path)])]
}

/** Only these paths, what is below them, and the folders that they need. */
export const only = (comparison: Comparison, paths: ReadonlyArray<string>): Comparison => {
  const isWanted = (path: string): boolean => paths.some((wanted) => isInside(path, wanted))
  const chosen = comparison.files.filter(({ saved }) => isWanted(saved.path) && saved.kind !== "absent")
  const isNeeded = ({ saved, now }: Difference): boolean =>
    saved.kind === "directory" &&
    now.kind !== "directory" &&
    chosen.some((each) => isInside(each.saved.path, saved.path))
  return {
    files: comparison.files.filter((each) => isWanted(each.saved.path) || isNeeded(each)),
    staged: comparison.staged.filter(({ saved }) => isWanted(saved.path)),
    heads: [],
    skipped: comparison.skipped.filter(isWanted)
  }
}

/** Without these paths, and without what could be restored only by removing them. */
export const except = (comparison: Comparison, paths: ReadonlyArray<string>): Comparison => {
  const meets = (path: string, kept: string): boolean => isInside(path, kept) || isInside(kept, path)
  const isKept = ({ saved }: Difference): boolean =>
    paths.some((kept) => (saved.kind === "directory" ? isInside(saved.path, kept) : meets(saved.path, kept)))
  return {
    ...comparison,
    files: comparison.files.filter((each) => !isKept(each)),
    staged: comparison.staged.filter(({ saved }) => !paths.includes(saved.path))
  }
}

export const isEmpty = ({ files, staged, heads }: Comparison): boolean =>
  files.length + staged.length + heads.length === 0
