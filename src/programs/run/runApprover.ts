/** Who is asked during a run. The program has the terminal, so questions go to `hermes approvals pending`. */
import * as Effect from "effect/Effect"
import type { Ask } from "../../services/approvals/Approver.js"
import { Approver } from "../../services/approvals/Approver.js"
import { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import type { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { ConnectionGate, OpenGate } from "../../services/network/ConnectionGate.js"
import { Runs } from "../../services/run/Runs.js"
import { answerWithin, postQuestion } from "../approvals/askElsewhere.js"
import type { ConnectionServices } from "../network/connectionGate.js"
import { connectionGate } from "../network/connectionGate.js"

/** A connection that hangs for longer has mostly been given up by its program. */
const hostSeconds = 60

/** The approver as it is now: there is one if the run has a terminal, or someone is waiting for questions. */
export type FindApprover = Effect.Effect<Ask | undefined>

export const makeApprover = Effect.fnUntraced(function* (
  from: string,
  hasTerminal: boolean
): Effect.fn.Return<FindApprover, never, PendingApprovals | ProfileConfig | Runs> {
  const services = yield* Effect.context<PendingApprovals | ProfileConfig>()
  const [pending, runs] = [yield* PendingApprovals, yield* Runs]
  const ask: Ask = (asked) =>
    Effect.gen(function* () {
      const id = yield* runs.newId
      const timeoutSeconds = Math.min(asked.timeoutSeconds, asked.isConnection ? hostSeconds : asked.timeoutSeconds)
      // One connection is rarely all that a program needs, so a host is approved for the run.
      const choices = asked.choices.filter((choice) => !(asked.isConnection && choice === "once"))
      yield* Effect.addFinalizer(() => pending.withdraw(id))
      if (!(yield* postQuestion({ id, from, request: { ...asked, choices, timeoutSeconds } }, false))) return "timeout"
      yield* Effect.forkScoped(runs.ring)
      return (yield* answerWithin(id, timeoutSeconds)) ?? "timeout"
    }).pipe(Effect.scoped, Effect.provide(services))
  return Effect.map(pending.isWatched, (isWatched) => (hasTerminal || isWatched ? ask : undefined))
})

/** A gate remembers a question that nobody answered as a no. So a person who starts or stops watching gets a new gate. */
export const runConnections = Effect.fnUntraced(function* (
  findApprover: FindApprover,
  needlessHosts: ReadonlyArray<string>
): Effect.fn.Return<OpenGate, never, ConnectionServices | PendingApprovals> {
  const services = yield* Effect.context<ConnectionServices>()
  const { isWatched } = yield* PendingApprovals
  const lock = yield* Effect.makeSemaphore(1)
  return (lookups) =>
    Effect.gen(function* () {
      const gateWith = (ask: Ask | undefined): Effect.Effect<ConnectionGate> =>
        Effect.provide(Effect.provideService(connectionGate(lookups), Approver, { ask }), services)
      const silent = Effect.succeed(yield* gateWith(undefined))
      let latest: { readonly wasWatched: boolean; readonly gate: ConnectionGate } | undefined
      const current = Effect.gen(function* () {
        const wasWatched = yield* isWatched
        if (latest?.wasWatched !== wasWatched) latest = { wasWatched, gate: yield* gateWith(yield* findApprover) }
        return latest.gate
      }).pipe(lock.withPermits(1))
      const gateFor = (host: string): Effect.Effect<ConnectionGate> =>
        needlessHosts.includes(host) ? Effect.flatMap(isWatched, (yes) => (yes ? current : silent)) : current
      return {
        admit: (to, commandEnd) => Effect.flatMap(gateFor(to.host), (gate) => gate.admit(to, commandEnd)),
        portsOf: (host) => Effect.flatMap(gateFor(host), (gate) => gate.portsOf(host))
      } satisfies ConnectionGate
    })
})
