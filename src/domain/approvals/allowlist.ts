/** `command_allowlist`. An entry covers the findings of the command that it matches, and never the rest of the line. */
import type { Analysis, Finding } from "./analyse.js"
import type { Call } from "./Fact.js"
import type { Matcher } from "./glob.js"
import { globMatcher } from "./glob.js"
import { asGlob, isGlob, isWild, unmarked } from "./marks.js"
import { baseName } from "./places.js"
import { spellingsOf } from "./spellings.js"

export type Allowlist = (analysis: Analysis) => (finding: Finding) => boolean

interface Entry {
  readonly words: ReadonlyArray<string>
  readonly matches: Matcher
}

/** A star that ends a path stands for what lies there: `rm -rf /tmp/*` covers neither `/tmp/../srv` nor a second path. */
const entryOf = (text: string): Entry => {
  const words = text.split(/\s+/)
  const pattern = asGlob(unmarked(text))
  const glob = isGlob(pattern) ? globMatcher(pattern) : undefined
  const isOfPaths = words.some((word) => /\/.*\*/.test(word))
  const staysPut = (command: string): boolean =>
    (text.includes("..") || !/\/\.\.(\/|'| |$)/.test(command)) &&
    (words.includes("*") || command.split(" ").length <= words.length)
  return {
    words,
    matches: (command) => command === text || (glob?.(command) === true && (!isOfPaths || staysPut(command)))
  }
}

export const allowlistOf = (given: ReadonlyArray<string>): Allowlist => {
  const texts = new Set(given.map((text) => text.trim()).filter((text) => text !== ""))
  const entries = Array.from(texts, entryOf)

  /** Under `sudo`, or on another machine, the same words do more, so the entry must have the launcher too. */
  const isPlain = ({ elevated, remote }: Call): boolean => !elevated && !remote

  const matched = new WeakMap<Call, ReadonlyArray<Entry>>()
  const entriesFor = (call: Call): ReadonlyArray<Entry> => {
    const [text = ""] = matched.has(call) ? [] : spellingsOf(call, { onlyQuoted: true })
    const found = matched.get(call) ?? (isPlain(call) ? entries.filter(({ matches }) => matches(text)) : [])
    matched.set(call, found)
    return found
  }

  const coversCall = (call: Call): boolean => {
    if (texts.has(call.program) && !isWild(call.name)) return true
    for (let each: Call | undefined = call; each !== undefined; each = each.wrapper) {
      // `sudo *` says nothing of `rm`.
      const isAbout = ({ words }: Entry): boolean =>
        each === call || words.some((word) => baseName(word) === baseName(call.name))
      if (entriesFor(each).some(isAbout)) return true
    }
    return false
  }

  return (analysis) => {
    if (texts.size === 0) return () => false
    const { command, calls } = analysis
    // The commands and pipelines that stand in the list word for word, redirections and all.
    const written = analysis.texts
      .filter(({ text, start, end }) => texts.has(text) && command.slice(start, end) === text)
      .slice(0, 64)
      .filter(({ start }) => calls.every((call) => call.start !== start || isPlain(call)))
    return ({ rule, calls: causes, start, end }) =>
      [rule.key, rule.id, ...(rule.otherKeys ?? [])].some((key) => texts.has(key)) ||
      texts.has(command.trim()) ||
      written.some((span) => span.start <= start && end <= span.end) ||
      causes.every((call) => call !== undefined && coversCall(call))
  }
}
