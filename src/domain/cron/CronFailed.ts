import * as Data from "effect/Data"

/** A job, a schedule or the file of jobs cannot be used as it is. */
export class CronFailed extends Data.TaggedError("CronFailed")<{
  /** The cause, then the fix. */
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}

export const cronFailed = (reason: string): CronFailed => new CronFailed({ reason })
