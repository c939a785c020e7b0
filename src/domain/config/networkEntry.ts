/** The spelling of an entry in `network.allow` or `network.deny`. `network/EntryIndex.ts` matches them. */
import { networkPresets } from "./networkPresets.js"

export interface NetworkEntry {
  /** A name or an address, as `normalHost` gives it. For a wildcard, the name that follows `*.`. */
  readonly host: string
  readonly isWildcard: boolean
  /** For a CIDR block. */
  readonly prefixBits: number | undefined
  /** Absent means every port. */
  readonly port: number | undefined
}

export const mostNetworkEntries = 5000

/** In lower case and Punycode, with no last dot, and an address in its one usual form. IPv6 keeps its brackets. */
export const normalHost = (text: string): string | undefined => {
  const bracketed = /^[\da-f.]*:[\da-f:.]+$/i.test(text) ? `[${text}]` : text
  if (!/^(\[[\da-f:.]+\]|[^\s\p{Cc}/\\:@?#%[\]]+)$/iu.test(bracketed) || !URL.canParse(`http://${bracketed}`))
    return undefined
  const host = new URL(`http://${bracketed}`).hostname.replace(/\.$/, "")
  return host.length <= 253 && /^(\w[\w-]*(\.[\w-]+)*|\[.*\])$/.test(host) ? host : undefined
}

export const isAddress = (host: string): boolean => /^(\[|[\d.]+$)/.test(host)

export const isPort = (port: number): boolean => Number.isInteger(port) && port >= 1 && port <= 65535

/** An IPv6 address takes a port only in brackets, or after the length of its prefix. */
const shape: RegExp = /^(?:\[([^\]/]+)(?:\/(\d+))?\]|([^:/]+|[^/]*:[^/]*:[^/]*))(?:\/(\d+))?(?::(\d+))?$/

const parseOne = (text: string): NetworkEntry | undefined => {
  const [, inBrackets, bitsInBrackets, bare, bits = bitsInBrackets, port] = shape.exec(text) ?? []
  const written = inBrackets ?? bare ?? ""
  const isWildcard = written.startsWith("*.")
  const host = normalHost(isWildcard ? written.slice(2) : written)
  if (host === undefined || (port !== undefined && !isPort(Number(port)))) return undefined
  // A URL reads `8080` as an address, and `10.1` as 10.0.0.1, which nobody means here.
  if (isAddress(host) && (isWildcard || (host !== written && !written.includes(":")))) return undefined
  if (bits !== undefined && !(isAddress(host) && Number(bits) <= (host.startsWith("[") ? 128 : 32))) return undefined
  const [prefixBits, portNumber] = [bits, port].map((digits) => (digits === undefined ? undefined : Number(digits)))
  return { host, isWildcard, prefixBits, port: portNumber }
}

/** What one entry stands for. Nothing means that it is invalid. */
export const parseNetworkEntry = (written: string): Array<NetworkEntry> => {
  const text = written.trim()
  const preset = text.slice(1).toLowerCase()
  const texts = text.startsWith("@") && Object.hasOwn(networkPresets, preset) ? networkPresets[preset] : [text]
  return (texts ?? []).flatMap((each) => parseOne(each) ?? [])
}
