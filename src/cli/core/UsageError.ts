import * as Data from "effect/Data"

/** The command line itself is wrong. The exit status is 2. */
export class UsageError extends Data.TaggedError("UsageError")<{ readonly message: string }> {}
