/** Which credentials belong to a destination. */
import { classOfHost, parseAddress } from "../web/addresses.js"
import type { BoundCredential } from "./BoundCredential.js"
import type { Destination } from "./Destination.js"
import { fixedAddresses } from "./Destination.js"
import { EntryIndex } from "./EntryIndex.js"

const indexes = new WeakMap<BoundCredential, EntryIndex>()

const indexOf = (credential: BoundCredential): EntryIndex => {
  const leaf = { key: `network.credentials.${credential.name}`, source: "config", value: credential.hosts } as const
  const index = indexes.get(credential) ?? new EntryIndex([leaf], "themselves")
  indexes.set(credential, index)
  return index
}

/** An address entry never covers a name that resolves into it: anyone can point a name at a shared address. */
export const credentialsFor = (
  credentials: ReadonlyArray<BoundCredential>,
  { host, port }: Destination
): Array<BoundCredential> =>
  credentials.filter((credential) => {
    const index = indexOf(credential)
    const addresses = (fixedAddresses(host) ?? []).flatMap((text) => parseAddress(text) ?? [])
    return [...index.forHost(host), ...addresses.flatMap((address) => index.forAddress(address))].some(
      (entry) => entry.port === undefined || entry.port === port
    )
  })

/** Whether a value may go there in the clear. */
export const isLoopback = ({ addresses = [] }: Destination): boolean =>
  addresses.length > 0 && addresses.every((address) => classOfHost(address) === "loopback")
