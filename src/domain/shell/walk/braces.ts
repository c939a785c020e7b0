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
  const count = Math.min(Math.floor(Math.abs(last - first) / step) + 1, limit)
  const items: Array<string> = []
  for (let index = 0; index < count; index++) {
    const value = first + index * (last < first ? -step : step)
    items.push(numeric ? String(value).padStart(width, "0") : String.fromCharCode(value).replace(/\W/, "\\$&"))
  }
  return items
}

/** The first `most` words that are an item, the middle and a tail. */
const joinEach = (
  items: ReadonlyArray<string>,
  middle: string,
  tails: ReadonlyArray<string>,
  most: number
): Array<string> => {
  const words: Array<string> = []
  for (const item of items) for (const tail of tails) if (words.length < most) words.push(item + middle + tail)
  return words
}

interface Group {
  readonly close: number
  readonly commas: ReadonlyArray<number>
}

const groupsIn = (bare: string): Map<number, Group> => {
  const groups = new Map<number, Group>()
  const open: Array<{ at: number; commas: Array<number> }> = []
  for (let index = 0; index < bare.length; index++) {
    const character = bare[index]
    if (character === "{") open.push({ at: index, commas: [] })
    else if (character === ",") open.at(-1)?.commas.push(index)
    else if (character === "}") {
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

  const rangeIn = (open: number, { close }: Group, most: number): Array<string> | undefined =>
    close - open < 64 ? sequence(bare.slice(open + 1, close), most) : undefined

  const itemsOf = (open: number, group: Group, most: number, depth: number): Array<string> => {
    const { close, commas } = group
    if (commas.length === 0) return rangeIn(open, group, most) ?? []
    const items: Array<string> = []
    for (const [index, from] of [open, ...commas].entries()) {
      if (items.length < most) items.push(...between(from + 1, commas[index] ?? close, most, depth + 1))
    }
    return items
  }

  const groupsBetween = (from: number, to: number): Array<readonly [number, Group]> => {
    const found: Array<readonly [number, Group]> = []
    for (let at = from; at < to; at++) {
      const group = bare[at] === "{" ? groups.get(at) : undefined
      if (group === undefined || (group.commas.length === 0 && rangeIn(at, group, 1) === undefined)) continue
      found.push([at, group])
      at = group.close
    }
    return found
  }

  /** The last group varies fastest. So once it and its neighbours give enough words, those before need one item each. */
  const between = (from: number, to: number, most: number, depth: number): Array<string> => {
    spend(1, depth)
    let [tails, fixed, done] = [[""], "", to]
    for (const [at, group] of groupsBetween(from, to).reverse()) {
      const items = itemsOf(at, group, Math.ceil(most / tails.length), depth)
      const middle = text.slice(group.close + 1, done) + fixed
      const isFull = tails.length >= most
      fixed = isFull ? (items[0] ?? "") + middle : ""
      if (!isFull) tails = joinEach(items, middle, tails, most)
      spend(isFull ? 1 : tails.length, depth)
      expanded = true
      done = at
    }
    const head = text.slice(from, done) + fixed
    return tails.map((tail) => head + tail)
  }

  const words = between(0, text.length, limit, 0)
  return expanded ? words : undefined
}
