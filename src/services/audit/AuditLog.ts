import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { AuditEntry, Decided, Outcome } from "../../domain/audit/AuditEntry.js"
import type { ChainReport } from "../../domain/audit/checkChain.js"
import type { CopyState } from "../../domain/audit/copies.js"
import type { AuditLogUnreadable } from "../../domain/audit/errors.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"

/** Reads a few hundred neighbouring entries, the same ones each time. */
export type AuditPage = Effect.Effect<ReadonlyArray<AuditEntry>, AuditLogUnreadable>

/** Gets each entry, redacted, before its action starts. A failure counts as a log that cannot be written. */
export type AuditSink = (entry: AuditEntry) => Effect.Effect<void, unknown>

/** One profile's record of decisions. It redacts what it is given, and decides nothing. */
export class AuditLog extends Context.Tag("hermes/AuditLog")<
  AuditLog,
  {
    /**
     * Writes a decision, and gives the way to write its outcome. A log that cannot be written is a warning, but under
     * `enforce` it refuses a command that was allowed. Writing an outcome never fails.
     */
    readonly record: (decided: Decided) => Effect.Effect<(outcome: Outcome) => Effect.Effect<void>, CommandRefused>
    /** Why a decision could not be written now, if it could not. */
    readonly fault: Effect.Effect<string | undefined>
    /**
     * The log as it is now, rotated files included, oldest page first. Later writes and rotations do not change the
     * pages. Damaged lines are left out, with one warning when the scope closes.
     */
    readonly read: Effect.Effect<ReadonlyArray<AuditPage>, AuditLogUnreadable, Scope.Scope>
    /** Gives a page whose every reading has the entries since the one before, or at first since now. */
    readonly follow: Effect.Effect<AuditPage>
    /** Without its head file, entries that were removed from the log's end do not show. */
    readonly verify: Effect.Effect<ChainReport & { readonly hasHead: boolean }, AuditLogUnreadable>
    /** How far the administrator's copies have come. With `send`, after an attempt to bring them up to date. */
    readonly copies: (options: { readonly send: boolean }) => Effect.Effect<ReadonlyArray<CopyState>>
  }
>() {}
