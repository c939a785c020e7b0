import type { CliCommand, Flag, Operand } from "./CliCommand.js"
import { globalFlags } from "./CliCommand.js"
import type { Paint } from "./output.js"
import { columns } from "./output.js"

export const flagUsage = ({ name, placeholder }: Flag): string =>
  `--${name}${placeholder === undefined ? "" : ` ${placeholder}`}`

export const operandUsage = ({ name, arity, mayBeEmpty }: Operand): string =>
  arity === "rest" ? (mayBeEmpty ? `[-- ${name}…]` : `-- ${name}…`) : arity === "optional" ? `[${name}]` : name

const flagRows = (flags: ReadonlyArray<Flag>): Array<string> =>
  columns(
    flags.map((flag) => [`${flag.alias === undefined ? "   " : `-${flag.alias},`} ${flagUsage(flag)}`, flag.help]),
    "  "
  )

export const renderHelp = (command: CliCommand, path: ReadonlyArray<string>, paint: Paint): string => {
  const { summary, details, flags, operands, subcommands = [], examples } = command
  const usage = [
    ...path,
    ...flags.map((flag) => `[${flagUsage(flag)}]`),
    ...operands.map(operandUsage),
    ...(subcommands.length > 0 ? ["[COMMAND]"] : [])
  ]
  const section = (title: string, lines: ReadonlyArray<string>): Array<string> =>
    lines.length === 0 ? [] : [[paint("bold", title), ...lines].join("\n")]
  return [
    summary,
    ...section("Usage", [`  ${usage.join(" ")}`]),
    ...(details === undefined ? [] : [details]),
    ...section(
      "Commands",
      columns(
        subcommands.map((child) => [child.name, child.summary]),
        "  "
      )
    ),
    ...section("Flags", flagRows([...flags, ...Object.values(globalFlags)])),
    ...section(
      "Examples",
      examples.map((example) => `  ${example}`)
    )
  ].join("\n\n")
}
