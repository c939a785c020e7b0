export interface Row {
  readonly name: string
  readonly measured: string
  readonly baseline: string
  readonly result: string
  /** Absent for a figure that is only reported. */
  readonly target?: { readonly text: string; readonly met: boolean }
}

export const median = (values: ReadonlyArray<number>): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

const mostBlocks = 10

/** The median milliseconds of each contender. They take turns in blocks, so a busy spell hits all of them alike. */
export const race = async <Name extends string>(
  runs: number,
  contenders: Readonly<Record<Name, () => Promise<unknown>>>
): Promise<Record<Name, number>> => {
  const entries = Object.entries<() => Promise<unknown>>(contenders).map(([name, run]) => ({
    name,
    run,
    times: [] as Array<number>
  }))
  const blocks = Math.min(runs, mostBlocks)
  for (let block = -1; block < blocks; block++) {
    for (const { run, times } of entries) {
      for (let turn = 0; turn < runs / blocks; turn++) {
        const start = performance.now()
        await run()
        // The first block warms up.
        if (block >= 0) times.push(performance.now() - start)
      }
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)])) as Record<Name, number>
}

export const millis = (value: number): string => `${value.toFixed(value < 20 ? 1 : 0)} ms`

interface Comparison {
  readonly name: string
  readonly ours: number
  readonly baseline: readonly [name: string, millis: number]
  readonly target?: number | undefined
}

/** Our time as a multiple of the baseline's. */
export const atMost = ({ name, ours, baseline: [what, theirs], target }: Comparison): Row => ({
  name,
  measured: millis(ours),
  baseline: `${what}: ${millis(theirs)}`,
  result: `${(ours / theirs).toFixed(2)}×`,
  ...(target === undefined ? {} : { target: { text: `at most ${target}×`, met: ours / theirs <= target } })
})

/** The baseline's time as a multiple of ours. */
export const fasterBy = (comparison: Comparison): Row => {
  const { ours, baseline, target } = comparison
  const ratio = baseline[1] / ours
  return {
    ...atMost({ ...comparison, target: undefined }),
    result: `${ratio.toFixed(1)}× faster`,
    ...(target === undefined ? {} : { target: { text: `at least ${target}×`, met: ratio >= target } })
  }
}
