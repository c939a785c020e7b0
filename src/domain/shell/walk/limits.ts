/** Bounds that keep the analysis quick on any text. */

export const maxDepth = 64
export const maxBraceWords = 10_000

/** Loops and functions are walked more than once, so the allowance is a multiple of the text. */
export const workFor = (text: string): number => 100_000 + 3 * text.length

/** Ends a walk whose command is blocked already. */
export class Blocked {}

/** Ends a walk that has passed a limit. */
export class TooComplex {}

/** The parser is slow on hundreds of open substitutions or pending heredocs. No data holds that many either. */
export const wouldStallParser = (text: string): boolean => {
  if (text.length < 1024 || !/[$<>]\(|<</.test(text)) return false
  let [open, heredocs] = [0, 0]
  const token = /[$<>]\(|\)|<<(?=-?\s?['"\\]?\w)|\n/g
  while (token.test(text)) {
    const last = text[token.lastIndex - 1]
    if (last === "\n") heredocs = 0
    else if (last === "<") heredocs++
    else open = last === ")" ? Math.max(open - 1, 0) : open + 1
    if (open > 512 || heredocs > 4096) return true
  }
  return false
}

const mostCombinations = 64

/** `flat`, which is several times slower. */
export const chained = <A>(lists: ReadonlyArray<ReadonlyArray<A>>): Array<A> => {
  const all: Array<A> = []
  for (const list of lists) for (const item of list) all.push(item)
  return all
}

/**
 * Every way to pick one from each list. When those are too many, each choice still turns up once, and a last
 * combination stands for the rest with `unknown` in place of every open choice.
 */
export const combinations = <A>(
  lists: ReadonlyArray<ReadonlyArray<A>>,
  unknown: (choices: ReadonlyArray<A>) => A
): Array<Array<A>> => {
  let count = 1
  let longest = 1
  for (const { length } of lists) {
    count = Math.min(count * length, mostCombinations + 1)
    longest = Math.max(longest, length)
  }
  if (count === 1) return [lists.map((list) => list[0] as A)]
  if (count > mostCombinations) {
    const diagonal = Array.from({ length: longest }, (_, at) => lists.map((list) => list[at % list.length] as A))
    return [...diagonal, lists.map((list) => (list.length > 1 ? unknown(list) : (list[0] as A)))]
  }
  const all: Array<Array<A>> = []
  for (let serial = 0; serial < count; serial++) {
    let rest = serial
    all.push(
      lists.map((list) => {
        const choice = list[rest % list.length] as A
        rest = Math.floor(rest / list.length)
        return choice
      })
    )
  }
  return all
}
