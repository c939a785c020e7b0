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

const isSame = (left: Value, right: Value): boolean => {
  if (left.length !== right.length) return false
  if (left !== right) for (let at = 0; at < left.length; at++) if (left[at] !== right[at]) return false
  return true
}

const holds = (values: Values, value: Value): boolean => {
  for (const other of values) if (isSame(other, value)) return true
  return false
}

/** Gives `left` itself when `right` adds nothing. */
export const union = (left: Values, right: Values): Values => {
  if (left === right) return left
  let grown: Array<Value> | undefined
  for (const value of right) {
    const all = grown ?? left
    const added = all.length < mostValues ? value : [blur(value)]
    if (holds(all, added)) continue
    grown ??= left.slice()
    grown.push(added)
  }
  return grown ?? left
}

const noChanges: Changes = new Map()

/** One shell's variables. A journal of changes lets a branch be undone in the time that it took. */
export class Variables {
  private readonly own = new Map<string, Values>()
  private readonly journal: Array<{ readonly name: string; readonly before: Values | undefined }> = []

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
    this.journal.push({ name, before: this.own.get(name) })
    this.store(name, values)
  }

  private store(name: string, values: Values | undefined): void {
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
    return new Set(this.journal.slice(point).map(({ name }) => name))
  }

  /** Goes back to an earlier point. */
  rewind(point: number): void {
    while (this.journal.length > point) {
      const change = this.journal.pop()
      if (change !== undefined) this.store(change.name, change.before)
    }
  }

  /** The same, and gives the values that were left behind. */
  undo(point: number): Changes {
    if (this.now === point) return noChanges
    const changes = new Map<string, Values>()
    for (let at = this.now - 1; at >= point; at--) {
      const name = this.journal[at]?.name ?? ""
      if (!changes.has(name)) changes.set(name, this.get(name))
    }
    this.rewind(point)
    return changes
  }

  /** One of these branches was taken. */
  join(branches: ReadonlyArray<Changes>): void {
    if (branches.every((branch) => branch === noChanges)) return
    const joined = new Map<string, { values: Values; count: number }>()
    for (const branch of branches) {
      branch.forEach((values, name) => {
        const earlier = joined.get(name)
        joined.set(name, { values: union(earlier?.values ?? values, values), count: (earlier?.count ?? 0) + 1 })
      })
    }
    joined.forEach(({ values, count }, name) => {
      this.set(name, count === branches.length ? values : union(values, this.get(name)))
    })
  }

  /** What came after `point` may have stopped anywhere. Gives the names that now have more values than they had then. */
  mayStopSince(point: number): Array<string> {
    if (this.now === point) return []
    const history = new Map<string, Values>()
    for (const { name, before } of this.journal.slice(point)) {
      const earlier = history.get(name)
      const values = before ?? this.inherited(name) ?? unset
      history.set(name, union(earlier ?? values, values))
    }
    const grown: Array<string> = []
    this.undo(point).forEach((last, name) => {
      const all = union(history.get(name) ?? last, last)
      if (all.length > this.get(name).length) grown.push(name)
      this.set(name, all)
    })
    return grown
  }
}
