/**
 * The audit log as one row per command. A pass from the end finds where the listing starts, and a pass forward gives the
 * rows. Memory holds one page, and the outcomes that lie on another page than their decisions.
 */
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import type { AuditEntry } from "../../domain/audit/AuditEntry.js"
import type { AuditLogUnreadable } from "../../domain/audit/errors.js"
import type { AuditPage } from "../../services/audit/AuditLog.js"
import { AuditLog } from "../../services/audit/AuditLog.js"

/** A decision with its outcome's `status` and `exit_code`. The status is `null` while no outcome is known. */
export type AuditRow = Omit<AuditEntry, "event">

export interface AuditQuery {
  /** It sees a decision before its outcome is merged in. */
  readonly matches: (entry: AuditEntry) => boolean
  /** How many of the newest matches to give. 0 means all. */
  readonly limit: number
}

type ById = Map<string, AuditEntry>

interface Plan {
  readonly pages: ReadonlyArray<AuditPage>
  /** How many rows on those pages are too old for the limit. */
  readonly surplus: number
  /** Outcomes whose decision is on an earlier page. */
  readonly distant: ById
  /** Outcomes whose decision was rotated away or damaged. Each is a row. */
  readonly alone: ById
}

const batchRows = 500

const byId = (entries: ReadonlyArray<AuditEntry>, event: AuditEntry["event"]): ById =>
  new Map(entries.filter((entry) => entry.event === event).map((entry) => [entry.id, entry]))

const plan = (pages: ReadonlyArray<AuditPage>, query: AuditQuery): Effect.Effect<Plan, AuditLogUnreadable> =>
  Effect.gen(function* () {
    const limit = query.limit || Number.POSITIVE_INFINITY
    const distant: ById = new Map()
    const alone: ById = new Map()
    const needed: Array<AuditPage> = []
    let rows = 0
    for (const page of pages.toReversed()) {
      if (rows >= limit && alone.size === 0) break
      const entries = yield* page
      const decisions = byId(entries, "decision")
      for (const id of decisions.keys()) {
        const outcome = alone.get(id)
        if (outcome !== undefined) distant.set(id, outcome)
        alone.delete(id)
      }
      if (rows >= limit) continue
      const matching = entries.filter(query.matches)
      for (const [id, outcome] of byId(matching, "outcome")) if (!decisions.has(id)) alone.set(id, outcome)
      rows += matching.filter(({ event }) => event === "decision").length
      if (matching.length > 0) needed.unshift(page)
    }
    return { pages: needed, surplus: Math.max(0, rows + alone.size - limit), distant, alone }
  })

const rowsOf = (entries: ReadonlyArray<AuditEntry>, { distant, alone }: Plan, query: AuditQuery): Array<AuditRow> => {
  const outcomes = byId(entries, "outcome")
  return entries.filter(query.matches).flatMap(({ event, ...row }) => {
    if (event === "outcome") return alone.delete(row.id) ? [row] : []
    const { status, exit_code } = outcomes.get(row.id) ?? distant.get(row.id) ?? row
    return [{ ...row, status, exit_code }]
  })
}

/** Hands the rows to `take` in batches, oldest first, with the number that came before. Gives the number of all. */
export const listCommands = <E, R>(
  query: AuditQuery,
  take: (rows: ReadonlyArray<AuditRow>, before: number) => Effect.Effect<void, E, R>
): Effect.Effect<number, E | AuditLogUnreadable, R | AuditLog> =>
  Effect.scopedWith((scope) =>
    Effect.gen(function* () {
      const pages = yield* Scope.extend((yield* AuditLog).read, scope)
      const planned = yield* plan(pages, query)
      const batch: Array<AuditRow> = []
      let { surplus } = planned
      let given = 0
      for (const page of planned.pages) {
        for (const row of rowsOf(yield* page, planned, query)) if (surplus-- <= 0) batch.push(row)
        const { length } = batch
        if (length === 0 || (length < batchRows && page !== planned.pages.at(-1))) continue
        yield* take(batch.splice(0), given)
        given += length
      }
      return given
    })
  )
