/** The way of a sandbox's connections from their verdicts, past whoever must be asked, to their audit entries. */
import * as Effect from "effect/Effect"
import type { Destination } from "../../domain/network/Destination.js"
import { authorityOf, grantFor } from "../../domain/network/Destination.js"
import type { Judgement } from "../../domain/policy/judge.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { ConnectionGate, Lookups, Permit, Refusal } from "../../services/network/ConnectionGate.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { ran, recordJudgement } from "../approvals/makeGate.js"
import type { AskServices } from "./askAboutHost.js"
import { askAboutHost } from "./askAboutHost.js"
import type { Weighed } from "./judgeDestination.js"
import { currentRules, judgeDestination } from "./judgeDestination.js"

export type ConnectionServices = AskServices | Approver | TerminalScope | SecretScope

/** What a program that looks a name up itself can reach without an entry that names the port: HTTPS, HTTP and SSH. */
const usualPorts: ReadonlyArray<number> = [443, 80, 22]

const mostRemembered = 10_000

export const connectionGate = (
  lookups: Lookups,
  { asksInBackground = true } = {}
): Effect.Effect<ConnectionGate, never, ConnectionServices> =>
  Effect.gen(function* () {
    const services = yield* Effect.context<ConnectionServices>()
    const session = yield* Session
    const { ask } = yield* Approver
    const { profile } = yield* TerminalScope
    const { redact } = yield* SecretScope
    const sessionGrants = yield* Grants
    const oneQuestion = yield* Effect.makeSemaphore(1)
    /** The answers that hold for this command. */
    const [approved, declined] = [new Set<string>(), new Set<string>()]
    const recorded = new Set<string>()

    const grants = Effect.map(sessionGrants.of(session.id, profile), (held) => new Set([...held, ...approved]))

    /** A command that connects to one place a thousand times makes one entry. */
    const record = Effect.fnUntraced(function* (judgement: Judgement) {
      const key = `${judgement.command} ${judgement.concerns[0]?.rule}`
      if (recorded.has(key)) return
      const close = yield* recordJudgement(judgement)
      if (recorded.size >= mostRemembered) recorded.clear()
      recorded.add(key)
      yield* close(ran)
    })

    const refusal = (rule: string, reason: string): Effect.Effect<Refusal> =>
      Effect.map(redact(reason), (text) => ({ _tag: "Refusal", rule, reason: text }))

    const refuse = (judgement: Judgement): Effect.Effect<Refusal, never, ConnectionServices> =>
      Effect.zipRight(
        Effect.ignore(record({ ...judgement, verdict: "block" })),
        refusal(judgement.open[0]?.rule ?? "", judgement.open[0]?.reason ?? "")
      )

    const weigh = Effect.fnUntraced(function* (to: Destination) {
      return yield* judgeDestination(to, yield* currentRules(lookups), lookups, yield* grants)
    })

    /** Connections that wait for the same answer are judged again when their turn comes, and so ask nothing. */
    const settle = (
      to: Destination,
      commandEnd: Effect.Effect<void> | undefined
    ): Effect.Effect<Weighed, PolicyUnavailable | CommandRefused> =>
      Effect.gen(function* () {
        const weighed = yield* weigh(to)
        if (weighed.judgement.verdict !== "ask" || ask === undefined || declined.has(to.host)) return weighed
        const answer = yield* askAboutHost(ask, weighed, commandEnd)
        if (answer === "once") approved.add(grantFor(to.host))
        if (answer === "no") declined.add(to.host)
        return yield* weigh(to)
      }).pipe(oneQuestion.withPermits(1), Effect.provide(services))

    /** On a terminal, a question about a background process would land in the middle of whatever is typed next. */
    const mayAsk = (isInForeground: boolean): boolean =>
      ask !== undefined &&
      (isInForeground || (asksInBackground && session.surface !== "chat" && session.surface !== "exec"))

    const admit = Effect.fnUntraced(function* (wanted: Destination, commandEnd: Effect.Effect<void> | undefined) {
      const first = yield* weigh(wanted)
      const asks = first.judgement.verdict === "ask" && mayAsk(commandEnd !== undefined)
      const { judgement, to, policy } = asks ? yield* settle(wanted, commandEnd) : first
      if (judgement.verdict !== "allow") return yield* refuse(judgement)
      yield* record(judgement)
      return { _tag: "Permit", to, policy } satisfies Permit
    })

    const portsOf = Effect.fnUntraced(function* (host: string) {
      const [rules, held] = [yield* currentRules(lookups), yield* grants]
      const addresses = yield* Effect.cached(lookups.resolve(host))
      const ports = rules.destinations.portsListedFor(host)
      const all = yield* Effect.forEach([...new Set([...ports, ...usualPorts])], (port) =>
        judgeDestination({ host, port }, rules, { ...lookups, resolve: () => addresses }, held)
      )
      const open = all.filter(({ judgement: { verdict } }) => verdict === "allow" || (verdict === "ask" && ask))
      const [first] = all
      if (open.length > 0 || first === undefined) return open.map(({ to }) => to.port)
      // The port that the program wants is not known.
      const reasons = first.judgement.open.map((each) => ({
        ...each,
        reason: each.reason.replace(authorityOf(first.to), host)
      }))
      return yield* refuse({ ...first.judgement, open: reasons, command: `LOOKUP ${host}` })
    })

    const failClosed = <A>(
      effect: Effect.Effect<A, { readonly message: string }, ConnectionServices>
    ): Effect.Effect<A | Refusal> =>
      Effect.provide(
        Effect.catchAll(effect, ({ message }) =>
          refusal("network.unavailable", `the sandbox has no network. ${message}`)
        ),
        services
      )

    return {
      admit: (to, commandEnd) => failClosed(admit(to, commandEnd)),
      portsOf: (host) => failClosed(portsOf(host))
    }
  })
