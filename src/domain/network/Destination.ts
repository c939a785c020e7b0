import type { Verdict } from "../approvals/Verdict.js"
import { isPort, normalHost } from "../config/networkEntry.js"
import type { RuleSource } from "../config/RuleSource.js"

/** Where a sandboxed command wants to connect. */
export interface Destination {
  /** As `normalHost` gives it. */
  readonly host: string
  readonly port: number
  /** What its name resolved to. Absent means that it has not been looked up, and empty that the lookup failed. */
  readonly addresses?: ReadonlyArray<string> | undefined
}

export interface DestinationVerdict {
  readonly verdict: Verdict
  /** As the audit log's `rule`. */
  readonly rule: string
  /** The cause, and for a refusal the fix. */
  readonly reason: string
  /** The entry or the setting that decided. */
  readonly source?: RuleSource | undefined
}

/** A member of the rules, so that only a process whose sandbox connects loads the code for addresses. */
export interface DestinationRules {
  readonly verdictOf: (to: Destination, grants: ReadonlySet<string>) => DestinationVerdict
  /** The ports that entries name for a host. */
  readonly portsListedFor: (host: string) => ReadonlyArray<number>
}

export const toDestination = (name: string, port: number): Destination | undefined => {
  const host = normalHost(name)
  return host === undefined || !isPort(port) ? undefined : { host, port }
}

/** From `host:port`. */
export const parseAuthority = (text: string): Destination | undefined => {
  const [, name = "", port] = /^(\[.*\]|[^:]*):(\d{1,5})$/.exec(text) ?? []
  return toDestination(name, Number(port))
}

export const authorityOf = ({ host, port }: Destination): string => `${host}:${port}`

/** What a session's grants hold for a host that a person has approved. */
export const grantFor = (host: string): string => `network:${host}`

export const isLocalName = (host: string): boolean => /(^|\.)localhost$/.test(host)

/** The addresses of a host that needs no lookup. */
export const fixedAddresses = (host: string): ReadonlyArray<string> | undefined => {
  if (isLocalName(host)) return ["127.0.0.1", "::1"]
  return /^(\[|[\d.]+$)/.test(host) ? [host.replace(/^\[|\]$/g, "")] : undefined
}

/** The entry that lifts a refusal by this rule, if an entry can. */
export const entryFor = (to: Destination, rule: string): string | undefined => {
  if (!/^network\.(unlisted|loopback|private|link-local|shared|reserved)$/.test(rule)) return undefined
  return rule !== "network.loopback" && (to.port === 80 || to.port === 443) ? to.host : authorityOf(to)
}
