/** What the parts of the walk share. They call one another through `Walk`, since shell syntax nests every way. */
import type { Function as FunctionNode, ParsedScript, SyntaxNode } from "unbash"
import type { Texts } from "../../text/marks.js"
import type { ShellLanguage } from "../commands/code/languages.js"
import type { Hazard, Observer, RunContext, ShellContext, Span, Word } from "../Fact.js"
import type { Files } from "./Files.js"
import type { Values, Variables } from "./Variables.js"

/** Text that is being walked, and where its parts are in the command line. */
export interface Source {
  readonly text: string
  locate(node: { readonly pos: number; readonly end: number }): Span
}

export interface Definition {
  readonly node: FunctionNode
  readonly context: Context
  called: boolean
}

/** One shell process, with its subshells. */
export interface Shell {
  readonly variables: Variables
  /** Whether a variable that has not been seen is known to be unset. Reading a file from disk ends that. */
  complete: boolean
  /** Whether variables may have changed in a way that was not followed, as through a name reference. */
  lostTrack: boolean
  exportsAll: boolean
  keepsLastStage: boolean
  /** Whether it may be a plain `sh`, in which what only bash has fails. */
  mayBePlain: boolean
  /** Whether a `return`, `break`, `continue` or `exit` has been passed. */
  jumped: boolean
  readonly traps: Array<{ readonly action: Word; readonly context: Context }>
}

/** A function that is running. */
export interface Frame {
  readonly definition: Definition
  readonly caller: Frame | undefined
  readonly context: Context
  /** The variables' journal at its start. */
  readonly point: number
  /** The values that `local` hid. */
  readonly hidden: Map<string, Values>
  /** How often it has started itself as another process. */
  forks: number
  /** Whether a `return` or an `exit` has been passed. */
  mayHaveLeft: boolean
}

export interface Context extends RunContext {
  readonly walk: Walk
  readonly source: Source
  /** What it means when the source does not parse. */
  readonly unparsed: Hazard | undefined
  readonly shell: Shell
  readonly stdin: Texts
  /** Whether a pipe, a file or a substitution takes the standard output. What only reaches the screen is not worked out. */
  readonly isTaken: boolean
  /** Where the standard input comes from. */
  readonly input: Span | undefined
  /** Collects the commands of one stage of a pipeline, as they would run. */
  readonly stage: Array<string> | undefined
  readonly frame: Frame | undefined
  readonly depth: number
  /** How many pipelines and background jobs, and how many conditions, lie around this point. */
  readonly forks: number
  readonly conditions: number
}

/** What the listings of the environment held. They outlast the subshell that made them, and an `unset`. */
export interface Listing {
  isMade: boolean
  /** A program has since searched or changed it. */
  isFiltered: boolean
  /** A secret file had been sourced, so not every secret is known. */
  hasUnknown: boolean
  /** By `name=value`. */
  readonly secrets: Map<string, { readonly name: string; readonly value: string }>
}

export interface Walk {
  /** The whole command line. */
  readonly line: string
  readonly surroundings: ShellContext
  readonly observer: Observer
  readonly files: Files
  readonly definitions: { readonly all: Array<Definition>; readonly serials: Map<FunctionNode, number> }
  /** How many calls have been reported, towards `maxCalls`. */
  calls: number
  hasAliases: boolean
  /** Whether any variable has been made read-only or special. Until then, no lookup asks. */
  hasAttributes: boolean
  readonly listing: Listing
  /** How many more words braces may give. A word that is walked again is not counted again. */
  readonly braces: { left: number; readonly allowed: Map<SyntaxNode, number> }
  /** Counts work, and ends the walk when there has been too much. */
  spend(units: number): void
  spent(): number
  /** Each gives what the code prints. */
  node(node: SyntaxNode, context: Context): Texts
  parsed(script: ParsedScript, context: Context): Texts
  script(code: Word, context: Context, language?: ShellLanguage): Texts
  /** Runs an argv. Functions and builtins count only `inShell`. */
  run(words: ReadonlyArray<Word>, context: Context, inShell: boolean | "builtins"): Texts
}

export type Draft = { -readonly [Key in keyof Context]: Context[Key] }

/** A context to change before it is used. Spelt out, since spreading an object is several times slower. */
export const copyOf = (context: Context): Draft => ({
  walk: context.walk,
  source: context.source,
  unparsed: context.unparsed,
  shell: context.shell,
  stdin: context.stdin,
  isTaken: context.isTaken,
  input: context.input,
  stage: context.stage,
  frame: context.frame,
  depth: context.depth,
  forks: context.forks,
  conditions: context.conditions,
  elevated: context.elevated,
  remote: context.remote,
  displaced: context.displaced,
  feeder: context.feeder,
  wrapper: context.wrapper
})

export const amend = (context: Context, changes: Partial<Context>): Context => Object.assign(copyOf(context), changes)

export const deeper = (context: Context, changes?: Partial<Context>): Draft => {
  const inner = copyOf(context)
  inner.depth++
  return changes === undefined ? inner : Object.assign(inner, changes)
}

/** Walks the traps that have been set since the one of this index. */
export const fireTraps = (context: Context, from = 0): void => {
  const { traps } = context.shell
  const due = traps.splice(from)
  for (const { action, context: setIn } of due)
    apart(context, () => context.walk.script(action, deeper(setIn, { wrapper: undefined, depth: context.depth + 1 })))
  traps.push(...due)
}

/** Runs `body`, and then the traps that it set, as a shell does when it ends. */
export const toItsEnd = <A>(context: Context, body: () => A): A => {
  const { traps } = context.shell
  const earlier = traps.length
  const result = body()
  if (traps.length > earlier) fireTraps(context, earlier)
  if (traps.length !== earlier) traps.length = earlier
  return result
}

/** Runs `body` as a subshell does: none of its changes last. */
export const apart = <A>(context: Context, body: () => A): A => {
  const { shell } = context
  const { variables, jumped } = shell
  const point = variables.now
  const result = toItsEnd(context, body)
  variables.rewind(point)
  shell.jumped = jumped
  return result
}

/** Runs each body from the same state. One of them is what really happens, and what follows is not for one that `leaves`. */
export const oneOf = <A>(
  { shell, walk }: Context,
  cases: ReadonlyArray<A>,
  body: (one: A) => Texts,
  leaves?: (one: A) => boolean
): Array<string> => {
  const { variables } = shell
  const printed: Array<string> = []
  const branches = cases.map((one) => {
    const point = variables.now
    const { jumped } = shell
    shell.jumped = false
    for (const text of body(one)) printed.push(text)
    walk.spend(variables.now - point)
    if (shell.jumped) variables.mayStopSince(point)
    shell.jumped ||= jumped
    return variables.undo(point)
  })
  const left = leaves === undefined ? undefined : cases.map(leaves)
  if (left === undefined || !left.includes(true)) {
    variables.join(branches)
    return printed
  }
  const staying = branches.filter((_, at) => !left[at])
  // What a `return` leaves behind goes into the journal all the same, for the function's caller.
  for (const branch of branches.filter((_, at) => left[at])) {
    for (const [name, values] of branch) {
      const before = variables.find(name)
      variables.set(name, values)
      variables.set(name, before)
    }
  }
  variables.join(staying)
  return printed
}

/** Source for text that was made from a word. Where it stands in the word unchanged, its parts can be pointed at. */
export const sourceOf = (text: string, { start, end }: Span, line: string): Source => {
  const offset = end - start >= text.length ? line.slice(start, end).indexOf(text) : -1
  const base = start + offset
  return { text, locate: (node) => (offset < 0 ? { start, end } : { start: base + node.pos, end: base + node.end }) }
}
