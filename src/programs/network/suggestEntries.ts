import type { DestinationRules } from "../../domain/network/Destination.js"
import { entryFor, toDestination } from "../../domain/network/Destination.js"
import type { LoggedDestination } from "./readDestinations.js"

export interface Suggestion {
  readonly entry: string
  readonly count: number
  /** Why it is not added unasked, if it is not. A command chooses where it connects, and so what is suggested. */
  readonly caution: "not public" | "you refused it" | null
}

/** The entries that would lift past refusals, most refused first. None is for a host that is allowed or denied by now. */
export const suggestEntries = (
  logged: ReadonlyArray<LoggedDestination>,
  rules: DestinationRules
): Array<Suggestion> => {
  const found = new Map<string, Suggestion>()
  for (const { host, port, allowed, rule, count, declined } of logged) {
    const to = toDestination(host, port ?? 443)
    const entry = to && !allowed ? entryFor(to, rule ?? "") : undefined
    if (to === undefined || entry === undefined) continue
    const now = rules.verdictOf(to, new Set()).rule
    const isPublic = rule === "network.unlisted"
    // A name that led to a private address passes in `public` mode until it is looked up.
    if (entryFor(to, now) === undefined && (isPublic || now !== "network.public")) continue
    const earlier = found.get(entry)
    const caution = earlier?.caution ?? (declined ? "you refused it" : isPublic ? null : "not public")
    found.set(entry, { entry, count: count + (earlier?.count ?? 0), caution })
  }
  return [...found.values()].sort((left, right) => right.count - left.count)
}
