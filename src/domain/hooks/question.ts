/** The approval that a hook asks for. */

import type { ApprovalPolicy } from "../approvals/ApprovalPolicy.js"
import type { Rule } from "../approvals/Rule.js"
import type { Action } from "../policy/Action.js"
import type { Hook } from "./Hook.js"
import type { HookQuestion } from "./reply.js"

/** It shows the whole call. */
export const hookAction = (tool: string, input: unknown, { message, ruleKey }: HookQuestion): Action => {
  const reason = message ?? "A hook asks for approval of this call."
  // Hermes Agent's prefix. An answer for one key or reason approves no other.
  const key = `plugin_rule:${ruleKey ?? `${tool}:${reason}`}`
  const rule: Rule = { id: key, key, reason, needsPerson: true, match: [], noMatch: [] }
  return {
    kind: "tool call",
    command: `${tool} ${JSON.stringify(input)}`,
    flagged: { rule, start: 0, end: tool.length }
  }
}

/** Neither a sandbox nor smart mode's model answers for the person. Nothing of the user's answers the administrator's hook. */
export const approvalsFor = ({ isManaged }: Hook, approvals: ApprovalPolicy): ApprovalPolicy => ({
  ...approvals,
  contained: false,
  mode: approvals.mode === "off" && !isManaged ? "off" : "manual",
  ...(isManaged && {
    yolo: "forbidden",
    allowlist: () => () => false,
    allowlistIsPinned: true,
    fallbackModes: { single_query_mode: "pinned deny", cron_mode: "pinned deny", unattended_mode: "pinned deny" }
  })
})
