import * as Data from "effect/Data"

/** How a job ended. `lost` means that its sandbox went silent, so the outcome is unknown. */
export interface JobEnd {
  readonly status: "exited" | "killed" | "lost"
  /** `undefined` when it never arrived. */
  readonly exitCode: number | undefined
}

export interface TerminalSize {
  readonly columns: number
  readonly rows: number
}

export const jobLimits = {
  /** For one session. */
  running: 16,
  /** Past this, the oldest that has ended is forgotten. */
  remembered: 64,
  /** The end of each job's output. */
  logBytes: 200_000
} as const

/** A job could not be started, found or written to. */
export class JobFailed extends Data.TaggedError("JobFailed")<{
  readonly fault: "not found" | "ended" | "blocked" | "too many" | "invalid" | "unsupported"
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}
