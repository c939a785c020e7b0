import * as Effect from "effect/Effect"
import { withGrants } from "../../domain/policy/grants.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { Grants } from "../../services/approvals/Grants.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

/** The way to read the profile's policy with what this session's skills add. With no grant it is the profile's own. */
export const sessionPolicy: Effect.Effect<
  Effect.Effect<TerminalPolicy, PolicyUnavailable>,
  never,
  TerminalScope | Session | Grants
> = Effect.gen(function* () {
  const { policy, profile } = yield* TerminalScope
  const grants = (yield* Grants).ofSkills((yield* Session).id, profile)
  return grants === undefined ? policy : Effect.map(policy, (current) => withGrants(current, grants))
})
