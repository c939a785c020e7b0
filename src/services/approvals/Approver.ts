import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Answer, ApprovalRequest } from "../../domain/approvals/Approval.js"

/** It is interrupted when `approvals.timeout` has passed. `timeout` says that no answer can come. */
export type Ask = (request: ApprovalRequest) => Effect.Effect<Answer | "preview" | "timeout">

/** The person behind a session. It only relays a question: the timeout and what an answer grants are not its concern. */
export class Approver extends Context.Tag("hermes/Approver")<
  Approver,
  {
    /** Absent when there is nobody to ask. */
    readonly ask: Ask | undefined
  }
>() {}
