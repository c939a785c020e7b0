/** The most that a batch may weigh, and what one item adds to that. */
export type BatchLimit<A> = readonly [most: number, weigh: (item: A) => number]

/** Cuts a list into runs that keep within each limit. An item that passes one by itself is a run of its own. */
export const batchesOf = <A>(items: ReadonlyArray<A>, ...limits: ReadonlyArray<BatchLimit<A>>): Array<Array<A>> => {
  const batches: Array<Array<A>> = []
  let totals: ReadonlyArray<number> = []
  for (const item of items) {
    const weights = limits.map(([, weigh]) => weigh(item))
    totals = weights.map((weight, at) => weight + (totals[at] ?? 0))
    const last = batches.at(-1)
    if (last !== undefined && limits.every(([most], at) => (totals[at] ?? 0) <= most)) last.push(item)
    else {
      batches.push([item])
      totals = weights
    }
  }
  return batches
}

/** The characters of paths in one command. Quoted, they stay below its limit, and below that for a program's arguments. */
export const pathRoom: number = 64 * 1024
