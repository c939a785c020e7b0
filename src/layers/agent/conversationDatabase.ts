/**
 * `conversations.db`, which is ours alone: Hermes Agent's `state.db` is never written.
 *
 * This build of SQLite locks with a directory that a killed process leaves behind, and would then not roll back its
 * journal. So each use holds a lock of ours, which does lapse, and the file is in write-ahead mode, which needs no rollback.
 */
import { closeSync, mkdirSync, openSync, rmSync } from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import sqlite from "node-sqlite3-wasm"
import { ConversationsFailed } from "../../domain/agent/Message.js"
import { withLock } from "../os/lock.js"
import { causeOf } from "../os/systemError.js"

/** Each step takes the file from the version of its index to the next. */
const migrations: ReadonlyArray<string> = [
  `CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, yolo INTEGER NOT NULL DEFAULT 0, updated_at REAL NOT NULL, chat TEXT);
   CREATE TABLE chats (chat TEXT PRIMARY KEY, conversation TEXT NOT NULL UNIQUE, yolo INTEGER NOT NULL);
   CREATE TABLE messages (position INTEGER PRIMARY KEY, conversation TEXT NOT NULL, role TEXT NOT NULL, json TEXT NOT NULL);
   CREATE INDEX messages_in_order ON messages (conversation, position)`
]

const transact = <A>(path: string, use: (database: sqlite.Database) => A): A => {
  closeSync(openSync(path, "a", 0o600))
  rmSync(`${path}.lock`, { recursive: true, force: true })
  const database = new sqlite.Database(path)
  try {
    database.exec("PRAGMA locking_mode = EXCLUSIVE")
    const version = Number(database.get("PRAGMA user_version")?.user_version)
    if (version > migrations.length)
      throw new ConversationsFailed({ path, reason: "a newer hermes wrote them. Upgrade this one." })
    database.exec("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; BEGIN")
    for (const [from, steps] of migrations.entries())
      if (from >= version) database.exec(`${steps}; PRAGMA user_version = ${from + 1}`)
    const result = use(database)
    database.exec("COMMIT")
    return result
  } finally {
    database.close()
  }
}

export const inDatabase = <A>(
  path: string,
  use: (database: sqlite.Database) => A
): Effect.Effect<A, ConversationsFailed> => {
  const failed = (cause: string): ConversationsFailed =>
    new ConversationsFailed({ path, reason: `${cause}. Check the file and its disk, or move it away to start anew.` })
  const attempt = <B>(action: () => B): Effect.Effect<B, ConversationsFailed> =>
    Effect.try({
      try: action,
      catch: (error) => (error instanceof ConversationsFailed ? error : failed(causeOf(error)))
    })
  return attempt(() => mkdirSync(dirname(path), { recursive: true, mode: 0o700 })).pipe(
    Effect.andThen(
      withLock(
        path,
        attempt(() => transact(path, use))
      )
    ),
    Effect.catchTag("WriteFailed", ({ reason }) => failed(reason))
  )
}
