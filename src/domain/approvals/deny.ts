/** `approvals.deny`: globs, in any case, against the whole text and against each command in it. */

import type { Leaf } from "../config/ConfigLayer.js"
import type { RuleSource } from "../config/RuleSource.js"
import { entrySource } from "../config/RuleSource.js"
import type { Span } from "../shell/Fact.js"
import { globMatcher } from "../text/glob.js"
import { asGlob, asTyped, unmarked } from "../text/marks.js"
import type { Analysis } from "./analyse.js"
import { allSpellings } from "./spellings.js"

export interface Denial extends Span {
  readonly source: RuleSource
}

export type DenyList = (analysis: Analysis) => Array<Denial>

/** Narrow places come first, so that a denial points at the command that earned it. */
const candidatesOf = (analysis: Analysis): Array<Span & { readonly text: string }> => {
  const { command, calls, texts } = analysis
  const whole = { start: 0, end: command.length }
  return [
    ...calls.flatMap((call) =>
      allSpellings(call, analysis).map((text) => ({ text, start: call.start, end: call.end }))
    ),
    ...texts.map((each) => ({ ...each, text: asTyped(each.text).trim() })),
    { ...whole, text: command.trim() },
    {
      ...whole,
      text: command
        .normalize("NFKC")
        .replace(/\\\n|['"\\]|\p{Cf}/gu, "")
        .replace(/[ \t]+/g, " ")
        .trim()
    }
  ]
}

/** `layers` come weakest first. The strongest is named first, as removing a weaker entry would not help. */
export const denyListOf = (layers: ReadonlyArray<Leaf>): DenyList => {
  const owners = new Map<string, Leaf>()
  for (const leaf of layers.toReversed())
    for (const pattern of Array.isArray(leaf.value) ? leaf.value : [])
      if (!owners.has(pattern)) owners.set(pattern, leaf)
  const matchers = [...owners]
    .filter(([pattern]) => pattern.trim() !== "")
    .map(([pattern, leaf]) => ({
      pattern,
      leaf,
      matches: globMatcher(asGlob(unmarked(pattern.trim())), { ignoreCase: true })
    }))
  return (analysis) => {
    if (matchers.length === 0) return []
    const candidates = candidatesOf(analysis)
    return matchers.flatMap(({ pattern, leaf, matches }) => {
      const found = candidates.find(({ text }) => matches(text))
      return found === undefined ? [] : { source: entrySource(leaf, pattern), start: found.start, end: found.end }
    })
  }
}
