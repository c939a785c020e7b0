import * as Data from "effect/Data"

/** A job, a schedule or the file of jobs cannot be used as it is. */
export class CronFailed extends Data.TaggedError("CronFailed")<{
  readonly fault: "invalid" | "not found" | "not allowed" | "conflict" | "unreadable" | "timeout" | "run failed"
  /** The cause, then the fix. */
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}

export const cronFailed = (fault: CronFailed["fault"], reason: string): CronFailed => new CronFailed({ fault, reason })
