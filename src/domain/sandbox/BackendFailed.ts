import * as Data from "effect/Data"

/** The sandbox could not be reached or started. The command did not run, there or anywhere else. */
export class BackendFailed extends Data.TaggedError("BackendFailed")<{
  readonly backend: string
  /** The cause, then the fix. */
  readonly reason: string
}> {
  override get message(): string {
    return `${this.backend} backend failed: ${this.reason}`
  }
}
