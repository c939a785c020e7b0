/** Brace expansion. Like bash, it works on a word's text, before any other expansion. */
import type { Word as WordNode, WordPart } from "unbash"

const hidden = (text: string): string => "_".repeat(text.length)

/** The text, and a copy of it in which all that is quoted or substituted is blanked out. */
const flatten = (parts: ReadonlyArray<WordPart>): readonly [string, string] => {
  let [text, bare] = ["", ""]
  for (const part of parts) {
    const inner = part.type === "BraceExpansion" && part.parts !== undefined ? flatten(part.parts) : undefined
    const isBare = part.type === "Literal" || part.type === "BraceExpansion"
    text += inner ? `{${inner[0]}}` : part.text
    bare += inner ? `{${inner[1]}}` : isBare ? part.text.replace(/\\./gs, "__") : hidden(part.text)
  }
  return [text, bare]
}

const sequence = (body: string, limit: number): Array<string> | undefined => {
  const [, from, to, by = "1"] = /^([+-]?\d+|[a-zA-Z])\.\.([+-]?\d+|[a-zA-Z])(?:\.\.([+-]?\d+))?$/.exec(body) ?? []
  if (from === undefined || to === undefined || /\d/.test(from) !== /\d/.test(to)) return undefined
  const numeric = /\d/.test(from)
  const [first, last] = numeric ? [Number(from), Number(to)] : [from.charCodeAt(0), to.charCodeAt(0)]
  const step = Math.abs(Number(by)) || 1
  const width = /^-?0\d/.test(from) || /^-?0\d/.test(to) ? Math.max(from.length, to.length) : 0
  return Array.from({ length: Math.min(Math.floor(Math.abs(last - first) / step) + 1, limit) || 0 }, (_, index) => {
    const value = first + index * (last < first ? -step : step)
    return numeric ? String(value).padStart(width, "0") : String.fromCharCode(value).replace(/\W/, "\\$&")
  })
}

interface Group {
  readonly close: number
  readonly commas: ReadonlyArray<number>
}

const groupsIn = (bare: string): Map<number, Group> => {
  const groups = new Map<number, Group>()
  const open: Array<{ at: number; commas: Array<number> }> = []
  for (const { 0: character, index } of bare.matchAll(/[{},]/g)) {
    if (character === "{") open.push({ at: index, commas: [] })
    else if (character === ",") open.at(-1)?.commas.push(index)
    else {
      const group = open.pop()
      if (group !== undefined) groups.set(group.at, { close: index, commas: group.commas })
    }
  }
  return groups
}

/** The first `limit` words that the braces give, or nothing when the word has none to expand. */
export const expandBraces = (
  word: WordNode,
  limit: number,
  spend: (units: number, depth: number) => void
): Array<string> | undefined => {
  const [text, bare] = word.parts ? flatten(word.parts) : [word.text, word.text.replace(/\\./gs, "__")]
  if (!/,|\.\./.test(bare)) return undefined
  const groups = groupsIn(bare)
  let expanded = false

  const itemsOf = (open: number, { close, commas }: Group, depth: number): Array<string> | undefined => {
    if (commas.length === 0) return close - open < 64 ? sequence(bare.slice(open + 1, close), limit) : undefined
    const items: Array<string> = []
    for (const [index, from] of [open, ...commas].entries()) {
      if (items.length < limit) items.push(...between(from + 1, commas[index] ?? close, depth + 1))
    }
    return items
  }

  const between = (from: number, to: number, depth: number): Array<string> => {
    let words = [""]
    let done = from
    for (let at = from; at < to; at++) {
      const group = groups.get(at)
      const items = group && itemsOf(at, group, depth)
      if (group === undefined || items === undefined) continue
      const lead = text.slice(done, at)
      const heads = words.slice(0, Math.ceil(limit / items.length))
      words = heads.flatMap((head) => items.map((item) => head + lead + item)).slice(0, limit)
      spend(words.length, depth)
      expanded = true
      at = group.close
      done = at + 1
    }
    spend(1, depth)
    return words.map((head) => head + text.slice(done, to))
  }

  const words = between(0, text.length, 0)
  return expanded ? words : undefined
}
