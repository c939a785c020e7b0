import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { withGrants } from "../../domain/policy/grants.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { Grants } from "../../services/approvals/Grants.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

type Services = TerminalScope | Session | Grants

export const sessionPolicyIn = (
  services: Context.Context<Services>
): Effect.Effect<TerminalPolicy, PolicyUnavailable> => {
  const { policy, profile } = Context.get(services, TerminalScope)
  const grants = Context.get(services, Grants).ofSkills(Context.get(services, Session).id, profile)
  return grants === undefined ? policy : Effect.map(policy, (current) => withGrants(current, grants))
}

/** The way to read the profile's policy with what this session's skills add. With no grant it is the profile's own. */
export const sessionPolicy: Effect.Effect<
  Effect.Effect<TerminalPolicy, PolicyUnavailable>,
  never,
  Services
> = Effect.contextWith(sessionPolicyIn)
