import * as Effect from "effect/Effect"
import type { Value } from "../../domain/config/files/ConfigNode.js"
import type { OutputClosed } from "../../domain/terminal/errors.js"
import { printable } from "../../domain/text/printable.js"
import { Stdio } from "../../services/Stdio.js"

export type Printed = Effect.Effect<void, OutputClosed, Stdio>

/** A result, exactly as it is. */
export const print = (text: string): Printed => Effect.flatMap(Stdio, ({ stdout }) => stdout.write(`${text}\n`))

export const printJson = (value: unknown): Printed => print(JSON.stringify(value))

export const complain = (text: string): Effect.Effect<void, never, Stdio> =>
  Effect.flatMap(Stdio, ({ stderr }) => Effect.ignore(stderr.write(`hermes: ${printable(text)}\n`)))

const codes = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, risky: "4;31" } as const

export type Style = keyof typeof codes

export type Paint = (style: Style, text: string) => string

export const noPaint: Paint = (_, text) => text

export const inColour: Paint = (style, text) => (text === "" ? "" : `\x1b[${codes[style]}m${text}\x1b[0m`)

export const painter: Effect.Effect<Paint, never, Stdio> = Effect.map(Stdio, ({ stdout }) =>
  stdout.hasColours() ? inColour : noPaint
)

/** Text stays as it is. Lists and maps are JSON, which `config set` takes back. */
export const showValue = (value: Value): string => (typeof value === "string" ? value : JSON.stringify(value))

const widestPadded = 48

/** Rows as aligned columns, safe for a terminal. One very long cell does not push the other rows apart. */
export const columns = (rows: ReadonlyArray<ReadonlyArray<string>>, indent = ""): Array<string> => {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll("\n", "\\n")))
  const widths = (cells[0] ?? []).map((_, index) =>
    cells
      .map((row) => row[index]?.length ?? 0)
      .reduce((most, width) => (width > widestPadded ? most : Math.max(most, width)), 0)
  )
  return cells.map(
    (row) =>
      indent +
      row
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join("  ")
        .trimEnd()
  )
}
