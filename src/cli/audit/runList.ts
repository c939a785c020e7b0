/** `hermes audit`: the last rows of one log or of all, and with `--follow` those that come after. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { AuditEntry } from "../../domain/audit/AuditEntry.js"
import type { AuditQuery, AuditRow } from "../../programs/approvals/listCommands.js"
import { listCommands } from "../../programs/approvals/listCommands.js"
import type { AuditPage } from "../../services/audit/AuditLog.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { inProfiles } from "../core/eachProfile.js"
import type { Printed } from "../core/output.js"
import { complain, print } from "../core/output.js"
import type { AuditFlags } from "./query.js"
import { toQuery } from "./query.js"
import { printElements, printLines, tablePrinter } from "./rows.js"

type Ran<A = number> = Effect.Effect<A, Explained, CliServices>

type Show = (rows: ReadonlyArray<AuditRow>) => Printed

const byTime = (one: AuditRow, other: AuditRow): number => Date.parse(one.time) - Date.parse(other.time)

/** With no limit, memory could not hold the rows for sorting, so one profile follows another. */
const list = (query: AuditQuery, all: boolean, show: Show): Ran =>
  Effect.gen(function* () {
    const kept: Array<AuditRow> = []
    const keep: Show = (rows) => Effect.sync(() => void kept.push(...rows))
    const { status } = yield* inProfiles(all, () => listCommands(query, all && query.limit > 0 ? keep : show))
    yield* show(kept.sort(byTime).slice(-query.limit))
    return status
  })

/** A decision and its outcome are one row if they come together. */
const rowsOf = (entries: ReadonlyArray<AuditEntry>): Array<AuditRow> => {
  const rows = new Map<string, AuditRow>()
  for (const { event: _, ...row } of entries) rows.set(row.id, { ...row, time: rows.get(row.id)?.time ?? row.time })
  return [...rows.values()].sort(byTime)
}

const follow = (query: AuditQuery, all: boolean, show: Show): Ran<never> =>
  Effect.gen(function* () {
    const logs = new Map<string, AuditPage>()
    const open = (name: string): Effect.Effect<unknown, never, AuditLog> =>
      logs.has(name)
        ? Effect.void
        : Effect.flatMap(AuditLog, ({ follow }) => Effect.map(follow, (next) => logs.set(name, next)))
    // What is written while the first rows are read would be shown twice.
    const listed = new Set<string>()
    const keyOf = ({ id, status }: AuditRow): string => `${id} ${status}`
    yield* inProfiles(all, open)
    yield* list(query, all, (rows) => {
      for (const row of rows) listed.add(keyOf(row))
      return show(rows)
    })
    const next = Effect.gen(function* () {
      const entries = (yield* Effect.all([...logs.values()])).flat().filter(query.matches)
      yield* show(rowsOf(entries).filter((row) => !listed.has(keyOf(row))))
      listed.clear()
      if (all) yield* inProfiles(all, open)
      yield* Effect.sleep(250)
    })
    return yield* Effect.forever(next)
  })

export const runList = (input: AuditFlags & Readonly<Record<"json" | "follow" | "allProfiles", boolean>>): Ran =>
  Effect.gen(function* () {
    const { json, allProfiles } = input
    const query = yield* toQuery(input, yield* Clock.currentTimeMillis)
    const printRows = !json ? tablePrinter(allProfiles) : input.follow ? printLines : printElements
    let count = 0
    const show: Show = (rows) => {
      count += rows.length
      return rows.length === 0 ? Effect.void : printRows(rows, count - rows.length)
    }
    const status = yield* (input.follow ? follow : list)(query, allProfiles, show)
    if (json) yield* print(count === 0 ? "[]" : "]")
    else if (count === 0) yield* complain(`No commands found in ${allProfiles ? "any" : "this"} profile's audit log.`)
    return status
  })
