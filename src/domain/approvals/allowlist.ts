/** `command_allowlist`. An entry covers the findings of the command that it matches, and never the rest of the line. */

import type { Call } from "../shell/Fact.js"
import type { Matcher } from "../text/glob.js"
import { globMatcher } from "../text/glob.js"
import { asGlob, isGlob, mayBeCode, unmarked } from "../text/marks.js"
import { baseName } from "../text/paths.js"
import type { Analysis, Finding } from "./analyse.js"
import { isSameCommand } from "./sameCommand.js"
import { exactSpellings } from "./spellings.js"

export type Allowlist = (analysis: Analysis) => (finding: Finding) => boolean

interface Entry {
  readonly text: string
  /** As the shell splits it. */
  readonly words: ReadonlyArray<string>
  /** What may name a program in it, also within quotes. */
  readonly names: ReadonlyArray<string>
  readonly glob: Matcher | undefined
}

const entryOf = (text: string): Entry => {
  const pattern = asGlob(unmarked(text))
  const words = text.match(/(?:'[^']*'|\\.|\S)+/gs) ?? []
  return {
    text,
    words,
    names: text.split(/\s/).map(baseName),
    glob: isGlob(pattern) ? globMatcher(pattern) : undefined
  }
}

/** A star that is part of a path stays in that path: `rm -rf build*` covers neither `build/../src` nor a second one. */
const staysPut = ({ text, words }: Entry, { args, words: given }: Call): boolean =>
  !words.slice(1).some((word) => /^[^-*].*\*/.test(word)) ||
  (!given.some((word) => mayBeCode(word.text) || (!text.includes("..") && word.text.split("/").includes(".."))) &&
    (words.includes("*") || args.length < words.length))

export const allowlistOf = (given: ReadonlyArray<string>): Allowlist => {
  const texts = new Set(given.map((text) => text.trim()).filter((text) => text !== ""))
  const entries = Array.from(texts, entryOf)

  /** Under `sudo`, or on another machine, the same words do more, so the entry must have the launcher too. */
  const isPlain = ({ elevated, remote }: Call): boolean => !elevated && !remote

  const matched = new WeakMap<Call, ReadonlyArray<Entry>>()
  const entriesFor = (call: Call, analysis: Analysis): ReadonlyArray<Entry> => {
    const spellings = matched.has(call) || !isPlain(call) ? [] : exactSpellings(call, analysis)
    const found =
      matched.get(call) ?? entries.filter(({ text, glob }) => spellings.some((each) => each === text || glob?.(each)))
    matched.set(call, found)
    return found
  }

  const coversCall = (call: Call, { rule }: Finding, analysis: Analysis): boolean => {
    if (texts.has(call.program) && !mayBeCode(call.name)) return true
    for (let each: Call | undefined = call; each !== undefined; each = each.wrapper) {
      const level = each
      // `sudo *` says nothing of `rm`.
      const isAbout = ({ names }: Entry): boolean => level === call || names.includes(baseName(call.name))
      const covers = (entry: Entry): boolean => isAbout(entry) && (rule.file === undefined || staysPut(entry, level))
      if (entriesFor(level, analysis).some(covers)) return true
      if (level === call && isPlain(call) && entries.some(({ words }) => isSameCommand(words, call, analysis.home)))
        return true
    }
    return false
  }

  return (analysis) => {
    if (texts.size === 0) return () => false
    const { command, calls } = analysis
    const whole = command.trim()
    // The commands and pipelines that stand in the list word for word, redirections and all.
    const written = analysis.texts
      .filter(({ text, start, end }) => texts.has(text) && command.slice(start, end) === text)
      .slice(0, 64)
      .filter(({ start }) => calls.every((call) => call.start !== start || isPlain(call)))
    return (finding) => {
      const { rule, start, end } = finding
      return (
        [rule.key, rule.id, ...(rule.otherKeys ?? []), whole].some((key) => texts.has(key)) ||
        written.some((span) => span.start <= start && end <= span.end) ||
        finding.calls.every((call) => call !== undefined && coversCall(call, finding, analysis))
      )
    }
  }
}
