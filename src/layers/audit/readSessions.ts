import { mkdtempSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import * as Effect from "effect/Effect"
import sqlite from "node-sqlite3-wasm"
import { HistoryUnreadable } from "../../domain/audit/errors.js"
import { refusalMarkers, terminalCalls } from "../../domain/audit/terminalCalls.js"
import { causeOf } from "../os/systemError.js"
import { headOf, snapshot } from "./snapshot.js"

const magic = "SQLite format 3\0"

const refusals: string = `
  SELECT CAST(tool_call_id AS TEXT) AS id FROM messages
  WHERE role = 'tool' AND tool_call_id IS NOT NULL AND (${refusalMarkers.map(() => "instr(content, ?)").join(" OR ")})`

const calls = `
  SELECT CAST(tool_calls AS TEXT) AS calls FROM messages
  WHERE role = 'assistant' AND instr(tool_calls, 'terminal') AND coalesce(timestamp, 0) >= ? ORDER BY timestamp`

const commandsIn = (copy: string, since: number): Array<string> => {
  const database = new sqlite.Database(copy, { fileMustExist: true })
  try {
    // This build has no shared memory, and reads a write-ahead log only when it has the file to itself.
    database.exec("PRAGMA locking_mode = EXCLUSIVE")
    const refused = new Set<unknown>(database.all(refusals, [...refusalMarkers]).map(({ id }) => id))
    const statement = database.prepare(calls)
    try {
      const commands: Array<string> = []
      for (const row of statement.iterate([since / 1000])) {
        for (const { id, command } of terminalCalls(row.calls)) if (!refused.has(String(id))) commands.push(command)
      }
      return commands
    } finally {
      statement.finalize()
    }
  } finally {
    database.close()
  }
}

const isSqlite = (path: string): boolean => headOf(path, magic.length) === magic

export const readSessions = (path: string, since: number): Effect.Effect<Array<string>, HistoryUnreadable> =>
  Effect.gen(function* () {
    const explain = (error: unknown): HistoryUnreadable => {
      const detail = causeOf(error)
      const fault = /^no such (table|column)/.test(detail) ? "other schema" : "unreadable"
      return new HistoryUnreadable({ path, fault, detail })
    }
    const attempt = <A>(action: () => A): Effect.Effect<A, HistoryUnreadable> =>
      Effect.try({ try: action, catch: explain })

    const stats = yield* attempt(() => statSync(path, { throwIfNoEntry: false }))
    if (stats === undefined) return yield* new HistoryUnreadable({ path, fault: "missing" })
    if (!stats.isFile() || !(yield* attempt(() => isSqlite(path))))
      return yield* new HistoryUnreadable({ path, fault: "not SQLite" })
    const directory = yield* Effect.acquireRelease(
      Effect.try({
        try: () => mkdtempSync(`${tmpdir()}/hermes-history-`),
        catch: (error) => explain(`no copy can be made in ${tmpdir()} (${causeOf(error)})`)
      }),
      (made) => Effect.sync(() => rmSync(made, { recursive: true, force: true }))
    )
    const copy = `${directory}/state.db`
    // A copy that outlived us would write into the directory while it is removed.
    yield* Effect.uninterruptible(Effect.tryPromise({ try: () => snapshot(path, copy), catch: explain }))
    return yield* attempt(() => commandsIn(copy, since))
  }).pipe(Effect.scoped)
