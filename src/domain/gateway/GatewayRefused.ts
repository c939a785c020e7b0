import * as Data from "effect/Data"

/** The gateway did not start. */
export class GatewayRefused extends Data.TaggedError("GatewayRefused")<{
  /** The cause, then the fix. */
  readonly reason: string
  /** The settings rule it out, so a supervisor must not try again. */
  readonly isLasting: boolean
}> {
  override get message(): string {
    return this.reason
  }
}

/** The exit status for that: `EX_CONFIG`, as in Hermes Agent. */
export const misconfigured = 78

/** The status that asks a supervisor for a restart: `EX_TEMPFAIL`. */
export const restartMe = 75
