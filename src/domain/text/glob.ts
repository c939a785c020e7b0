/** Shell patterns, matched without backtracking over `*`, so that no pattern is slow on a long command. */
import { asTyped, marks } from "./marks.js"

const escaped = (text: string): string => asTyped(text).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")

const classes: ReadonlyMap<string, string> = new Map(
  Object.entries({
    alnum: "a-zA-Z0-9",
    alpha: "a-zA-Z",
    ascii: "\\x00-\\x7f",
    blank: " \\t",
    cntrl: "\\x00-\\x1f\\x7f",
    digit: "0-9",
    graph: "!-~",
    lower: "a-z",
    print: " -~",
    punct: "!-/:-@[-`{-~",
    space: "\\s",
    upper: "A-Z",
    word: "\\w",
    xdigit: "0-9a-fA-F"
  })
)

const setSource = (negated: boolean, body: string): string => {
  const members = asTyped(body).replace(/\[:(\w+):\]|(.)-(.)|./gs, (member, name?: string, from = "", to = "") => {
    if (name !== undefined) return classes.get(name) ?? ""
    const one = (character: string): string => character.replace(/[\\\]^-]/, "\\$&")
    return from === "" ? one(member) : from <= to ? `${one(from)}-${one(to)}` : ""
  })
  return `[${negated ? "^" : ""}${members}]`
}

const token = /\ufdd7+|\ufdd8|\ufdd9([!^]?)((?:[[\ufdd9]:\w+:\]|.)(?:[[\ufdd9]:\w+:\]|[^\]])*)\]|[^\ufdd7-\ufdd9]+|./gs

/** The pattern's runs between stars. Each matches a fixed number of characters. */
const runsOf = (pattern: string): Array<{ source: string; length: number }> => {
  let run = { source: "", length: 0 }
  const runs = [run]
  for (const [text, negation, set] of pattern.matchAll(token)) {
    if (text.startsWith(marks.star)) {
      run = { source: "", length: 0 }
      runs.push(run)
    } else {
      run.source += set !== undefined ? setSource(negation !== "", set) : text === marks.question ? "." : escaped(text)
      run.length += set === undefined ? text.length : 1
    }
  }
  return runs
}

export type Matcher = (text: string) => boolean

/** `pattern` has its wildcards as marks: see `asGlob`. */
export const globMatcher = (pattern: string, { ignoreCase = false } = {}): Matcher => {
  const runs = runsOf(pattern).map(({ source, length }, index, all) => ({
    length,
    isLast: index === all.length - 1,
    regex: new RegExp(source, `s${ignoreCase ? "i" : ""}${index === 0 || index === all.length - 1 ? "y" : "g"}`)
  }))
  return (text) => {
    let at = 0
    for (const { regex, length, isLast } of runs) {
      const from = isLast ? text.length - length : at
      if (from < at || (runs.length === 1 && from > 0)) return false
      regex.lastIndex = from
      if (!regex.test(text)) return false
      at = regex.lastIndex
    }
    return true
  }
}
