/** Sorts a program's arguments into flags and operands, as getopt does. */

export interface Syntax {
  /** Flags that take a value, separated by spaces. */
  readonly valued?: string
  /** Short flags whose value, if they have one, is the rest of their word. */
  readonly attached?: string
  /** Flags end at the operand of this index, or at the first for which this holds of those before it. */
  readonly stop?: number | ((operands: ReadonlyArray<string>) => boolean)
  /** A long flag may be cut short, as in GNU tools. */
  readonly abbreviated?: boolean
  /** One dash starts a long flag, as in Go programs. */
  readonly singleDash?: boolean
}

/** Its name, its value, and the indexes of its first and last word. */
export type Flag = readonly [name: string, value: string | undefined, from: number, to: number]

export interface Options {
  readonly flags: ReadonlyArray<Flag>
  readonly operands: ReadonlyArray<string>
  /** Each operand's index among the arguments. */
  readonly places: ReadonlyArray<number>
}

const wordsIn = (list: string): ReadonlyArray<string> => list.match(/\S+/g) ?? []

const lists = new Map<string, ReadonlyArray<string>>()

/** The words of one of our own tables. */
export const names = (list: string): ReadonlyArray<string> => {
  let words = lists.get(list)
  if (words === undefined) {
    words = wordsIn(list)
    lists.set(list, words)
  }
  return words
}

/** A test for the words of one of our own tables. Like `byName`, it reads them on first use, which keeps a start short. */
export const isOneOf = (list: string): ((name: string) => boolean) => {
  let set: ReadonlySet<string> | undefined
  return (name) => {
    set ??= new Set(wordsIn(list))
    return set.has(name)
  }
}

/** Looks up a single name in a table whose keys are lists of names. */
export const byName = <A>(table: Readonly<Record<string, A>>): ((name: string) => A | undefined) => {
  let map: Map<string, A> | undefined
  return (name) => {
    if (map === undefined) {
      map = new Map()
      for (const list in table) for (const each of wordsIn(list)) map.set(each, table[list] as A)
    }
    return map.get(name)
  }
}

const noFlags: ReadonlyArray<Flag> = []

const noOptions: Options = { flags: noFlags, operands: [], places: [] }

const mayBeFlag = (arg: string): boolean => arg.length > 1 && arg[0] === "-"

export const parseOptions = (args: ReadonlyArray<string>, syntax: Syntax = {}): Options => {
  if (args.length === 0) return noOptions
  if (!args.some(mayBeFlag)) return { flags: noFlags, operands: args, places: args.map((_, at) => at) }
  const { stop, abbreviated, singleDash } = syntax
  const valued = names(syntax.valued ?? "")
  const flags: Array<Flag> = []
  const operands: Array<string> = []
  const places: Array<number> = []
  let ended = false
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? ""
    if (ended || !mayBeFlag(arg)) {
      ended ||= typeof stop === "function" ? stop(operands) : operands.length === stop
      operands.push(arg)
      places.push(at)
    } else if (arg === "--") ended = true
    else if (arg.startsWith("--") || singleDash) {
      const cut = arg.indexOf("=")
      const given = arg.slice(singleDash && arg.startsWith("--") ? 1 : 0, cut < 0 ? undefined : cut)
      const name =
        valued.includes(given) || !abbreviated ? given : (valued.find((one) => one.startsWith(given)) ?? given)
      if (cut >= 0) flags.push([name, arg.slice(cut + 1), at, at])
      else flags.push(valued.includes(name) ? [name, args[at + 1] ?? "", at, ++at] : [name, undefined, at, at])
    } else {
      for (let letter = 1; letter < arg.length; letter++) {
        const name = `-${arg[letter]}`
        const takesRest = valued.includes(name) || names(syntax.attached ?? "").includes(name)
        if (!takesRest) flags.push([name, undefined, at, at])
        else if (letter + 1 < arg.length || !valued.includes(name)) flags.push([name, arg.slice(letter + 1), at, at])
        else flags.push([name, args[at + 1] ?? "", at, ++at])
        if (takesRest) break
      }
    }
  }
  // A list that was pushed to has room to spare, and every call is kept.
  return { flags: flags.slice(), operands: operands.slice(), places: places.slice() }
}

export const has = ({ flags }: Options, list: string): boolean => {
  if (flags.length === 0) return false
  const wanted = names(list)
  return flags.some(({ 0: name, 1: value }) => wanted.includes(name) && value !== "false")
}

/** Also true for a long flag that is cut short. Use it for flags that add risk, never for those that remove it. */
export const mayHave = (options: Options, list: string): boolean =>
  has(options, list) ||
  options.flags.some(
    ({ 0: name, 1: value }) =>
      name.length > 2 && value !== "false" && names(list).some((wanted) => wanted.startsWith(name))
  )

export const valuesOf = ({ flags }: Options, list: string): Array<string> => {
  const values: Array<string> = []
  for (const { 0: name, 1: value } of flags) if (value !== undefined && names(list).includes(name)) values.push(value)
  return values
}

export const lastValue = (options: Options, list: string): string | undefined => valuesOf(options, list).at(-1)
