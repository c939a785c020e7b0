/** `approvals.deny`: globs, in any case, against the whole text and against each command in it. */

import type { Leaf } from "../config/ConfigLayer.js"
import type { RuleSource } from "../config/RuleSource.js"
import { entrySource } from "../config/RuleSource.js"
import type { Span } from "../shell/Fact.js"
import type { Matcher } from "../text/glob.js"
import { globMatcher } from "../text/glob.js"
import { asGlob, asTyped, unmarked } from "../text/marks.js"
import { baseName } from "../text/paths.js"
import type { Analysis } from "./analyse.js"
import { allSpellings } from "./spellings.js"

export interface Denial extends Span {
  readonly source: RuleSource
}

export type DenyList = (analysis: Analysis) => Array<Denial>

interface Entry {
  readonly pattern: string
  readonly leaf: Leaf
  /** What any text that it matches starts with, in lower case: the plain ASCII before its first space or wildcard. */
  readonly lead: string
  readonly glob: string
  matches: Matcher | undefined
}

const longestLead = 16

const entryOf = (pattern: string, leaf: Leaf): Entry => {
  const glob = asGlob(unmarked(pattern.trim()))
  const lead = /^[!-~]*/.exec(glob)?.[0].slice(0, longestLead).toLowerCase() ?? ""
  return { pattern, leaf, lead, glob, matches: undefined }
}

const leadOf = (text: string): string => text.slice(0, longestLead).toLowerCase()

/** Without what could hide a word from a pattern. */
const plainly = (command: string): string =>
  (/[^\t-~]/.test(command)
    ? command.normalize("NFKC").replace(/\\\n|['"\\]|\p{Cf}/gu, "")
    : command.replace(/\\\n|['"\\]/g, "")
  )
    .replace(/[ \t]{2,}|\t/g, " ")
    .trim()

/** Where each entry first matches. Narrow places come first, so that a denial points at the command that earned it. */
const placesOf = (entries: ReadonlyArray<Entry>, analysis: Analysis): Map<Entry, Span> => {
  const { command, calls, texts } = analysis
  const places = new Map<Entry, Span>()
  const tryOn = (text: string, span: Span): void => {
    const start = leadOf(text)
    for (const entry of entries) {
      if (!start.startsWith(entry.lead) || places.has(entry)) continue
      entry.matches ??= globMatcher(entry.glob, { ignoreCase: true })
      if (entry.matches(text)) places.set(entry, span)
    }
  }
  const mayMatch = (name: string): boolean => {
    const start = leadOf(asTyped(name))
    return entries.some(({ lead }) => start.startsWith(lead))
  }
  // Every spelling starts with the name, with or without its path, and most calls need none worked out.
  for (const call of calls)
    if (mayMatch(call.name) || (call.name.includes("/") && mayMatch(baseName(call.name))))
      for (const text of allSpellings(call, analysis)) tryOn(text, call)
  for (const each of texts) tryOn(asTyped(each.text).trim(), each)
  for (const text of [command.trim(), plainly(command)]) tryOn(text, { start: 0, end: command.length })
  return places
}

/** `layers` come weakest first. The strongest is named first, as removing a weaker entry would not help. */
export const denyListOf = (layers: ReadonlyArray<Leaf>): DenyList => {
  const owners = new Map<string, Leaf>()
  for (const leaf of layers.toReversed())
    for (const pattern of Array.isArray(leaf.value) ? leaf.value : [])
      if (!owners.has(pattern)) owners.set(pattern, leaf)
  const entries = [...owners]
    .filter(([pattern]) => pattern.trim() !== "")
    .map(([pattern, leaf]) => entryOf(pattern, leaf))
  return (analysis) => {
    if (entries.length === 0) return []
    const places = placesOf(entries, analysis)
    return (places.size === 0 ? [] : entries).flatMap((entry) => {
      const place = places.get(entry)
      return place === undefined
        ? []
        : { source: entrySource(entry.leaf, entry.pattern), start: place.start, end: place.end }
    })
  }
}
