import * as Data from "effect/Data"
import type { Problem } from "../config/files/Problem.js"
import { describeProblem } from "../config/files/Problem.js"

/** The profile's policy cannot be known, so nothing runs. No caller may turn this into a default policy. */
export class PolicyUnavailable extends Data.TaggedError("PolicyUnavailable")<{
  readonly profile: string
  readonly file: string
  readonly line?: number | undefined
  readonly reason: string
}> {
  override get message(): string {
    const problem = describeProblem({ file: this.file, line: this.line, message: this.reason })
    return `terminal policy unavailable for profile '${this.profile}': ${problem}`
  }
}

export const unavailable = (profile: string, { file, line, message }: Problem): PolicyUnavailable =>
  new PolicyUnavailable({ profile, file, line, reason: message })
