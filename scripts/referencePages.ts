/** The reference pages, made from the tables that the program itself uses. */

import { verdictOf } from "../src/cli/approvals/approvals.js"
import { root } from "../src/cli/commands.js"
import type { CliCommand } from "../src/cli/core/CliCommand.js"
import { renderHelp } from "../src/cli/core/help.js"
import { noPaint, showValue } from "../src/cli/core/output.js"
import { rules } from "../src/domain/approvals/ruleBook.js"
import { chatRows, platformSettings } from "../src/domain/config/sections/platforms.js"
import type { Setting } from "../src/domain/config/sections/Setting.js"
import { settingsByKey, variableOf } from "../src/domain/config/settings.js"

const notice = "<!-- Written by `npm run docs`. Change the source, not this page. -->"

const code = (text: string | undefined): string => (text === undefined ? "" : `\`${text}\``)

const row = (
  [key, { kind, help, inert, default: fallback }]: readonly [string, Setting],
  variable?: string
): string => {
  const type = kind.expected.replace(/, such as .*/, "")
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

A \`terminal.*\` key is also a variable: \`TERMINAL_\` and the key in capitals, as in \`${variableOf("terminal.ssh_host")}\`.
The exception is \`terminal.backend\`, which is \`${variableOf("terminal.backend")}\`. In a variable, a list or a map is JSON.
\`gateway.multiplex_profiles\`, \`gateway.allow_all_users\` and \`gateway.allowed_users\` are variables too, as in
\`${variableOf("gateway.allow_all_users")}\`. [Configuration](../policy/configuration.md) says which layer wins.

† Read, checked and shown, but without effect in this version.

| Key | Value | Default | Meaning |
|---|---|---|---|
${generalKeys.map((entry) => row(entry)).join("\n")}

## Platforms and the API

Here the variable beats \`config.yaml\`, and a pin beats both. While one of its values is invalid, a bot or a server does not run.

\`PLATFORM\` is \`telegram\`, \`discord\`, \`slack\`, \`email\` or \`whatsapp_cloud\`, whose variables may also start with
\`WHATSAPP_\`. Telegram's \`require_mention\` defaults to false, and email's home channel is \`EMAIL_HOME_ADDRESS\`.

| Key | Variable | Value | Default | Meaning |
|---|---|---|---|---|
${[...commonRows, ...ownRows].join("\n")}
`

const sections = (command: CliCommand, parents: ReadonlyArray<string>): Array<string> => {
  const path = [...parents, command.name]
  const own = `## ${path.join(" ")}\n\n\`\`\`text\n${renderHelp(command, path, noPaint, parents.length === 0)}\n\`\`\``
  return [own, ...(command.subcommands ?? []).flatMap((child) => sections(child, path))]
}

const commands: string = `${notice}
# Commands

Results go to stdout and diagnostics to stderr. A usage error exits 2. Colour and progress appear only on a terminal,
and \`NO_COLOR\` turns colour off. The flags of \`hermes\` itself work before or after any command, and nothing after
\`--\` is read as a flag. [Running commands](../guides/running-commands.md) has the JSON of \`exec\`.

${sections(root, []).join("\n\n")}
`

const ruleRows: ReadonlyArray<string> = rules.map((rule) => {
  const cells = [code(rule.id), verdictOf(rule), rule.key, rule.reason]
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`
})

const ruleList: string = `${notice}
# Rules

The key is what \`command_allowlist\` holds. A \`guard\` rule blocks inside a supervised gateway, and asks elsewhere.
\`hermes approvals rules ID\` adds examples and a safer way. [Approvals](../policy/approvals.md) says how a verdict comes about.

| Rule | Verdict | Key | Reason |
|---|---|---|---|
${ruleRows.join("\n")}
`

export const referencePages: Readonly<Record<string, string>> = {
  "docs/reference/settings.md": settings,
  "docs/reference/commands.md": commands,
  "docs/reference/rules.md": ruleList
}
