/** What a sequence can turn out as, when each of its parts may turn out in several ways. */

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
const combinations = <A>(
  lists: ReadonlyArray<ReadonlyArray<A>>,
  unknown: (choices: ReadonlyArray<A>) => A
): Array<Array<A>> => {
  let count = 1
  let longest = 1
  for (const { length } of lists) {
    count = Math.min(count * length, mostCombinations + 1)
    longest = Math.max(longest, length)
  }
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

type Ways<A> = ReadonlyArray<ReadonlyArray<A>>

/** The parts of a word, or the words of a command. Most have one way, and those are joined as they come. */
export class Choices<A> {
  private open: Array<Ways<A>> | undefined
  private settled: Array<A> = []

  addOne(item: A): void {
    this.settled.push(item)
  }

  add(ways: Ways<A>): void {
    if (ways.length === 1) {
      for (const item of ways[0] ?? []) this.settled.push(item)
      return
    }
    this.open ??= []
    if (this.settled.length > 0) {
      this.open.push([this.settled])
      this.settled = []
    }
    this.open.push(ways)
  }

  /** `unknown` stands for a part's ways, when the combinations are too many. */
  all(unknown: (ways: Ways<A>) => ReadonlyArray<A>): Array<Array<A>> {
    return this.open === undefined ? [this.settled] : combinations([...this.open, [this.settled]], unknown).map(chained)
  }
}
