import { counted, listPaths } from "../../domain/checkpoints/words.js"
import type { Receipt } from "../../domain/run/Receipt.js"
import { visible } from "../../domain/text/visible.js"
import type { Paint, Style } from "../core/output.js"

const mostShown = 5

/** Lines for a person. Names and commands are the program's, so they are made safe for a terminal. */
export const renderReceipt = (receipt: Receipt, paint: Paint): Array<string> => {
  const { changes, hosts, refused_commands: commands, undo } = receipt
  const row = (label: string, style: Style, text: string): string => `  ${paint(style, label.padEnd(8))} ${text}`
  const listed = (label: string, style: Style, names: ReadonlyArray<string>): Array<string> =>
    names.length === 0 ? [] : [row(label, style, listPaths(names, undefined, mostShown))]
  const files = (change: string, style: Style): Array<string> =>
    listed(
      change,
      style,
      (changes ?? []).filter((each) => each.change === change).map(({ path }) => path)
    )
  const unshown = commands.length - mostShown
  const summary =
    changes === null ? "" : ` ${changes.length === 0 ? "No files" : counted(changes.length, "file")} changed.`
  return [
    `hermes: the run ended with status ${receipt.exit_code}.${summary}`,
    ...[files("added", "green"), files("changed", "yellow"), files("deleted", "red"), files("staged", "yellow")].flat(),
    ...listed("reached", "dim", hosts.reached),
    ...listed("refused", "red", hosts.refused),
    ...commands
      .slice(0, mostShown)
      .map(({ command, rule, decided_by }) =>
        row("blocked", "red", `${visible(command.replace(/^(.{80}).+/su, "$1…"))} (${visible(rule ?? decided_by)})`)
      ),
    ...(unshown > 0 ? [row("", "dim", `and ${unshown} more, which \`hermes audit\` lists`)] : []),
    ...(undo === null ? [] : [row("to undo", "bold", undo)])
  ]
}
