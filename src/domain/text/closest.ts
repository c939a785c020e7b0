/** Whether so many edits turn the rest of one into the rest of the other. Swapping two neighbours is one edit. */
const isWithin = (edits: number, left: string, right: string, inLeft = 0, inRight = 0): boolean => {
  if (Math.abs(left.length - inLeft - (right.length - inRight)) > edits) return false
  let l = inLeft
  let r = inRight
  while (l < left.length && left[l] === right[r]) {
    l++
    r++
  }
  if (l >= left.length || r >= right.length) return true
  if (edits === 0) return false
  return (
    isWithin(edits - 1, left, right, l + 1, r + 1) ||
    isWithin(edits - 1, left, right, l + 1, r) ||
    isWithin(edits - 1, left, right, l, r + 1) ||
    (left[l] === right[r + 1] && left[l + 1] === right[r] && isWithin(edits - 1, left, right, l + 2, r + 2))
  )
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
