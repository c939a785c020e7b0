/** Questions that a person answers with `hermes approvals pending`. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Answer, ApprovalRequest } from "../../domain/approvals/Approval.js"
import { redactRequest } from "../../domain/approvals/PendingQuestion.js"
import { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

const pollMillis = 100

export const postQuestion = Effect.fnUntraced(function* (
  { id, from, request }: { readonly id: string; readonly from: string; readonly request: ApprovalRequest },
  outlivesUs: boolean
): Effect.fn.Return<boolean, never, PendingApprovals | ProfileConfig> {
  const { redact } = yield* (yield* ProfileConfig).resolution
  const askedAt = yield* Clock.currentTimeMillis
  const expiresAt = askedAt + request.timeoutSeconds * 1000
  return yield* (yield* PendingApprovals).post(
    { id, from, askedAt, expiresAt, request: redactRequest(request, redact) },
    outlivesUs
  )
})

/** There is none if `seconds` pass first. */
export const answerWithin = Effect.fnUntraced(function* (
  id: string,
  seconds: number
): Effect.fn.Return<Answer | undefined, never, PendingApprovals> {
  const { takeAnswer } = yield* PendingApprovals
  const deadline = (yield* Clock.currentTimeMillis) + seconds * 1000
  for (;;) {
    const answer = yield* takeAnswer(id)
    if (answer !== undefined || (yield* Clock.currentTimeMillis) >= deadline) return answer
    yield* Effect.sleep(pollMillis)
  }
})
