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
  let [open, heredocs] = [0, 0]
  for (const [token] of text.length < 1024 ? [] : text.matchAll(/[$<>]\(|\)|<<(?=-?\s?['"\\]?\w)|\n/g)) {
    if (token === "\n") heredocs = 0
    else if (token === "<<") heredocs++
    else open = token === ")" ? Math.max(open - 1, 0) : open + 1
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
  return Array.from({ length: count }, (_, serial) => {
    let rest = serial
    return lists.map((list) => {
      const choice = list[rest % list.length] as A
      rest = Math.floor(rest / list.length)
      return choice
    })
  })
}
