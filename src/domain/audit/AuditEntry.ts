import type { Decider, Verdict } from "../approvals/Verdict.js"
import type { RuleSource } from "../config/RuleSource.js"

/**
 * One line of `logs/audit.jsonl`. A decision is written before its command starts. The outcome follows on a line of its
 * own, which repeats the decision's fields, so that either line can be read alone.
 */
export interface AuditEntry {
  /** ISO 8601, in UTC. */
  readonly time: string
  readonly event: "decision" | "outcome"
  /** The same in a decision and its outcome. */
  readonly id: string
  /** Who asked: the session's user, else the account that runs `hermes`. */
  readonly user: string
  readonly profile: string
  readonly surface: string
  /** `null` for a session without a name. */
  readonly session: string | null
  readonly backend: string
  readonly command: string
  /** `null` when it was not known yet. */
  readonly cwd: string | null
  /** What the policy said, before any model or person was asked. */
  readonly verdict: Verdict
  readonly allowed: boolean
  /** The id of the strictest rule that matched. */
  readonly rule: string | null
  /** The ids of all that matched. */
  readonly rules: ReadonlyArray<string>
  readonly decided_by: Decider
  /** On a refusal by a setting: whose it is. */
  readonly rule_source?: RuleSource | undefined
  /** The id of the checkpoint that was saved before it ran. */
  readonly checkpoint?: string | undefined
  /** `null` in the decision to run a command. */
  readonly status: "refused" | "ran" | "timeout" | "failed" | "interrupted" | null
  readonly exit_code: number | null
}

export type Decided = Omit<AuditEntry, "time" | "event" | "id" | "user" | "profile" | "status" | "exit_code"> & {
  readonly user: string | undefined
}

export type Outcome = Pick<AuditEntry, "status" | "exit_code">
