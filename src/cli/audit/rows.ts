/** Audit rows as a table, and as JSON. */
import * as Effect from "effect/Effect"
import { visible } from "../../domain/text/visible.js"
import type { AuditRow } from "../../programs/approvals/listCommands.js"
import { Stdio } from "../../services/Stdio.js"
import type { Printed } from "../core/output.js"
import { columns, print } from "../core/output.js"

/** `before` is the number of rows that were printed already. */
export type PrintRows = (rows: ReadonlyArray<AuditRow>, before: number) => Printed

const heading: ReadonlyArray<string> = "TIME PROFILE USER SURFACE BACKEND VERDICT BY RULE RESULT COMMAND".split(" ")

/** Another agent runs what its hook lets through, and tells us no more. */
const withoutOutcome = ({ surface }: AuditRow): string => (surface.startsWith("guard:") ? "passed on" : "unfinished")

const toCells = (row: AuditRow): Array<string> =>
  [
    row.time.replace(/\.\d+/, ""),
    row.profile,
    row.user,
    row.surface,
    row.backend,
    row.verdict,
    row.decided_by,
    row.rule ?? "-",
    row.status === "ran" && row.exit_code !== null ? `exit ${row.exit_code}` : (row.status ?? withoutOutcome(row)),
    row.command
  ].map(visible)

/** Its columns only grow, so that later rows stay under the heading where they fit. */
export const tablePrinter = (withProfiles: boolean): PrintRows => {
  let widest = heading
  return (rows, before) => {
    const cells = rows.map(toCells)
    const lengthOf = (text = ""): number => (text.length > 48 ? 0 : text.length)
    for (const row of cells)
      widest = widest.map((text, at) => (lengthOf(row[at]) > text.length ? (row[at] ?? "") : text))
    const table = [widest, heading, ...cells].map((row) => (withProfiles ? row : row.toSpliced(1, 1)))
    return print(
      columns(table)
        .slice(before === 0 ? 1 : 2)
        .join("\n")
    )
  }
}

const asJson = (row: AuditRow): string => visible(JSON.stringify(row))

/** The array stays open, for the next batch. */
export const printElements: PrintRows = (rows, before) =>
  Effect.flatMap(Stdio, ({ stdout }) => stdout.write((before === 0 ? "[" : ",") + rows.map(asJson).join(",")))

export const printLines: PrintRows = (rows) => print(rows.map(asJson).join("\n"))
