/** Counts one turn's tokens against the budgets of its profile and its user. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Limit, Usage } from "../../domain/agent/budget.js"
import { addUsage, limitReached, limitsFor, noUsage, totalOf } from "../../domain/agent/budget.js"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Session } from "../../services/terminal/Session.js"

type Metered<A> = Effect.Effect<A, ConversationsFailed, ProfileConfig | Session | Conversations>

export interface TokenMeter {
  readonly add: (usage: Usage) => void
  readonly usage: () => Usage
  /** Stores what was added since the last time. */
  readonly save: Metered<void>
  /** Why the model may not be asked, if that is so. Other turns' tokens count as soon as they are saved. */
  readonly refusal: Metered<string | undefined>
}

/** The running turn's, so that what its tools ask of a model counts towards it. */
export class TurnMeter extends Context.Tag("hermes/TurnMeter")<TurnMeter, TokenMeter>() {}

const limits: Metered<ReadonlyArray<Limit>> = Effect.gen(function* () {
  const { surface, user } = yield* Session
  return limitsFor((yield* (yield* ProfileConfig).resolution).settings, surface, user)
})

const dayOf = (now: number): string => new Date(now).toISOString().slice(0, 10)

const accountsOf = (all: ReadonlyArray<Limit>): Array<string> => all.flatMap(({ account }) => account ?? [])

/** Each limit of the session, with what has been used of it. With no daily limit, the store is not opened. */
export const budgetUse = (inTurn: number): Metered<Array<readonly [Limit, number]>> =>
  Effect.gen(function* () {
    const all = yield* limits
    const [accounts, day] = [accountsOf(all), dayOf(yield* Clock.currentTimeMillis)]
    const totals = accounts.length === 0 ? [] : yield* (yield* Conversations).spent(day, accounts)
    return all.map((limit) => [
      limit,
      limit.account === undefined ? inTurn : (totals[accounts.indexOf(limit.account)] ?? 0)
    ])
  })

export const makeTokenMeter = (): TokenMeter => {
  let [usage, saved] = [noUsage, 0]
  return {
    add: (more) => {
      usage = addUsage(usage, more)
    },
    usage: () => usage,
    save: Effect.gen(function* () {
      const tokens = totalOf(usage) - saved
      saved += tokens
      const accounts = tokens === 0 ? [] : accountsOf(yield* limits)
      if (accounts.length > 0)
        yield* (yield* Conversations).spend(dayOf(yield* Clock.currentTimeMillis), accounts, tokens)
    }).pipe(Effect.uninterruptible),
    refusal: Effect.map(
      Effect.suspend(() => budgetUse(totalOf(usage))),
      (uses) => {
        const reached = uses.find(([{ tokens }, used]) => used >= tokens)
        return reached && limitReached(...reached)
      }
    )
  }
}
