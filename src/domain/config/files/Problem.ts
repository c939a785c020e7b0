/** Something wrong with a setting or a file, and where. It never quotes a value: values may be secrets. */
export interface Problem {
  /** A file, or the variable or flag that carried the value. */
  readonly file: string
  readonly line?: number | undefined
  /** The cause, then the fix. */
  readonly message: string
}

export const describePlace = ({ file, line }: Pick<Problem, "file" | "line">): string =>
  line === undefined ? file : `${file}:${line}`

export const describeProblem = (problem: Problem): string => `${describePlace(problem)}: ${problem.message}`

export const maxFileBytes: number = 4 * 1024 * 1024

/** Returns a function from an offset in `text` to its 1-based line. */
export const lineFinder = (text: string): ((offset: number) => number) => {
  const starts = [0]
  for (const ending of text.matchAll(/\r\n|\n|\r/g)) starts.push(ending.index + ending[0].length)
  return (offset) => {
    let low = 0
    let high = starts.length
    while (high - low > 1) {
      const middle = (low + high) >>> 1
      if ((starts[middle] ?? 0) <= offset) low = middle
      else high = middle
    }
    return low + 1
  }
}
