import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { AuditEntry } from "../../domain/audit/AuditEntry.js"
import type { AuditLogUnreadable, HistoryUnreadable } from "../../domain/audit/errors.js"
import { isShortened } from "../../domain/audit/shorten.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { SessionHistory } from "../../services/audit/SessionHistory.js"
import { Notices } from "../../services/Notices.js"

export interface HistoryRequest {
  /** 0 means all. */
  readonly days: number
  /** Absent means the profile's own `state.db`, which need not exist. */
  readonly db: string | undefined
}

export interface History {
  /** The session database that was looked for. */
  readonly db: string
  /** One for each run. Those from the audit log are redacted, and those from the database are not. */
  readonly commands: ReadonlyArray<string>
}

const dayMillis = 86_400_000

const isApproval = ({ event, allowed, decided_by, command }: AuditEntry): boolean =>
  event === "decision" && allowed && (decided_by === "human" || decided_by === "session") && !isShortened(command)

const approvedSince = (since: number): Effect.Effect<Array<string>, AuditLogUnreadable, AuditLog> =>
  Effect.gen(function* () {
    const commands: Array<string> = []
    for (const page of yield* (yield* AuditLog).read) {
      for (const entry of yield* page) {
        if (isApproval(entry) && Date.parse(entry.time) >= since) commands.push(entry.command)
      }
    }
    return commands
  }).pipe(Effect.scoped)

/**
 * What a person has let run: the audit log's approvals, and every command that ran in Hermes Agent's sessions, which do
 * not record who allowed it. Only a database that was asked for by name is an error; another broken source warns.
 */
export const readHistory = ({
  days,
  db
}: HistoryRequest): Effect.Effect<History, HistoryUnreadable, AuditLog | SessionHistory | Notices> =>
  Effect.gen(function* () {
    const sessions = yield* SessionHistory
    const notices = yield* Notices
    const since = days > 0 ? Math.max(0, (yield* Clock.currentTimeMillis) - days * dayMillis) : 0
    const path = sessions.locate(db)
    const leaveOut = ({ message }: Error): Effect.Effect<ReadonlyArray<string>> =>
      Effect.as(notices.warn(`A part of the history is left out. ${message}`), [])

    const ran = yield* Effect.catchAll(sessions.commands(path, since), (error) => {
      if (db !== undefined) return Effect.fail(error)
      return error.fault === "missing" ? Effect.succeed([]) : leaveOut(error)
    })
    const approved = yield* Effect.catchAll(approvedSince(since), leaveOut)
    return { db: path, commands: [...ran, ...approved] }
  })
