/** The reference pages, made from the tables that the program itself uses. */

import { verdictOf } from "../src/cli/approvals/rules.js"
import { root } from "../src/cli/commands.js"
import type { CliCommand, Flag } from "../src/cli/core/CliCommand.js"
import { globalFlags } from "../src/cli/core/CliCommand.js"
import { flagUsage, operandUsage } from "../src/cli/core/help.js"
import { showValue } from "../src/cli/core/output.js"
import { rules } from "../src/domain/approvals/ruleBook.js"
import { chatRows, platformSettings } from "../src/domain/config/sections/platforms.js"
import type { Setting } from "../src/domain/config/sections/Setting.js"
import { settingsByKey, variableOf } from "../src/domain/config/settings.js"

const notice = "<!-- Written by `npm run docs`. Change the source, not this page. -->"

const code = (text: string | undefined): string => (text === undefined ? "" : `\`${text}\``)

/** The kinds' descriptions are written for error messages. A table needs only the type's name. */
const typeNames: ReadonlyArray<readonly [RegExp, string]> = [
  [/, such as .*/, ""],
  [/^true or false$/, "boolean"],
  [/^a number, 0 or more$/, "number"],
  [/^a number of seconds above 0$/, "seconds"],
  [/^a list of text$/, "list"],
  [/^a list, or text with commas$/, "comma list"],
  [/^a port from 1 to 65535$/, "port"],
  [/^the secret itself$/, "secret"],
  [/^an http or https address.*/, "URL"],
  [/^(one of|a) /, ""]
]

const row = (
  [key, { kind, help, inert, default: fallback }]: readonly [string, Setting],
  variable?: string
): string => {
  const type = typeNames.reduce((text, [wordy, name]) => text.replace(wordy, name), kind.expected)
  const usual = code(fallback === undefined ? undefined : showValue(fallback))
  return `| ${[code(key), ...(variable === undefined ? [] : [variable]), type, usual, inert ? `${help} †` : help].join(" | ")} |`
}

const [platformKeys, generalKeys] = [true, false].map((wanted) =>
  Array.from(settingsByKey).filter(([key]) => key in platformSettings === wanted)
) as [Array<[string, Setting]>, Array<[string, Setting]>]

const isCommon = (key: string): boolean => key.slice(key.indexOf(".") + 1) in chatRows

const commonRows: ReadonlyArray<string> = platformKeys
  .filter(([key]) => key.startsWith("discord.") && isCommon(key))
  .map(([key, setting]) =>
    row([key.replace("discord", "PLATFORM"), setting], code(setting.variable?.replace("DISCORD", "PLATFORM")))
  )

const ownRows: ReadonlyArray<string> = platformKeys
  .filter(([key]) => !isCommon(key))
  .map((entry) => row(entry, code(entry[1].variable)))

const settings: string = `${notice}
# Settings

\`\`\`sh
hermes config --all
hermes config set terminal.timeout 600
\`\`\`

Each \`terminal.*\` key has a variable, such as \`${variableOf("terminal.ssh_host")}\`, except that \`terminal.backend\` is \`${variableOf("terminal.backend")}\`.
\`gateway.multiplex_profiles\`, \`gateway.allow_all_users\` and \`gateway.allowed_users\` have one too, such as \`${variableOf("gateway.allow_all_users")}\`.
In a variable, write a list or map as JSON. [Configuration](../policy/configuration.md#layers) says which layer wins.

A number is 0 or more, and seconds are above 0. A comma list may also be text with commas. † marks a key that is accepted but has no effect.

| Key | Value | Default | Meaning |
|---|---|---|---|
${generalKeys.map((entry) => row(entry)).join("\n")}

## Platforms and the API

Here a variable overrides \`config.yaml\`, and a pin overrides both. If one of its values is invalid, a bot or server does not run.
The keys may also go under \`platforms\`, and URLs may have no login or query.

\`PLATFORM\` is \`telegram\`, \`discord\`, \`slack\`, \`email\` or \`whatsapp_cloud\`, whose variables may also start with
\`WHATSAPP_\`. Telegram's \`require_mention\` defaults to false, and email's home channel is \`EMAIL_HOME_ADDRESS\`.

| Key | Variable | Value | Default | Meaning |
|---|---|---|---|---|
${[...commonRows, ...ownRows].join("\n")}
`

interface Named {
  readonly name: string
  readonly command: CliCommand
}

const withDescendants = (command: CliCommand, parent: string): Array<Named> => {
  const name = `${parent} ${command.name}`
  return [{ name, command }, ...(command.subcommands ?? []).flatMap((child) => withDescendants(child, name))]
}

const flagLine = (flag: Flag): string =>
  `- ${code(`${flag.alias === undefined ? "" : `-${flag.alias}, `}${flagUsage(flag)}`)}: ${flag.help}`

const families: ReadonlyArray<Array<Named>> = (root.subcommands ?? []).map((child) => withDescendants(child, root.name))

const flagLinesOf = (family: ReadonlyArray<Named>): Array<string> => [
  ...new Set(family.flatMap(({ command }) => command.flags.map(flagLine)))
]

/** Those that three or more top-level commands have. The page explains them once. */
const commonFlagLines: ReadonlyArray<string> = [
  ...new Set(families.flatMap(flagLinesOf).filter((line, _, all) => all.filter((other) => other === line).length >= 3))
]

/** A flag is explained at its first use in the family, and only named in later usage lines. */
const section = (family: ReadonlyArray<Named>): string => {
  const explained = new Set(commonFlagLines)
  const entries = family.map(({ name, command }) => {
    if (command.subcommands !== undefined) return command.summary
    const fresh = command.flags.filter((flag) => !explained.has(flagLine(flag)))
    const known = command.flags.filter((flag) => !fresh.includes(flag)).map((flag) => `[${flagUsage(flag)}]`)
    const usage = [name, ...known, ...(fresh.length > 0 ? ["[FLAGS]"] : []), ...command.operands.map(operandUsage)]
    for (const flag of fresh) explained.add(flagLine(flag))
    const text = [`**${code(usage.join(" "))}**`, command.summary, command.details].filter(Boolean).join("\n")
    return [text, fresh.map(flagLine).join("\n")].filter(Boolean).join("\n\n")
  })
  return [`## ${family[0]?.name}`, ...entries].join("\n\n")
}

const commands: string = `${notice}
# Commands

\`\`\`sh
hermes --help
hermes exec --help    # any command's flags and examples
\`\`\`

Results go to stdout and diagnostics to stderr. A usage error exits 2. Colour and progress appear only on a terminal, and
\`NO_COLOR\` turns colour off. Nothing after \`--\` is read as a flag. Every command takes these, before or after its name:

${Object.values(globalFlags).map(flagLine).join("\n")}

Several commands share these:

${commonFlagLines.join("\n")}

${families.map(section).join("\n\n")}
`

const ruleRows: ReadonlyArray<string> = rules.map((rule) => {
  const cells = [code(rule.id), verdictOf(rule), rule.key, rule.reason]
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`
})

const ruleList: string = `${notice}
# Rules

\`\`\`sh
hermes approvals rules git.force-push    # examples and a safer alternative
\`\`\`

To stop a rule from asking, add its id or key to [\`command_allowlist\`](../policy/approvals.md#command_allowlist). A \`guard\` rule blocks
inside a supervised gateway, and asks elsewhere.

| Rule | Verdict | Key | Reason |
|---|---|---|---|
${ruleRows.join("\n")}
`

export const referencePages: Readonly<Record<string, string>> = {
  "docs/reference/settings.md": settings,
  "docs/reference/commands.md": commands,
  "docs/reference/rules.md": ruleList
}
