/** What the store holds. Every path is the host's, absolute, with the links in its folders resolved. */
import * as Data from "effect/Data"

/** One name on the disk. Times are milliseconds since 1970. */
export interface Entry {
  /** A byte of a name that is not UTF-8 is the lone surrogate 0xDC00 plus that byte. */
  readonly path: string
  readonly kind: "file" | "link" | "directory" | "absent"
  readonly mode: number
  readonly size: number
  readonly uid: number
  readonly gid: number
  readonly inode: number
  /** How many names the file has. */
  readonly names: number
  /** 0 where the file system does not keep it. */
  readonly born: number
  readonly modified: number
  readonly changed: number
  /** A link's text, or a file's SHA-256 once it has been read. */
  readonly content?: string | undefined
  /** A folder that is kept only to make it again if it is gone. */
  readonly isParent?: true
}

/** What tells git not to look at a file. A sparse checkout sets the first on each file that it leaves out. */
export type IndexFlag = "skip-worktree" | "assume-unchanged"

/** One path in git's index. */
export interface Staged {
  readonly repository: string
  readonly path: string
  /** Its mode and object, as git prints them. Absent means that the index lacks it. */
  readonly blob?: string | undefined
  /** Whether it differs from HEAD. Git may then drop the object, so the store keeps it under `content`. */
  readonly isChange: boolean
  readonly flags?: ReadonlyArray<IndexFlag> | undefined
  readonly content?: string | undefined
}

/** Where HEAD was, before a command that moves it to the commit `after`. */
export interface Head {
  readonly repository: string
  /** Absent when it was detached. */
  readonly branch?: string | undefined
  readonly commit: string
  readonly after: string
}

export interface Contents {
  readonly entries: ReadonlyArray<Entry>
  readonly staged: ReadonlyArray<Staged>
  readonly heads: ReadonlyArray<Head>
  /** Files and folders that were too large or could not be read. Undo leaves them alone. */
  readonly skipped: ReadonlyArray<string>
}

export interface Label {
  /** A `turn` holds the whole project, and a `run` git's files too. The others hold only what was about to be destroyed. */
  readonly kind: "command" | "turn" | "run" | "undo"
  /** With its secrets redacted. */
  readonly command: string
  readonly session: string | null
  readonly project: string
}

export interface Checkpoint extends Label {
  readonly id: string
  /** ISO 8601, in UTC. */
  readonly time: string
  readonly files: number
  readonly bytes: number
  /** The object that holds its `Contents`. */
  readonly contents: string
  /** When its command or turn ended, if that was seen. A later change is somebody else's. */
  readonly ended?: number | undefined
}

export const isWhole = ({ kind }: Label): boolean => kind === "turn" || kind === "run"

export class CheckpointFailed extends Data.TaggedError("CheckpointFailed")<{ readonly reason: string }> {
  override get message(): string {
    return this.reason
  }
}
