import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { hintFor } from "../../domain/host/Profile.js"
import { authorityOf } from "../../domain/network/Destination.js"
import { destinationIn } from "../../domain/network/destinationIn.js"
import { visible } from "../../domain/text/visible.js"
import { lookupsOn } from "../../layers/network/lookups.js"
import { addToAllowlist } from "../../programs/approvals/addToAllowlist.js"
import { currentRules, judgeDestination } from "../../programs/network/judgeDestination.js"
import { readDestinations } from "../../programs/network/readDestinations.js"
import type { Suggestion } from "../../programs/network/suggestEntries.js"
import { suggestEntries } from "../../programs/network/suggestEntries.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { parseSince } from "../audit/query.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, complain, painter, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

type Ran = Effect.Effect<number, Explained, CliServices>

interface LogFlags {
  readonly since: string | undefined
  readonly json: boolean
}

const readSince = Effect.fnUntraced(function* (since: string | undefined) {
  return yield* readDestinations(since === undefined ? 0 : yield* parseSince(since, yield* Clock.currentTimeMillis))
})

export const showLog = ({ since, refused, json }: LogFlags & { readonly refused: boolean }): Ran =>
  Effect.gen(function* () {
    const rows = (yield* readSince(since))
      .filter(({ allowed }) => !(refused && allowed))
      .map(({ declined: _, ...row }) => row)
    const cells = rows.map(({ last, count, host, port, allowed, rule }) => [
      last.replace(/\.\d+/, ""),
      String(count),
      allowed ? "allowed" : "refused",
      rule ?? "-",
      visible(port === null ? host : `${host}:${port}`)
    ])
    if (json) yield* printJson(rows)
    else if (rows.length === 0) yield* complain("No connections found in this profile's audit log.")
    else yield* print(columns([["LAST", "COMMANDS", "RESULT", "RULE", "DESTINATION"], ...cells]).join("\n"))
    return 0
  }).pipe(withProfile())

const listed = (heading: string, suggestions: ReadonlyArray<Suggestion>): Array<string> => {
  const rows = suggestions.map(({ entry, count, caution }) => [entry, `refused ${count}x`, caution ?? ""])
  return rows.length === 0 ? [] : [[heading, ...columns(rows, "  ")].join("\n")]
}

export const showSuggestions = ({ since, apply, json }: LogFlags & { readonly apply: boolean }): Ran =>
  Effect.gen(function* () {
    const { policy, destinations } = yield* currentRules(lookupsOn())
    const suggestions = suggestEntries(yield* readSince(since), destinations)
    const plain = suggestions.filter(({ caution }) => caution === null)
    const applied = apply ? plain.map(({ entry }) => entry) : []
    if (applied.length > 0) yield* addToAllowlist(applied, "network.allow")
    if (json) return yield* Effect.as(printJson({ suggestions, applied }), 0)
    const parts = [
      ...listed(
        apply ? "Added to network.allow:" : "`hermes network suggest --apply` adds these to network.allow:",
        plain
      ),
      ...listed(
        "Add any of these yourself, with `hermes config add network.allow ENTRY`:",
        suggestions.filter(({ caution }) => caution !== null)
      )
    ]
    yield* print(hintFor(policy.profile, parts.join("\n\n")) || "Nothing to propose: no refused host needs an entry.")
    return 0
  }).pipe(withProfile())

const statuses = { allow: 0, ask: 2, block: 3 } as const
const styles = { allow: "green", ask: "yellow", block: "red" } as const

export const showVerdict = ({ url, json }: { readonly url: string; readonly json: boolean }): Ran =>
  Effect.gen(function* () {
    const wanted = destinationIn(url)
    if (wanted === undefined)
      return yield* new UsageError({
        message: "URL names no host and port. Write it like https://example.com or db:5432."
      })
    const lookups = lookupsOn()
    const rules = yield* currentRules(lookups)
    const { judgement, to } = yield* judgeDestination(wanted, rules, lookups, new Set())
    // A name that does not resolve here and now is no verdict of the policy's.
    const isUnresolved = judgement.open[0]?.rule === "network.dns"
    const { verdict, rule, reason } = rules.destinations.verdictOf(isUnresolved ? wanted : to, new Set())
    const { mode } = rules.policy.network
    const paint = yield* painter
    yield* json
      ? printJson({ verdict, rule, reason, mode, host: to.host, port: to.port, addresses: to.addresses ?? null })
      : print(`${paint(styles[verdict], verdict)}: ${authorityOf(to)} (${rule})\n${visible(reason.replace(/^t/, "T"))}`)
    if (isUnresolved) yield* complain(`${to.host} cannot be looked up here, so its addresses were not checked.`)
    return statuses[verdict]
  }).pipe(
    withProfile(),
    Effect.catchTags({
      PolicyUnavailable: ({ message }) => Effect.as(complain(message), 125),
      ProfileNotFound: ({ message }) => Effect.as(complain(message), 125)
    })
  )
