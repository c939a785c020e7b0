import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { ApprovalRequest } from "../../domain/approvals/Approval.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"

type Reply = Effect.Effect.Success<ReturnType<Ask>> | "nobody"

/** Waits for the person, up to the request's timeout. `nobody` means that the approver failed. */
export const awaitAnswer = (ask: Ask, request: ApprovalRequest): Effect.Effect<Reply, never, Notices | ProfileConfig> =>
  Effect.gen(function* () {
    const { warn } = yield* Notices
    const { redact } = yield* (yield* ProfileConfig).resolution
    const refused = request.isConnection ? "connection" : "command"
    return yield* Effect.suspend(() => ask(request)).pipe(
      Effect.interruptible,
      Effect.timeoutTo({
        duration: Duration.seconds(request.timeoutSeconds),
        onSuccess: (given) => given,
        onTimeout: () => "timeout" as const
      }),
      Effect.catchAllCause((cause) =>
        Cause.isInterruptedOnly(cause)
          ? Effect.interrupt
          : Effect.as(
              warn(redact(`The approver failed, so the ${refused} is refused: ${Cause.squash(cause)}`)),
              "nobody" as const
            )
      )
    )
  })
