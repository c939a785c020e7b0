/** Writes an answer as each agent reads it. */

import type { Agent } from "./Agent.js"
import { guardedAgents } from "./kinds.js"
import type { HookAnswer, HookReply } from "./ToolCall.js"

export const replyTo = (agent: Agent, answer: HookAnswer): HookReply => {
  const { objection, notice, noOpinion } = guardedAgents[agent]
  const said =
    answer.verdict === "allow"
      ? answer.notice && notice?.(answer.notice)
      : objection(answer.verdict === "ask" ? "ask" : "deny", answer.reason)
  return { status: 0, stderr: "", stdout: said ? `${JSON.stringify(said)}\n` : noOpinion }
}

const failureLead = "BLOCKED. hermes guard cannot judge this call"

/** For a call that could not be judged. Status 2 with a reason on stderr blocks in every agent, and other failures do not. */
export const failureReply = (agent: Agent, cause: string): HookReply => {
  const reason = `${failureLead}: ${cause} Tell the user, who can run \`hermes doctor\`.`
  return { ...replyTo(agent, { verdict: "block", reason }), status: 2, stderr: `${reason}\n` }
}
