/**
 * The one reader of the command line: it finds the command, and sorts the words into flags and operands. `@effect/cli`
 * would look for flags and subcommands after `--` too, take a misspelt flag for an operand, and add a third to a start.
 */
import * as Either from "effect/Either"
import type { Override } from "../domain/config/ConfigLayer.js"
import { keyFor } from "../domain/config/explain.js"
import { closest, didYouMean } from "../domain/text/closest.js"
import type { CliCommand, Flag } from "./core/CliCommand.js"
import { globalFlags } from "./core/CliCommand.js"
import { UsageError } from "./core/UsageError.js"

export interface ParsedCommand {
  readonly command: CliCommand
  /** The command's name, after those of its parents. */
  readonly path: ReadonlyArray<string>
  /** The command's own flags, each with its value if it takes one. */
  readonly flags: ReadonlyMap<Flag, ReadonlyArray<string>>
  readonly operands: ReadonlyArray<string>
  readonly profile: string | undefined
  readonly overlay: ReadonlyArray<Override>
  readonly wants: "run" | "help" | "version"
}

const globals: ReadonlyArray<Flag> = Object.values(globalFlags)

const isFlagLike = (word: string): boolean => /^-(?!\d|$)/.test(word)

const findFlag = (flags: ReadonlyArray<Flag>, word: string): Flag | undefined =>
  flags.find(({ name, alias }) => word === `--${name}` || (alias !== undefined && word === `-${alias}`))

/** Takes the command's names out of the words. */
export const findCommand = (
  root: CliCommand,
  argv: ReadonlyArray<string>
): Pick<ParsedCommand, "command" | "path"> & { readonly rest: Array<string> } => {
  const rest = [...argv]
  const path = [root.name]
  let command = root
  for (let at = 0; at < rest.length && rest[at] !== "--"; ) {
    const word = rest[at] ?? ""
    if (isFlagLike(word)) {
      at += findFlag([...command.flags, ...globals], word)?.placeholder === undefined ? 1 : 2
      continue
    }
    const child = command.subcommands?.find(({ name, aliases }) => name === word || aliases?.includes(word))
    if (child === undefined) break
    command = child
    path.push(...rest.splice(at, 1))
  }
  return { command, path, rest }
}

const hintFor = ({ instead = {} }: CliCommand, word: string, known: ReadonlyArray<string>): string =>
  Object.hasOwn(instead, word) ? ` ${instead[word]}` : didYouMean(closest(word, known))

const operandFault = (command: CliCommand, operands: ReadonlyArray<string>): string | undefined => {
  const missing = command.operands[operands.length]
  if (missing !== undefined && missing.arity !== "optional" && missing.mayBeEmpty !== true)
    return `${missing.name} is missing.`
  const extra = command.operands.at(-1)?.arity === "rest" ? undefined : operands[command.operands.length]
  if (extra === undefined) return undefined
  if (command.subcommands === undefined) return "There are too many arguments. Quote a value that has spaces."
  const names = command.subcommands.map(({ name }) => name)
  return `'${extra}' is not a command.${hintFor(command, extra, names)}`
}

export const route = (root: CliCommand, argv: ReadonlyArray<string>): Either.Either<ParsedCommand, UsageError> => {
  const { command, path, rest } = findCommand(root, argv)
  const misuse = (fault: string): Either.Either<never, UsageError> =>
    Either.left(new UsageError({ message: `${fault} See \`${path.join(" ")} --help\`.` }))
  const known = [...command.flags, ...globals]
  const given = new Map<Flag, Array<string>>()
  const operands: Array<string> = []
  const overlay: Array<Override> = []

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const { arity, mixesWithFlags, endsAtDashes } = command.operands[operands.length] ?? {}
    const [, name = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? []
    const flag = findFlag(known, name)
    if (word === "--") operands.push(...(endsAtDashes ? [""] : []), ...rest.splice(0))
    else if (!isFlagLike(word) || (flag === undefined && arity === "text")) {
      operands.push(word, ...(arity === "rest" && !mixesWithFlags ? rest.splice(0) : []))
    } else if (flag === undefined) {
      const names = known.map((other) => `--${other.name}`)
      return misuse(`'${name}' is not a flag here.${hintFor(command, name, names)}`)
    } else if (flag.placeholder === undefined) {
      if (attached !== undefined) return misuse(`${name} takes no value.`)
      given.set(flag, [])
    } else {
      const value = attached ?? rest.shift()
      if (value === undefined || value === "--" || (value === "" && !flag.mayBeEmpty))
        return misuse(`${name} needs ${flag.placeholder}.`)
      const [, key, text] = /^([^=]+)=(.*)$/s.exec(value) ?? []
      if (flag !== globalFlags.set) given.set(flag, [...((flag.repeats && given.get(flag)) || []), value])
      else if (key === undefined || text === undefined) return misuse("--set needs KEY=VALUE.")
      else overlay.push({ key: keyFor(key), value: text, via: "--set" })
    }
  }

  const wants = given.has(globalFlags.help) ? "help" : given.has(globalFlags.version) ? "version" : "run"
  const fault = wants === "run" ? operandFault(command, operands) : undefined
  if (fault !== undefined) return misuse(fault)
  return Either.right({
    command,
    path,
    flags: new Map([...given].filter(([flag]) => !globals.includes(flag))),
    operands,
    profile: given.get(globalFlags.profile)?.[0],
    overlay,
    wants
  })
}

/** The command's parameters, as its `run` takes them. */
export const inputOf = ({ command, flags, operands }: ParsedCommand): unknown =>
  Object.fromEntries(
    Object.entries(command.parameters).map(([key, parameter]) => {
      if (parameter.kind === "flag" && parameter.repeats) return [key, flags.get(parameter) ?? []]
      if (parameter.kind === "flag")
        return [key, parameter.placeholder === undefined ? flags.has(parameter) : flags.get(parameter)?.[0]]
      const at = command.operands.indexOf(parameter)
      return [key, parameter.arity === "rest" ? operands.slice(at) : operands[at]]
    })
  )
