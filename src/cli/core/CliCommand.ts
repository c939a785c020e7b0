/** A command, declared once. Its parser, its completions, its `--help` and its reference entry all derive from this. */
import type * as Effect from "effect/Effect"
import type { Override } from "../../domain/config/ConfigLayer.js"
import type { Hermes } from "../../layers/Node.js"
import type { Editor } from "../../services/config/Editor.js"
import type { Stdio } from "../../services/Stdio.js"

export interface Flag<A = unknown> {
  readonly kind: "flag"
  readonly name: string
  readonly alias?: string | undefined
  /** What stands for its value in the help. Absent means that it takes none. */
  readonly placeholder?: string
  readonly help: string
  /** Its value may be the empty text. */
  readonly mayBeEmpty?: boolean
  /** Each use counts, not only the last. */
  readonly repeats?: boolean
  /** Only for its type. */
  readonly parsed?: A
}

export interface Operand<A = unknown> {
  readonly kind: "operand"
  readonly name: string
  /** `rest` takes every word from here on. `text` may start with a dash. */
  readonly arity: "word" | "text" | "optional" | "rest"
  readonly mayBeEmpty?: boolean
  /** For `rest`: a flag among its words is still a flag. */
  readonly mixesWithFlags?: boolean
  /** What follows a `--` is never this one, which is then empty. */
  readonly endsAtDashes?: boolean
  /** Only for its type. */
  readonly parsed?: A
}

export const toggle = (name: string, help: string, alias?: string): Flag<boolean> => ({
  kind: "flag",
  name,
  alias,
  help
})

export const valued = (name: string, placeholder: string, help: string, alias?: string): Flag<string | undefined> => ({
  kind: "flag",
  name,
  alias,
  placeholder,
  help
})

export const repeated = (name: string, placeholder: string, help: string): Flag<Array<string>> => ({
  kind: "flag",
  name,
  placeholder,
  help,
  repeats: true
})

export const operand = (name: string, arity: "word" | "text" = "word"): Operand<string> => ({
  kind: "operand",
  name,
  arity
})

export const optionalOperand = (name: string): Operand<string | undefined> => ({
  kind: "operand",
  name,
  arity: "optional"
})

export const restOperand = (name: string): Operand<Array<string>> => ({ kind: "operand", name, arity: "rest" })

export const optionalRest = (name: string): Operand<Array<string>> => ({ ...restOperand(name), mayBeEmpty: true })

export const json: Flag<boolean> = toggle("json", "Print only JSON on stdout.")

/** Every command takes these, before or after its name. */
export const globalFlags = {
  profile: valued("profile", "NAME", "Use this profile.", "p"),
  set: valued("set", "KEY=VALUE", "Overlay a setting for this run. config.yaml and pins still win. May be repeated."),
  help: toggle("help", "Show help.", "h"),
  version: toggle("version", "Show the version.", "V")
}

export type CliServices = Hermes | Stdio | Editor

/** A failure that is the user's to fix. Its message is all that they see. */
export interface Explained {
  readonly _tag: string
  readonly message: string
}

type Parameters = Readonly<Record<string, Flag | Operand>>

type Parsed<P extends Parameters> = {
  readonly [K in keyof P]: P[K] extends Flag<infer A> ? A : P[K] extends Operand<infer A> ? A : never
}

interface Declaration<Input> {
  readonly name: string
  /** Other names that it answers to. */
  readonly aliases?: ReadonlyArray<string>
  readonly summary: string
  readonly details?: string
  readonly examples: ReadonlyArray<string>
  readonly subcommands?: ReadonlyArray<CliCommand>
  /** For Hermes Agent's subcommands and flags that it lacks: what to do in their place. */
  readonly instead?: Readonly<Record<string, string>>
  /** Its result lists the warnings, so they do not also go to stderr. */
  readonly reportsWarnings?: boolean
  /** See `Launch.startsOften`. */
  readonly startsOften?: boolean
  /** See `Host.isService`. */
  readonly isService?: boolean
  /** The same, for a command that only sometimes looks at things as a service does. */
  actsAsService?(input: Input): boolean
  /** Where it counts as launched, if not in the working directory. */
  directory?(input: Input): string | undefined
  /** Flags that are settings, and so go to the resolver. */
  overrides?(input: Input): ReadonlyArray<Override>
  /** The result is the exit status. */
  run(input: Input): Effect.Effect<number, Explained, CliServices>
}

export interface CliCommand extends Declaration<unknown> {
  readonly parameters: Parameters
  readonly flags: ReadonlyArray<Flag>
  readonly operands: ReadonlyArray<Operand>
}

export const defineCommand = <const P extends Parameters>(
  parameters: P,
  declaration: Declaration<Parsed<P>>
): CliCommand => ({
  ...declaration,
  parameters,
  flags: Object.values(parameters).filter((parameter) => parameter.kind === "flag"),
  operands: Object.values(parameters).filter((parameter) => parameter.kind === "operand")
})
