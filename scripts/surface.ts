/** Every name that a user's script, program or config can depend on, one a line. */
import { readFileSync } from "node:fs"
import manifest from "../package.json" with { type: "json" }
import { root } from "../src/cli/commands.js"
import type { CliCommand } from "../src/cli/core/CliCommand.js"
import { globalFlags } from "../src/cli/core/CliCommand.js"
import { rules } from "../src/domain/approvals/ruleBook.js"
import { keysByVariable, settingsByKey } from "../src/domain/config/settings.js"
import { tools } from "../src/programs/agent/tools.js"

const exportsOf = (entry: string, file: string): Array<string> => {
  const source = readFileSync(new URL(`../src/${file}.ts`, import.meta.url), "utf8")
  return [...source.matchAll(/^export (?:(?:type )?\{([^}]*)\}|(?:const|interface|type) (\w+))/gm)]
    .flatMap(([, listed, declared]) => (listed ?? declared ?? "").match(/\w+/g) ?? [])
    .map((name) => `export ${entry} ${name}`)
}

const commandsOf = (command: CliCommand, parents: string): Array<string> => {
  const path = `${parents} ${command.name}`
  const flags = command === root ? [...command.flags, ...Object.values(globalFlags)] : command.flags
  return [
    ...[command.name, ...(command.aliases ?? [])].map((name) => `${parents} ${name}`),
    ...command.operands.map(({ name }, at) => `${path} $${at + 1} ${name}`),
    ...flags.flatMap(({ name, alias, placeholder }) =>
      [`--${name}`, ...(alias === undefined ? [] : [`-${alias}`])].map(
        (flag) => `${path} ${flag}${placeholder === undefined ? "" : "="}`
      )
    ),
    ...(command.subcommands ?? []).flatMap((child) => commandsOf(child, path))
  ]
}

export const surface: ReadonlyArray<string> = [
  ...Object.entries(manifest.exports).flatMap(([entry, target]) =>
    typeof target === "string"
      ? []
      : exportsOf(manifest.name + entry.slice(1), /(\w+)\.js$/.exec(target.default)?.[1] ?? "")
  ),
  ...commandsOf(root, "command"),
  ...Array.from(settingsByKey.keys(), (key) => `setting ${key}`),
  ...Array.from(keysByVariable.keys(), (name) => `variable ${name}`),
  ...rules.map(({ id, key }) => `rule ${id} ${key}`),
  ...tools.flatMap(({ name, parameters }) =>
    ["", ...Object.keys(parameters.fields)].map((field) => `tool ${name} ${field}`.trim())
  )
]
