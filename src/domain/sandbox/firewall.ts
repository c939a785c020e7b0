/** `network.*` as a cloud vendor's firewall takes it. What that cannot say stops commands, and is never left out. */

import { entriesOf, layersInForce } from "../config/blocklistEntries.js"
import type { NetworkEntry } from "../config/networkEntry.js"
import { isAddress, parseNetworkEntry } from "../config/networkEntry.js"
import { allowLayers, denyLayers } from "../config/proxyKeys.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import type { NetworkMeans } from "./networkMode.js"
import { isModeSet } from "./networkMode.js"

/** All that a sandbox may reach. With both empty, that is nothing. */
export interface Firewall {
  readonly domains: ReadonlyArray<string>
  /** IPv4 CIDR blocks. */
  readonly blocks: ReadonlyArray<string>
}

export interface Firewalled {
  /** Absent means the vendor's own default, which is open. */
  readonly firewall?: Firewall
}

const listed = ({ resolution }: PolicyInput, key: "network.allow" | "network.deny"): Array<NetworkEntry> =>
  (key === "network.allow" ? allowLayers : denyLayers)(resolution).flatMap(entriesOf).flatMap(parseNetworkEntry)

const isBelow = (name: string, parent: string): boolean => name.endsWith(`.${parent}`)

const covers = (denied: NetworkEntry, { host, isWildcard }: NetworkEntry): boolean =>
  isBelow(host, denied.host) || (host === denied.host && (isWildcard || !denied.isWildcard))

const allowed = (input: PolicyInput): Array<NetworkEntry> => {
  if (input.resolution.settings["network.mode"] !== "allowlist") return []
  const denied = listed(input, "network.deny")
  return listed(input, "network.allow").filter((entry) => !denied.some((each) => covers(each, entry)))
}

export const firewallOf = (input: PolicyInput): Firewalled => {
  if (!isModeSet(input) || input.resolution.settings["network.mode"] === "open") return {}
  const entries = allowed(input)
  const domains = entries
    .filter(({ host }) => !isAddress(host))
    .map(({ host, isWildcard }) => (isWildcard ? `*.${host}` : host))
  const blocks = entries
    .filter(({ host }) => isAddress(host))
    .map(({ host, prefixBits = 32 }) => `${host}/${prefixBits}`)
  return { firewall: { domains: [...new Set(domains)].sort(), blocks: [...new Set(blocks)].sort() } }
}

const whyInexpressible = (input: PolicyInput, takesBoth: boolean): string | undefined => {
  if (input.resolution.settings["network.mode"] === "public") return "Set it to allowlist, off or open."
  const [entries, denied] = [allowed(input), listed(input, "network.deny")]
  if (entries.length === 0) return undefined
  const unfit = entries.find(({ host, port }) => port !== undefined || host.startsWith("["))
  if (unfit !== undefined)
    return `Its firewall knows no ports and no IPv6. Change the entry for ${unfit.host} in network.allow.`
  if (!takesBoth && new Set(entries.map(({ host }) => isAddress(host))).size > 1)
    return "Its firewall takes names or addresses, but not both. Keep one kind in network.allow."
  // Some vendors' wildcards also cover the name itself.
  const exception = denied.find(
    ({ host }) => isAddress(host) || entries.some((entry) => entry.isWildcard && isBelow(`.${host}`, entry.host))
  )
  if (exception !== undefined)
    return `Its firewall has no exceptions, such as ${exception.host} in network.deny. List only exact names in network.allow, and no addresses in network.deny.`
  const hasBlocklist = ["domains", "shared_files"].some(
    (key) => layersInForce(input.resolution, `security.website_blocklist.${key}`).flatMap(entriesOf).length > 0
  )
  return hasBlocklist
    ? "Its firewall cannot apply security.website_blocklist. Move those entries to network.deny."
    : undefined
}

export const vendorFirewall = (takes: "names and addresses" | "names or addresses"): NetworkMeans => ({
  networkKey: undefined,
  networkControl: {
    by: "vendor",
    isOpenByDefault: () => true,
    objection: (input) => whyInexpressible(input, takes === "names and addresses")
  }
})
