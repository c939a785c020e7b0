import * as Schema from "effect/Schema"

/** The sandbox could not be reached or started. The command did not run, there or anywhere else. */
export class BackendFailed extends Schema.TaggedError<BackendFailed>()("BackendFailed", {
  backend: Schema.String,
  /** The cause, then the fix. */
  reason: Schema.String
}) {
  override get message(): string {
    return `${this.backend} backend failed: ${this.reason}`
  }
}
