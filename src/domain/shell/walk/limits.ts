/** Bounds that keep the analysis quick on any text. */

export const maxDepth = 64
export const maxBraceWords = 10_000

/** Every call is kept until the verdict. Real scripts come to 170,000 a MiB, with their loops and functions. */
export const maxCalls = 300_000

/**
 * Loops and functions are walked more than once, so the allowance is a multiple of the text. Real scripts take about
 * 1.2 million units a MiB, which the ceiling leaves room for.
 */
export const workFor = (text: string): number => Math.min(100_000 + 3 * text.length, 2_000_000)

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
