/** For an agent that cannot show a question. A person answers it elsewhere, while the hook waits or before the next try. */
import * as Effect from "effect/Effect"
import type { ApprovalOutcome } from "../../domain/approvals/Approval.js"
import { lateAnswerSeconds } from "../../domain/approvals/PendingQuestion.js"
import type { Agent } from "../../domain/guard/Agent.js"
import { agentNames } from "../../domain/guard/Agent.js"
import type { ToolCall } from "../../domain/guard/ToolCall.js"
import type { Judgement } from "../../domain/policy/judge.js"
import { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { answerWithin, postQuestion } from "../approvals/askElsewhere.js"

/** What an answer holds for: this call of this session, with these reasons. */
export const termsOf = (agent: Agent, { session, tool, actions }: ToolCall, { cwd, open }: Judgement): string =>
  JSON.stringify([agent, session, tool, actions, cwd, open.map(({ rule, key, reason }) => [rule, key, reason])])

/** A yes covers the whole call, so all its files are shown. */
const shown = ({ tool, actions }: ToolCall, { command }: Judgement): string => {
  const files = actions.flatMap((action) => (action.kind === "file" ? `${tool} ${action.path}` : []))
  return [...new Set([command, ...files])].join("\n")
}

/** `unposted` means that nobody can answer. It waits up to `seconds`, and only if someone is watching. */
export const askLater = Effect.fnUntraced(function* (
  agent: Agent,
  call: ToolCall,
  judgement: Judgement,
  seconds: number
): Effect.fn.Return<ApprovalOutcome | "waiting" | "unposted", never, PendingApprovals | ProfileConfig> {
  const [pending, profile] = [yield* PendingApprovals, (yield* ProfileConfig).profile.name]
  const id = yield* pending.idFor(`${profile} ${termsOf(agent, call, judgement)}`)
  let answer = yield* pending.takeAnswer(id)
  if (answer === undefined) {
    const request = {
      ...{ command: shown(call, judgement), concerns: judgement.open, choices: ["once", "deny"] as const },
      ...{ profile, backend: judgement.backend, cwd: judgement.cwd ?? "", timeoutSeconds: lateAnswerSeconds }
    }
    if (!(yield* postQuestion({ id, from: agentNames[agent], request }, true))) return "unposted"
    answer = yield* answerWithin(id, (yield* pending.isWatched) ? seconds : 0)
  }
  return answer === undefined ? "waiting" : { allowed: answer === "once", by: "human" }
})
