import { entriesOf } from "../config/blocklistEntries.js"
import type { NetworkEntry } from "../config/networkEntry.js"
import { isAddress, parseNetworkEntry } from "../config/networkEntry.js"
import type { NetworkPolicy } from "./NetworkPolicy.js"

/** A name may resolve to any address, and `localhost` has several spellings. */
const mayMeet = (one: NetworkEntry, other: NetworkEntry): boolean =>
  one.host === other.host ||
  [one, other].some(({ host, isWildcard }) => isWildcard || isAddress(host) || host.endsWith("localhost"))

/**
 * The ports of the host's loopback to which a credential could be sent. If the sandbox's own server were opened at one,
 * it would be handed the value.
 */
export const boundPorts = ({ allow, credentials }: NetworkPolicy): ReadonlySet<number> => {
  const bound = credentials.flatMap(({ hosts }) => hosts.flatMap(parseNetworkEntry))
  const allowed = bound.length === 0 ? [] : allow.flatMap(entriesOf).flatMap(parseNetworkEntry)
  return new Set(
    allowed.flatMap((entry) =>
      entry.port !== undefined && bound.some((each) => (each.port ?? entry.port) === entry.port && mayMeet(each, entry))
        ? entry.port
        : []
    )
  )
}
