import * as Effect from "effect/Effect"
import type { Destination, DestinationRules } from "../../domain/network/Destination.js"
import { authorityOf, fixedAddresses } from "../../domain/network/Destination.js"
import type { Judgement } from "../../domain/policy/judge.js"
import { judge, noApprovals } from "../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { Lookups } from "../../services/network/ConnectionGate.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

export interface CurrentRules {
  readonly policy: TerminalPolicy
  readonly destinations: DestinationRules
}

export interface Weighed {
  readonly judgement: Judgement
  /** With the addresses that were judged. */
  readonly to: Destination
  readonly policy: TerminalPolicy
}

export const currentRules = (lookups: Lookups): Effect.Effect<CurrentRules, PolicyUnavailable, TerminalScope> =>
  Effect.gen(function* () {
    const policy = yield* (yield* TerminalScope).policy
    return { policy, destinations: lookups.rulesFor(policy.network) }
  })

/** A name alone can carry data out, so it is looked up only once it is allowed. Nothing is dialled, or recorded. */
export const judgeDestination = (
  wanted: Destination,
  { policy, destinations }: CurrentRules,
  { resolve }: Pick<Lookups, "resolve">,
  grants: ReadonlySet<string>
): Effect.Effect<Weighed> => {
  const weigh = (addresses: ReadonlyArray<string> | undefined): Weighed => {
    const to = { ...wanted, addresses }
    const action = { kind: "destination", command: `CONNECT ${authorityOf(to)}`, to } as const
    return {
      judgement: judge(action, { ...policy, destinations }, { on: "sandbox" }, { ...noApprovals, grants }),
      to,
      policy
    }
  }
  const byName = weigh(fixedAddresses(wanted.host))
  const isSettled = byName.judgement.verdict !== "allow" || byName.to.addresses !== undefined
  return isSettled || policy.network.mode === "open" ? Effect.succeed(byName) : Effect.map(resolve(wanted.host), weigh)
}
