/** Whether so many edits turn one into the other. Swapping two neighbours is one edit. */
const isWithin = (edits: number, left: string, right: string): boolean => {
  if (edits === 0 || Math.abs(left.length - right.length) > edits) return left === right
  let at = 0
  while (at < left.length && left[at] === right[at]) at++
  const after = (inLeft: number, inRight: number): boolean =>
    isWithin(edits - 1, left.slice(at + inLeft), right.slice(at + inRight))
  const isSwap = left[at] === right[at + 1] && left[at + 1] === right[at]
  return after(1, 1) || after(1, 0) || after(0, 1) || (isSwap && after(2, 2))
}

/** The candidate that `word` is most likely a slip for. Short words get one edit, longer ones two. */
export const closest = (word: string, candidates: Iterable<string>): string | undefined => {
  const wanted = word.toLowerCase()
  let best: string | undefined
  let edits = word.length < 6 ? 1 : 2
  for (const candidate of candidates) {
    const lower = candidate.toLowerCase()
    for (; edits >= 0 && isWithin(edits, wanted, lower); edits--) best = candidate
  }
  return best
}

export const didYouMean = (suggestion: string | undefined): string =>
  suggestion === undefined ? "" : ` Did you mean '${suggestion}'?`
