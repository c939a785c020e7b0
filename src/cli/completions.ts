/** The commands as `@effect/cli` has them, which writes the shells' completions from them. */
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { CliCommand, Flag, Operand } from "./core/CliCommand.js"
import { globalFlags } from "./core/CliCommand.js"
import { UsageError } from "./core/UsageError.js"

type Parser = Command.Command<string, never, never, Readonly<Record<string, unknown>>>

const toOptions = ({ name, alias, placeholder, help, repeats }: Flag): Options.Options<unknown> => {
  const dressed = <A>(bare: Options.Options<A>): Options.Options<A> =>
    Options.withDescription(alias === undefined ? bare : Options.withAlias(bare, alias), help)
  if (repeats) return Options.repeated(dressed(Options.text(name)))
  return placeholder === undefined
    ? dressed(Options.boolean(name))
    : dressed(Options.text(name)).pipe(Options.optional, Options.map(Option.getOrUndefined))
}

const toArgs = ({ name, arity }: Operand): Args.Args<unknown> => {
  if (arity === "optional") return Args.text({ name }).pipe(Args.optional, Args.map(Option.getOrUndefined))
  return arity === "rest" ? Args.repeated(Args.text({ name })) : Args.text({ name })
}

const toParser = ({ name, summary, parameters }: CliCommand, extra: CliCommand["parameters"] = {}): Parser => {
  const config = Object.fromEntries(
    Object.entries({ ...extra, ...parameters }).map(([key, each]) => [
      key,
      each.kind === "flag" ? toOptions(each) : toArgs(each)
    ])
  )
  return Command.withDescription(Command.make(name, config), summary)
}

const toTree = (command: CliCommand): Parser => {
  const parser = toParser(command, { profile: globalFlags.profile, set: globalFlags.set })
  const children = (command.subcommands ?? []).map(toTree)
  return Arr.isNonEmptyArray(children) ? (Command.withSubcommands(parser, children) as unknown as Parser) : parser
}

const generators = new Map([
  ["bash", Command.getBashCompletions],
  ["zsh", Command.getZshCompletions],
  ["fish", Command.getFishCompletions]
])

/** `@effect/cli` adds flags of its own, which this command line does not take. */
const withoutBuiltIns = (lines: ReadonlyArray<string>): Array<string> =>
  lines
    .map((line) => (line.includes("opts=") ? line.replace(/--(completions|log-level|wizard) /g, "") : line))
    .filter((line) => !/(--|-l )(completions|log-level|wizard)\b/.test(line))

export const completionsFor = (root: CliCommand, shell: string): Effect.Effect<string, UsageError> => {
  const generate = generators.get(shell)
  if (generate === undefined) return new UsageError({ message: "SHELL must be bash, zsh or fish." })
  return Effect.map(generate(toTree(root), "hermes"), (lines) => withoutBuiltIns(lines).join("\n"))
}
