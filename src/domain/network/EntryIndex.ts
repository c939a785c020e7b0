/** The entries of `network.allow` or `network.deny`, arranged so that thousands of names cost no more than one. */
import { entriesOf } from "../config/blocklistEntries.js"
import type { Leaf } from "../config/ConfigLayer.js"
import type { NetworkEntry } from "../config/networkEntry.js"
import { isAddress, parseNetworkEntry } from "../config/networkEntry.js"
import type { Address, Range } from "../web/addresses.js"
import { isIn, parseRange } from "../web/addresses.js"
import { isLocalName } from "./Destination.js"

export interface ListedEntry extends NetworkEntry {
  /** As it is written, and where. */
  readonly text: string
  readonly leaf: Leaf
}

/** The spellings of this machine's usual loopback are one name. */
const nameOf = (host: string): string =>
  isLocalName(host) || host === "127.0.0.1" || host === "[::1]" ? "localhost" : host

const parentsOf = (name: string): Array<string> =>
  Array.from(name.matchAll(/\./g), ({ index }) => name.slice(index + 1))

const rangeOf = ({ host, prefixBits }: NetworkEntry): Range | undefined =>
  parseRange(prefixBits === undefined ? host : `${host.replace(/^\[|\]$/g, "")}/${prefixBits}`)

export class EntryIndex {
  private readonly names = new Map<string, Array<ListedEntry>>()
  private readonly ranges: Array<readonly [Range, ListedEntry]> = []

  /** A wildcard covers subdomains in any case. */
  constructor(
    layers: ReadonlyArray<Leaf>,
    private readonly namesCover: "themselves" | "subdomains too"
  ) {
    for (const leaf of layers)
      for (const text of entriesOf(leaf))
        for (const entry of parseNetworkEntry(text)) this.add({ ...entry, text, leaf })
  }

  /** On whatever port. */
  forHost(host: string): Array<ListedEntry> {
    const name = nameOf(host)
    const coversBelow = ({ isWildcard }: ListedEntry): boolean => isWildcard || this.namesCover === "subdomains too"
    return [
      ...(this.names.get(name) ?? []).filter(({ isWildcard }) => !isWildcard || isLocalName(host)),
      ...(isAddress(name) ? [] : parentsOf(name)).flatMap((parent) => this.names.get(parent)?.filter(coversBelow) ?? [])
    ]
  }

  /** On whatever port. */
  forAddress(address: Address): Array<ListedEntry> {
    return this.ranges.filter(([range]) => isIn(address, range)).map(([, entry]) => entry)
  }

  private add(entry: ListedEntry): void {
    const name = entry.prefixBits === undefined ? nameOf(entry.host) : entry.host
    const ranges = name === "localhost" ? ["127.0.0.1", "::1"].map(parseRange) : isAddress(name) ? [rangeOf(entry)] : []
    for (const range of ranges) if (range !== undefined) this.ranges.push([range, entry])
    if (isAddress(name)) return
    this.names.set(name, [...(this.names.get(name) ?? []), entry])
  }
}
