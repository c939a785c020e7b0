import * as Data from "effect/Data"

/** The command was sent, and then the sandbox went silent. Nothing retries it. */
export class OutcomeUnknown extends Data.TaggedError("OutcomeUnknown")<{
  readonly backend: string
  /** A sentence on why the sandbox ended, where its backend can tell. */
  readonly reason?: string | undefined
}> {
  override get message(): string {
    const why = this.reason === undefined ? "" : ` ${this.reason}`
    return `The ${this.backend} sandbox's shell was lost while the command ran, so its outcome is unknown.${why} Check what it did before you run it again.`
  }
}

/** The session's working directory cannot be entered, so the command did not run. */
export class DirectoryGone extends Data.TaggedError("DirectoryGone")<{
  readonly backend: string
  readonly directory: string
  /** Where the session is now. Absent when the missing directory is where sessions start. */
  readonly fallback?: string | undefined
}> {
  override get message(): string {
    const fix =
      this.fallback === undefined ? "Create it, or change terminal.cwd." : `The session is back in ${this.fallback}.`
    return `The working directory ${this.directory} is missing or closed to us on the ${this.backend} backend, so the command did not run. ${fix}`
  }
}

export class CommandRefused extends Data.TaggedError("CommandRefused")<{
  readonly reason: string
  readonly backend?: string | undefined
  /** Who refused, as in the audit log's `decided_by`. */
  readonly by?: string | undefined
  /** The ids of the rules that it was refused over. */
  readonly rules?: ReadonlyArray<string> | undefined
}> {
  override get message(): string {
    return `Command refused: ${this.reason}`
  }
}

/** Whoever was reading the output went away, as `head` does. */
export class OutputClosed extends Data.TaggedError("OutputClosed")<{ readonly code: string }> {
  override get message(): string {
    return `Cannot write the output (${this.code}). Check where it is redirected to.`
  }
}

/** Reading the command's input failed. The command was ended, so that it could not take a part for the whole. */
export class InputFailed extends Data.TaggedError("InputFailed")<{
  /** What the source of the input threw. */
  readonly cause: unknown
  readonly reason: string
}> {
  override get message(): string {
    return `The command's input could not be read (${this.reason}), so the command was ended. Check what it did with the part that it got.`
  }
}

/** The session ended first. A command that was running was ended, and one that was waiting did not start. */
export class SessionEnded extends Data.TaggedError("SessionEnded") {
  override get message(): string {
    return "The session ended before the command finished. Check what it did before you run it in another."
  }
}
