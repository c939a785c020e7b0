/** Whether a sandbox may connect somewhere: first by the name, before any lookup, and then by its addresses. */
import { isAddress } from "../config/networkEntry.js"
import { needsPublicAddress } from "../config/proxyKeys.js"
import { describeSource, entrySource } from "../config/RuleSource.js"
import { commandFor } from "../host/Profile.js"
import { quotePosix } from "../text/shellWords.js"
import type { Address, AddressClass } from "../web/addresses.js"
import { classOf, classOfHost, describedClasses, isIn, parseAddress } from "../web/addresses.js"
import { ruleForAddress, ruleForHost } from "../web/blocklist.js"
import { proxyFor } from "../web/proxyFor.js"
import type { WebRules } from "../web/WebPolicy.js"
import type { Destination, DestinationRules, DestinationVerdict } from "./Destination.js"
import { authorityOf, entryFor, fixedAddresses, grantFor } from "./Destination.js"
import type { ListedEntry } from "./EntryIndex.js"
import { EntryIndex } from "./EntryIndex.js"
import type { NetworkPolicy } from "./NetworkPolicy.js"

type Source = DestinationVerdict["source"]

const allowed = (rule: string, reason: string, source?: Source): DestinationVerdict => ({
  verdict: "allow",
  rule: `network.${rule}`,
  reason,
  source
})

const refused = (to: Destination, rule: string, cause: string, source?: Source): DestinationVerdict => ({
  verdict: "block",
  rule: `network.${rule}`,
  reason: `the sandbox may not connect to ${authorityOf(to)}: ${cause}`,
  source
})

const forbidden = (to: Destination, rule: string, source: NonNullable<Source>): DestinationVerdict =>
  refused(to, rule, `'${source.pattern}' is in ${source.key} (${describeSource(source)}). ${source.remedy}`, source)

const onPort = (entries: ReadonlyArray<ListedEntry>, wanted: number): Array<ListedEntry> =>
  entries.filter(({ port }) => port === undefined || port === wanted)

export const destinationRules = (policy: NetworkPolicy, web: WebRules): DestinationRules => {
  const allow = new EntryIndex(policy.allow, "themselves")
  const deny = new EntryIndex(policy.deny, "subdomains too")

  const needsEntry = (to: Destination, rule: string, cause: string): DestinationVerdict => {
    const entry = quotePosix(entryFor(to, `network.${rule}`) ?? to.host)
    const fix = policy.allowIsFixed
      ? "Only the administrator can change that."
      : `The user can allow it with \`${commandFor(policy.profile)} config add network.allow ${entry}\`.`
    return refused(to, rule, `${cause} is not in network.allow. ${fix}`)
  }

  /** What no entry and no answer lifts. */
  const firmRefusal = (to: Destination, addresses: ReadonlyArray<Address>): DestinationVerdict | undefined => {
    if (classOfHost(to.host) === "metadata" || addresses.some((address) => classOf(address) === "metadata"))
      return refused(to, "metadata", "it is a cloud metadata address, which network.allow cannot open.")
    const [denied] = onPort([...deny.forHost(to.host), ...addresses.flatMap((each) => deny.forAddress(each))], to.port)
    if (denied !== undefined) return forbidden(to, "deny", entrySource(denied.leaf, denied.text))
    if (web.fault !== undefined)
      return refused(to, "blocklist-unreadable", `no host is allowed until the user fixes the blocklist ${web.fault}`)
    for (const list of web.blocklists) {
      const rule = ruleForHost(list, to.host) ?? addresses.map((each) => ruleForAddress(list, each)).find(Boolean)
      if (rule !== undefined) return forbidden(to, "blocklist", list.sourceOf(rule))
    }
    return undefined
  }

  const kindOf = (address: Address): AddressClass =>
    web.fakeRanges.some((range) => isIn(address, range)) ? "public" : classOf(address)

  const opens = ({ host, port, leaf }: ListedEntry, kind: AddressClass): boolean =>
    kind === "public" ||
    port !== undefined ||
    (kind !== "loopback" && (isAddress(host) || !needsPublicAddress(policy.madeFrom().resolution, leaf)))

  /** With no address, the name is taken to be a public one. */
  const verdictAt = (to: Destination, grants: ReadonlySet<string>, address?: Address): DestinationVerdict => {
    const kind = address === undefined ? "public" : kindOf(address)
    const entries = onPort([...allow.forHost(to.host), ...(address ? allow.forAddress(address) : [])], to.port)
    const entry = entries.find((each) => opens(each, kind))
    if (entry !== undefined) {
      const source = entrySource(entry.leaf, entry.text)
      return allowed("allow", `'${entry.text}' is in network.allow (${describeSource(source)}).`, source)
    }
    if (kind !== "public") return needsEntry(to, kind, `it leads to ${describedClasses[kind]}, and`)
    if (policy.mode === "public") return allowed("public", "network.mode is public.")
    const unlisted = needsEntry(to, "unlisted", "it")
    if (!policy.asks) return unlisted
    return grants.has(grantFor(to.host))
      ? allowed("approved", "The user approved it.")
      : { ...unlisted, verdict: "ask" }
  }

  const verdictOf = (to: Destination, grants: ReadonlySet<string>): DestinationVerdict => {
    const { mode, modeSource } = policy
    if (mode === "open") return allowed("open", "The network is open, with no proxy.")
    if (mode === "off")
      return refused(to, "off", `${modeSource.key} turns its network off. ${modeSource.remedy}`, modeSource)
    const texts = fixedAddresses(to.host) ?? to.addresses
    const addresses = (texts ?? []).flatMap((text) => parseAddress(text) ?? [])
    const firm = firmRefusal(to, addresses)
    if (firm !== undefined) return firm
    if (texts === undefined) return verdictAt(to, grants)
    // On some networks only the company's proxy can resolve names. That will do for a host that someone chose.
    if (texts.length === 0 && proxyFor(policy.outbound, new URL(`https://${authorityOf(to)}`)) !== undefined) {
      const byName = verdictAt(to, grants)
      if (byName.rule !== "network.public") return byName
    }
    // A connection may go to any of the addresses, so the strictest verdict counts.
    const verdicts = addresses.map((address) => verdictAt(to, grants, address))
    const strictest = ["block", "ask", "allow"].flatMap(
      (level) => verdicts.find(({ verdict }) => verdict === level) ?? []
    )
    return (
      (addresses.length === texts.length ? strictest[0] : undefined) ??
      refused(to, "dns", "its name cannot be looked up on the host. Check the name, or try again later.")
    )
  }

  return { verdictOf, portsListedFor: (host) => allow.forHost(host).flatMap(({ port }) => port ?? []) }
}
