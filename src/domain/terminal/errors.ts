import * as Schema from "effect/Schema"

/** The command was sent, and then the sandbox went silent. Nothing retries it. */
export class OutcomeUnknown extends Schema.TaggedError<OutcomeUnknown>()("OutcomeUnknown", { backend: Schema.String }) {
  override get message(): string {
    return `The ${this.backend} sandbox's shell was lost while the command ran, so its outcome is unknown. Check what it did before you run it again.`
  }
}

/** The session's working directory cannot be entered, so the command did not run. */
export class DirectoryGone extends Schema.TaggedError<DirectoryGone>()("DirectoryGone", {
  backend: Schema.String,
  directory: Schema.String,
  /** Where the session is now. Absent when the missing directory is where sessions start. */
  fallback: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const fix =
      this.fallback === undefined ? "Create it, or change terminal.cwd." : `The session is back in ${this.fallback}.`
    return `The working directory ${this.directory} is missing or closed to us on the ${this.backend} backend, so the command did not run. ${fix}`
  }
}

export class CommandRefused extends Schema.TaggedError<CommandRefused>()("CommandRefused", {
  reason: Schema.String,
  backend: Schema.optional(Schema.String),
  /** Who refused, as in the audit log's `decided_by`. */
  by: Schema.optional(Schema.String),
  /** The ids of the rules that it was refused over. */
  rules: Schema.optional(Schema.Array(Schema.String))
}) {
  override get message(): string {
    return `Command refused: ${this.reason}`
  }
}

/** Whoever was reading the output went away, as `head` does. */
export class OutputClosed extends Schema.TaggedError<OutputClosed>()("OutputClosed", { code: Schema.String }) {
  override get message(): string {
    return `Cannot write the output (${this.code}). Check where it is redirected to.`
  }
}

/** Reading the command's input failed. The command was ended, so that it could not take a part for the whole. */
export class InputFailed extends Schema.TaggedError<InputFailed>()("InputFailed", { reason: Schema.String }) {
  override get message(): string {
    return `The command's input could not be read (${this.reason}), so the command was ended. Check what it did with the part that it got.`
  }
}

/** The session ended first. A command that was running was ended, and one that was waiting did not start. */
export class SessionEnded extends Schema.TaggedError<SessionEnded>()("SessionEnded", {}) {
  override get message(): string {
    return "The session ended before the command finished. Check what it did before you run it in another."
  }
}
