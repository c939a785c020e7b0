/** What a survey of the disk and of git's state finds. It holds facts, and `weigh` judges them. */
import type { Entry, Head, Staged } from "./Checkpoint.js"

export interface Lost {
  readonly entry: Entry
  /** `output` is a build's, in a folder that git ignores. `changed` also covers what is only staged. */
  readonly state: "committed" | "changed" | "untracked" | "output"
  readonly repository?: string | undefined
}

export interface Commit {
  readonly id: string
  /** Milliseconds since 1970, in whole seconds. */
  readonly time: number
}

/** What one target would destroy, rebuildable folders aside. */
export interface Found {
  readonly lost: ReadonlyArray<Lost>
  /** The folders above those. */
  readonly parents?: ReadonlyArray<Entry>
  readonly staged?: ReadonlyArray<Staged>
  readonly head?: Head | undefined
  /** Those that no branch or tag would hold any more. */
  readonly commits?: ReadonlyArray<Commit>
  /** Why this is not all, as a sentence for the question. It is empty where the rule's own reason says enough. */
  readonly gap?: string | undefined
}

/** What was there at a session's first judged call. */
export interface SessionStart {
  readonly time: number
  readonly project?: string | undefined
  readonly head?: string | undefined
  /**
   * The project's files that no commit held as they were, from its root. A name that ends in a slash is a folder that
   * was not listed. Absent means that none was.
   */
  readonly work?: ReadonlyArray<string> | undefined
}

/** A survey or a checkpoint takes no more names. */
export const mostEntries = 50_000

/** A run's takes git's files too, and is waited for only once. */
export const mostEntriesOfARun = 250_000
