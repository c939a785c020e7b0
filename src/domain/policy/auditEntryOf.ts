import type { ApprovalOutcome } from "../approvals/Approval.js"
import type { Decided } from "../audit/AuditEntry.js"
import type { Judgement } from "./judge.js"

export interface Requester {
  readonly id: string | symbol | undefined
  readonly surface: string
  readonly user: string | undefined
}

/** The one way from a verdict to its audit entry. `answer` is that of whoever was asked, if anybody was. */
export const auditEntryOf = (
  { command, backend, cwd, verdict, by, concerns, open, checkpoint }: Judgement,
  { id, surface, user }: Requester,
  answer?: ApprovalOutcome
): Decided => ({
  user,
  surface,
  session: typeof id === "string" ? id : null,
  backend,
  command,
  cwd,
  verdict: answer === undefined ? verdict : "ask",
  allowed: answer?.allowed ?? verdict === "allow",
  rule: concerns[0]?.rule ?? null,
  rules: [...new Set(concerns.map(({ rule }) => rule))],
  decided_by: answer?.by ?? by,
  ...(checkpoint !== undefined && { checkpoint }),
  rule_source: answer === undefined ? open[0]?.source : answer.source
})
