import * as Data from "effect/Data"

/** The program was not started. `reason` names the cause and the fix. */
export class RunFailed extends Data.TaggedError("RunFailed")<{ readonly reason: string }> {
  override get message(): string {
    return this.reason
  }
}
