/**
 * `conversations.db`, which is ours alone: Hermes Agent's `state.db` is never written.
 *
 * This build of SQLite locks with a directory that a killed process leaves behind, and would then not roll back its
 * journal. So each use holds a lock of ours, which does lapse, and the file is in write-ahead mode, which needs no rollback.
 * The lock and the sync cost far more than a statement, so the uses that wait share one transaction.
 */
import { closeSync, openSync, rmSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import sqlite from "node-sqlite3-wasm"
import { ConversationsFailed } from "../../domain/agent/Message.js"
import { WriteFailed } from "../../domain/config/errors.js"
import { withLock } from "../os/lock.js"
import { causeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"

/** Each step takes the file from the version of its index to the next. */
const migrations: ReadonlyArray<string> = [
  `CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, yolo INTEGER NOT NULL DEFAULT 0, updated_at REAL NOT NULL, chat TEXT);
   CREATE TABLE chats (chat TEXT PRIMARY KEY, conversation TEXT NOT NULL UNIQUE, yolo INTEGER NOT NULL);
   CREATE TABLE messages (position INTEGER PRIMARY KEY, conversation TEXT NOT NULL, role TEXT NOT NULL, json TEXT NOT NULL);
   CREATE INDEX messages_in_order ON messages (conversation, position)`,
  `CREATE TABLE inbox (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, queue TEXT NOT NULL, started INTEGER NOT NULL DEFAULT 0, json TEXT NOT NULL);
   CREATE TABLE outbox (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, json TEXT NOT NULL);
   CREATE TABLE seen (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
   CREATE INDEX seen_by_age ON seen (at);
   CREATE TABLE usage (day TEXT NOT NULL, account TEXT NOT NULL, tokens INTEGER NOT NULL, PRIMARY KEY (day, account)) WITHOUT ROWID`
]

type Outcome = Either.Either<unknown, unknown>

interface Use {
  readonly run: (database: sqlite.Database) => unknown
  readonly settle: (outcome: Outcome) => void
}

/** A transaction holds up the event loop, so after this long the other uses wait for the next one. */
const longestBatchMillis = 20
const longestRestMillis = 50

/** A use that fails leaves the others' changes alone. */
const runApart = (database: sqlite.Database, { run }: Use): Outcome => {
  database.exec("SAVEPOINT one")
  const outcome = Either.try({ try: () => run(database), catch: (error) => error })
  // A full disk ends the whole transaction.
  if (Either.isLeft(outcome) && !database.inTransaction) throw outcome.left
  database.exec(Either.isLeft(outcome) ? "ROLLBACK TO one; RELEASE one" : "RELEASE one")
  return outcome
}

const transact = (path: string, uses: ReadonlySet<Use>): Map<Use, Outcome> => {
  closeSync(openSync(path, "a", 0o600))
  rmSync(`${path}.lock`, { recursive: true, force: true })
  const database = new sqlite.Database(path)
  try {
    database.exec("PRAGMA locking_mode = EXCLUSIVE")
    const version = Number(database.get("PRAGMA user_version")?.user_version)
    if (version > migrations.length)
      throw new ConversationsFailed({ path, reason: "a newer hermes wrote them. Upgrade this one." })
    // Closing syncs the log and then the file, so the commit needs no sync of its own.
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; BEGIN")
    for (const [from, steps] of migrations.entries())
      if (from >= version) database.exec(`${steps}; PRAGMA user_version = ${from + 1}`)
    const outcomes = new Map<Use, Outcome>()
    const deadline = performance.now() + longestBatchMillis
    for (const use of uses) {
      outcomes.set(use, runApart(database, use))
      if (performance.now() > deadline) break
    }
    database.exec("COMMIT")
    return outcomes
  } finally {
    database.close()
  }
}

/** By path, in the order in which they came. */
const waiting = new Map<string, Set<Use>>()

const nextRound: Effect.Effect<void> = Effect.async((resume) => void setImmediate(() => resume(Effect.void)))

const commitAll = (path: string, uses: Set<Use>): Effect.Effect<void> =>
  Effect.gen(function* () {
    yield* nextRound
    while (uses.size > 0) {
      const startedAt = performance.now()
      const outcomes = yield* withLock(
        path,
        Effect.try({ try: () => transact(path, uses), catch: (error) => error })
      ).pipe(Effect.catchAll((error) => Effect.succeed(new Map([...uses].map((use) => [use, Either.left(error)])))))
      for (const [use, outcome] of outcomes) if (uses.delete(use)) use.settle(outcome)
      // Under load, a rest lets the next batch grow, and lets other processes take the lock.
      yield* outcomes.size > 2 ? pause(Math.min(longestRestMillis, 3 * (performance.now() - startedAt))) : nextRound
    }
    waiting.delete(path)
  })

const explain = (path: string, error: unknown): ConversationsFailed => {
  if (error instanceof ConversationsFailed) return error
  const cause = error instanceof WriteFailed ? error.reason : causeOf(error)
  return new ConversationsFailed({
    path,
    reason: `${cause}. Check the file and its disk, or move it away to start anew.`
  })
}

/** Runs `use` whole or not at all, after the uses that came before it. Its changes are on disk when this returns. */
export const inDatabase = <A>(
  path: string,
  use: (database: sqlite.Database) => A
): Effect.Effect<A, ConversationsFailed> =>
  Effect.async<A, ConversationsFailed>((resume) => {
    const own: Use = {
      run: use,
      settle: (outcome) => resume(Either.mapLeft(outcome as Either.Either<A, unknown>, (error) => explain(path, error)))
    }
    const uses = (waiting.get(path) ?? new Set<Use>()).add(own)
    if (!waiting.has(path)) {
      waiting.set(path, uses)
      Effect.runFork(commitAll(path, uses))
    }
    return Effect.sync(() => void uses.delete(own))
  })
