import { blur, marks } from "../../text/marks.js"

/** A variable's elements. A scalar has one, and a variable that is unset has none. */
export type Value = ReadonlyArray<string>

/** Every value that a variable may have at one point of a script. */
export type Values = ReadonlyArray<Value>

export type Changes = ReadonlyMap<string, Values>

export const unset: Values = [[]]
export const anything: Values = [[marks.anyText]]
export const scalar = (text: string): Values => [[text]]

/** The rest of a shell's state is kept under names that no variable can have, so that it branches and joins alike. */
export const keys = {
  cwd: " cwd",
  directories: " directories",
  stdin: " stdin",
  /** Set once a secret file has been sourced, so that any variable may hold a secret. */
  sourcedSecrets: " secrets",
  parameters: "@",
  exported: (name: string): string => ` exported ${name}`,
  /** Set when a variable is read-only, so that an assignment may fail. */
  fixed: (name: string): string => ` fixed ${name}`,
  /** Set when a variable's value may not be the one that was assigned, as after `declare -l`. */
  special: (name: string): string => ` special ${name}`,
  function: (name: string): string => ` function ${name}`,
  alias: (name: string): string => ` alias ${name}`
} as const

const mostValues = 16

const same = (left: Value, right: Value): boolean =>
  left === right || (left.length === right.length && left.every((element, at) => element === right[at]))

/** Gives `left` itself when `right` adds nothing. */
export const union = (left: Values, right: Values): Values => {
  if (left === right) return left
  let all = left
  for (const value of right) {
    const added = all.length < mostValues ? value : [blur(value)]
    if (!all.some((other) => same(other, added))) all = [...all, added]
  }
  return all
}

/** One shell's variables. A journal of changes lets a branch be undone in the time that it took. */
export class Variables {
  private readonly own = new Map<string, Values>()
  private readonly journal: Array<readonly [string, Values | undefined]> = []

  /** `inherited` has no answer for a variable that the shell did not start with. */
  constructor(private readonly inherited: (name: string) => Values | undefined) {}

  find(name: string): Values | undefined {
    return this.own.get(name) ?? this.inherited(name)
  }

  get(name: string): Values {
    return this.find(name) ?? unset
  }

  /** Whether the name may have a value. */
  has(name: string): boolean {
    return this.find(name)?.some((value) => value.length > 0) === true
  }

  /** With no values, the name is as the shell started with it. */
  set(name: string, values: Values | undefined): void {
    this.journal.push([name, this.own.get(name)])
    if (values === undefined) this.own.delete(name)
    else this.own.set(name, values)
  }

  /** The names that this shell has set itself. */
  get ownNames(): Array<string> {
    return [...this.own.keys()]
  }

  get now(): number {
    return this.journal.length
  }

  namesSince(point: number): Set<string> {
    return new Set(this.journal.slice(point).map(([name]) => name))
  }

  /** Goes back to an earlier point, and gives the values that were left behind. */
  undo(point: number): Changes {
    const changes = new Map<string, Values>()
    for (const [name, before] of this.journal.splice(point).reverse()) {
      if (!changes.has(name)) changes.set(name, this.get(name))
      if (before === undefined) this.own.delete(name)
      else this.own.set(name, before)
    }
    return changes
  }

  /** One of these branches was taken. */
  join(branches: ReadonlyArray<Changes>): void {
    const joined = new Map<string, { values: Values; count: number }>()
    for (const branch of branches) {
      for (const [name, values] of branch) {
        const earlier = joined.get(name)
        joined.set(name, { values: union(earlier?.values ?? values, values), count: (earlier?.count ?? 0) + 1 })
      }
    }
    for (const [name, { values, count }] of joined)
      this.set(name, count === branches.length ? values : union(values, this.get(name)))
  }

  /** What came after `point` may have stopped anywhere. Gives the names that now have more values than they had then. */
  mayStopSince(point: number): Array<string> {
    const history = new Map<string, Values>()
    for (const [name, before] of this.journal.slice(point)) {
      const earlier = history.get(name)
      const values = before ?? this.inherited(name) ?? unset
      history.set(name, union(earlier ?? values, values))
    }
    const grown: Array<string> = []
    for (const [name, last] of this.undo(point)) {
      const all = union(history.get(name) ?? last, last)
      if (all.length > this.get(name).length) grown.push(name)
      this.set(name, all)
    }
    return grown
  }
}
