import * as Effect from "effect/Effect"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { Grants } from "../../services/approvals/Grants.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { Session } from "../../services/terminal/Session.js"
import { startOnHost } from "./assess.js"

/** Notes what is there at a session's first judged call. One `hermes exec` has no second, and so needs none. */
export const beginSession = Effect.fnUntraced(function* (
  policy: TerminalPolicy
): Effect.fn.Return<void, never, Checkpoints | Grants | Session> {
  const { id, surface } = yield* Session
  const directory = surface === "exec" ? undefined : startOnHost(policy)
  const start = directory && (yield* (yield* Checkpoints).begin(directory, policy.checkpoints.surroundings))
  yield* (yield* Grants).noteStart(id, policy.profile, { start: start || undefined })
})
