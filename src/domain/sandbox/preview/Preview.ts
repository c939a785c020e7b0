import * as Data from "effect/Data"
import type { CommandOutcome } from "../../terminal/Command.js"

export interface Change {
  /** From the project's root. A folder ends in a slash, and is listed only if it is empty or its mode changes. */
  readonly path: string
  readonly change: "added" | "changed" | "deleted"
}

/** What a command did to a throwaway view of the project. */
export interface Preview extends CommandOutcome {
  /** Sorted by path. */
  readonly changes: ReadonlyArray<Change>
  /** Why the real command may change more, each as a clause. Empty means that the preview is complete. */
  readonly gaps: ReadonlyArray<string>
}

export class PreviewUnavailable extends Data.TaggedError("PreviewUnavailable")<{ readonly reason: string }> {
  override get message(): string {
    return `No preview is possible, so nothing ran: ${this.reason}`
  }
}
