/** Shows a command with its risky spans marked, and nothing in it that could steer the terminal or fool the eye. */
import type { Concern } from "../../domain/approvals/decide.js"
import { visible } from "../../domain/text/visible.js"
import type { Paint } from "../core/output.js"
import { noPaint } from "../core/output.js"

const width = 76
const mostRows = 30

interface Cell {
  readonly text: string
  readonly columns: number
  readonly risky: boolean
}

const columnsOf = (text: string): number =>
  /^\p{M}$/u.test(text)
    ? 0
    : /^[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\uff01-\uff60]$/u.test(text)
      ? 2
      : [...text].length

const rowsOf = (command: string, concerns: ReadonlyArray<Concern>): Array<Array<Cell>> => {
  const risky = new Uint8Array(command.length)
  for (const { start, end } of concerns.slice(0, 256)) risky.fill(1, start, end)
  let row: Array<Cell> = []
  const rows = [row]
  let at = 0
  let used = 0
  for (const character of command.replace(/\n$/, "")) {
    const text = visible(character)
    const cell = { text, columns: columnsOf(text), risky: risky[at] === 1 }
    if (character === "\n" || used + cell.columns > width) {
      // A row that goes on says so, or a long word could pass for two lines.
      if (character !== "\n") row.push({ text: "↩", columns: 1, risky: false })
      row = []
      rows.push(row)
      used = 0
    }
    if (character !== "\n") row.push(cell)
    used += character === "\n" ? 0 : cell.columns
    at += character.length
  }
  return rows
}

const drawn = (row: ReadonlyArray<Cell>, paint: Paint): Array<string> => {
  const runs: Array<{ text: string; risky: boolean }> = []
  for (const { text, risky } of row) {
    const last = runs.at(-1)
    if (last?.risky === risky) last.text += text
    else runs.push({ text, risky })
  }
  const line = runs.map(({ text, risky }) => (risky ? paint("risky", text) : text)).join("")
  const carets = row
    .map(({ columns, risky }) => (risky ? "^" : " ").repeat(columns))
    .join("")
    .trimEnd()
  return paint === noPaint && carets !== "" ? [line, carets] : [line]
}

/** A long command is cut down to the rows around its risky spans, unless it is wanted `whole`. */
export const highlight = (
  command: string,
  concerns: ReadonlyArray<Concern>,
  paint: Paint,
  whole = false
): { readonly lines: ReadonlyArray<string>; readonly isCut: boolean } => {
  const rows = rowsOf(command, concerns)
  const isCut = !whole && rows.length > mostRows
  const isRisky = rows.map((row) => row.some(({ risky }) => risky))
  const lines: Array<string> = []
  let [shown, skipped] = [0, 0]
  const noteSkipped = (): void => {
    if (skipped > 0) lines.push(paint("dim", `[${skipped} ${skipped === 1 ? "line" : "lines"} not shown]`))
    skipped = 0
  }
  for (const [at, row] of rows.entries()) {
    const isNear = at < 3 || isRisky[at - 1] || isRisky[at] || isRisky[at + 1]
    if (isCut && !(isNear && shown++ < mostRows)) skipped++
    else {
      noteSkipped()
      lines.push(...drawn(row, paint))
    }
  }
  noteSkipped()
  return { lines: lines.map((line) => `    ${line}`), isCut }
}

/** Each rule once: its key, its reason and a safer way. */
export const explainConcerns = (concerns: ReadonlyArray<Concern>, paint: Paint): Array<string> =>
  [...new Map(concerns.map((concern) => [`${concern.rule} ${concern.key}`, concern])).values()].flatMap(
    ({ rule, key, reason, safer }) => [
      `  ${paint("bold", visible(key))} ${paint("dim", `(${rule})`)}`,
      `    ${visible(reason)}`,
      ...(safer === undefined ? [] : [`    ${paint("green", "Safer:")} ${safer}`])
    ]
  )
