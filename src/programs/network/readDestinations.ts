/** What the audit log says of the places that sandboxes connected to. */
import * as Effect from "effect/Effect"
import { destinationOf } from "../../domain/audit/destinationOf.js"
import type { AuditLogUnreadable } from "../../domain/audit/errors.js"
import { AuditLog } from "../../services/audit/AuditLog.js"

export interface LoggedDestination {
  readonly host: string
  /** `null` where a program looked the name up itself, and got no further. */
  readonly port: number | null
  readonly allowed: boolean
  readonly rule: string | null
  /** The number of commands that had this result. */
  readonly count: number
  readonly last: string
  /** Whether a person's latest answer about the host was no. */
  readonly declined: boolean
}

/** One row for each destination and result, the latest last. `since` is in milliseconds since the epoch. */
export const readDestinations = (
  since: number
): Effect.Effect<Array<LoggedDestination>, AuditLogUnreadable, AuditLog> =>
  Effect.gen(function* () {
    const rows = new Map<string, Omit<LoggedDestination, "declined">>()
    const answers = new Map<string, boolean>()
    for (const page of yield* (yield* AuditLog).read) {
      for (const entry of yield* page) {
        const subject = entry.event === "decision" ? destinationOf(entry) : undefined
        const { allowed, rule, time, decided_by } = entry
        if (subject === undefined || Date.parse(time) < since) continue
        if (decided_by === "human") answers.set(subject.host, allowed)
        if (decided_by !== "network") continue
        const key = `${entry.command} ${rule}`
        const count = (rows.get(key)?.count ?? 0) + 1
        rows.delete(key)
        rows.set(key, { ...subject, allowed, rule, count, last: time })
      }
    }
    return Array.from(rows.values(), (row) => ({ ...row, declined: answers.get(row.host) === false }))
  }).pipe(Effect.scoped)
