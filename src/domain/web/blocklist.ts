/** The rules of `security.website_blocklist`, in the spellings that lists come in. */
import type { Address, Range } from "./addresses.js"
import { hostOf, isIn, parseAddress, parseRange } from "./addresses.js"

export interface Blocklist {
  /** The setting or the file, for messages. */
  readonly source: string
  /** Each covers its subdomains. A set, as shared lists run to many thousands of lines. */
  readonly domains: ReadonlySet<string>
  readonly globs: ReadonlyArray<readonly [string, RegExp]>
  readonly ranges: ReadonlyArray<readonly [string, Range]>
  /** For each rule, the index of its entry. */
  readonly entryOf: ReadonlyMap<string, number>
  /** The numbers of the entries that name no site, from 1. */
  readonly invalid: ReadonlyArray<number>
}

/** The words of a line, without a comment, or the address that a hosts file starts it with. */
const wordsOf = (line: string): Array<string> => {
  const words = line
    .replace(/(^|\s)[#!;].*/s, "")
    .split(/[\s,]+/)
    .filter((word) => word !== "")
  return words.length > 1 && /^(0\.0\.0\.0|127\.0\.0\.1|::1?)$/.test(words[0] ?? "") ? words.slice(1) : words
}

/** The host as a URL has it, so that both sides are in lower case and Punycode. A port or a path does not narrow it. */
const hostIn = (word: string): string | undefined => {
  const address = `http://${word.replace(/^\|\||\^.*$|^["']|["']$/g, "").replace(/^([a-z*][\w+.-]*:)?\/\/|^\./i, "")}`
  const host = URL.canParse(address) ? hostOf(new URL(address)) : ""
  return /^([\w*-]+(\.[\w*-]+)*|\[.*\])$/.test(host) ? host.replace(/^www\.(?=.*\.)/, "") : undefined
}

export const parseBlocklist = (source: string, lines: ReadonlyArray<string>): Blocklist => {
  const domains = new Set<string>()
  const globs: Array<readonly [string, RegExp]> = []
  const ranges: Array<readonly [string, Range]> = []
  const invalid: Array<number> = []
  const entryOf = new Map<string, number>()
  const rangeIn = (text: string): Range | undefined => (/^[\d[]|:/.test(text) ? parseRange(text) : undefined)
  for (const [index, line] of lines.entries()) {
    for (const word of wordsOf(line)) {
      const host = hostIn(word)
      const range = rangeIn(word) ?? rangeIn(host ?? "")
      entryOf.set(range === undefined ? (host ?? word) : word, index)
      if (range !== undefined) ranges.push([word, range])
      else if (host === undefined) invalid.push(index + 1)
      else if (!host.includes("*")) domains.add(host)
      else globs.push([host, new RegExp(`^${host.replaceAll(".", "\\.").replace(/\*+/g, ".*")}$`)])
    }
  }
  return { source, domains, globs, ranges, entryOf, invalid }
}

export const ruleForAddress = ({ ranges }: Blocklist, address: Address): string | undefined =>
  ranges.find(([, range]) => isIn(address, range))?.[0]

export const ruleForHost = (list: Blocklist, host: string): string | undefined => {
  const address = parseAddress(host)
  const parents = host.split(".").map((_, index, labels) => labels.slice(index).join("."))
  return (
    parents.find((parent) => list.domains.has(parent)) ??
    list.globs.find(([, glob]) => glob.test(host))?.[0] ??
    (address && ruleForAddress(list, address))
  )
}
