import { existsSync, mkdirSync } from "node:fs"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type sqlite from "node-sqlite3-wasm"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import type { Profile } from "../../domain/host/Profile.js"
import { attempt } from "../os/attempt.js"

export type Database = sqlite.Database

export interface ProfileDatabase {
  readonly path: string
  /** Creates the file if need be. */
  readonly write: <A>(use: (database: Database) => A) => Effect.Effect<A, ConversationsFailed>
  readonly ifAny: <A>(otherwise: A, use: (database: Database) => A) => Effect.Effect<A, ConversationsFailed>
}

/** One promise for all, so that uses keep their order. */
let loading: Promise<typeof import("./conversationDatabase.js")> | undefined

const loaded = Effect.promise(() => {
  loading ??= import("./conversationDatabase.js")
  return loading
})

/** For a process that uses its databases all the time. */
export const keepDatabasesOpen: Effect.Effect<void, never, Scope.Scope> = Effect.flatMap(
  loaded,
  ({ keepOpen }) => keepOpen
)

/** A profile's `conversations.db`. SQLite loads on first use. */
export const databaseOf = ({ directory }: Profile): ProfileDatabase => {
  const path = `${directory}/conversations.db`
  const use = <A>(run: (database: Database) => A): Effect.Effect<A, ConversationsFailed> =>
    Effect.flatMap(loaded, ({ inDatabase }) => inDatabase(path, run))
  // If this fails, so does the use, which names the cause.
  const prepare = (): unknown =>
    existsSync(directory) || attempt(() => mkdirSync(directory, { recursive: true, mode: 0o700 }))
  return {
    path,
    write: (run) =>
      Effect.suspend(() => {
        prepare()
        return use(run)
      }),
    ifAny: (otherwise, run) => Effect.suspend(() => (existsSync(path) ? use(run) : Effect.succeed(otherwise)))
  }
}
