import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { HistoryUnreadable } from "../../domain/audit/errors.js"

/** The session database that Hermes Agent keeps. It is only ever read, and nothing here judges a command. */
export class SessionHistory extends Context.Tag("hermes/SessionHistory")<
  SessionHistory,
  {
    /** The absolute path of a database that the user named. With none, that of the profile's own. */
    readonly locate: (db: string | undefined) => string
    /** Each terminal command that was not refused, unredacted. `since` is in milliseconds since the epoch. */
    readonly commands: (path: string, since: number) => Effect.Effect<ReadonlyArray<string>, HistoryUnreadable>
  }
>() {}
