/**
 * `conversations.db`, which is ours alone: Hermes Agent's `state.db` is never written.
 *
 * This build of SQLite locks with a directory that a killed process leaves behind, and would then not roll back its
 * journal. So each use holds a lock of ours, which does lapse, and the file is in write-ahead mode, which needs no rollback.
 * The lock and the sync cost far more than a statement, so the uses that wait share one transaction.
 * A gateway uses the file eight times in a turn, so it keeps the file and the lock until another process wants them.
 */

import { closeSync, existsSync, fsyncSync, openSync, rmSync, statSync } from "node:fs"
import { dirname } from "node:path"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import type sqlite from "node-sqlite3-wasm"
import { ConversationsFailed } from "../../domain/agent/Message.js"
import { WriteFailed } from "../../domain/config/errors.js"
import { closing } from "../os/closing.js"
import { withCheckedLock } from "../os/lock.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"
import { PreparingDatabase } from "./PreparingDatabase.js"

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
/** A file that is kept open is looked at this often. It is closed when idle, and well before its lock would lapse. */
const [lookMillis, longestIdleMillis, longestOpenMillis] = [500, 4000, 15_000]

let keepers = 0
const isKeptOpen = (): boolean => keepers > 0

/** A use that fails leaves the others' changes alone. */
const runApart = (database: sqlite.Database, { run }: Use): Outcome => {
  database.run("SAVEPOINT one")
  const outcome = Either.try({ try: () => run(database), catch: (error) => error })
  // A full disk ends the whole transaction.
  if (Either.isLeft(outcome) && !database.inTransaction) throw outcome.left
  if (Either.isLeft(outcome)) database.run("ROLLBACK TO one")
  database.run("RELEASE one")
  return outcome
}

const open = (path: string): sqlite.Database => {
  closeSync(openSync(path, "a", 0o600))
  rmSync(`${path}.lock`, { recursive: true, force: true })
  return new PreparingDatabase(path)
}

/** The log is a new file, so what is synced to it lasts only once its name does. */
const syncFolderOf = (path: string): void =>
  closing(openSync(dirname(path), "r"), (folder) => {
    try {
      fsyncSync(folder)
    } catch (error) {
      // Some file systems cannot sync a directory.
      if (codeOf(error) !== "EINVAL") throw error
    }
  })

const setUp = (path: string, database: sqlite.Database, staysOpen: boolean): void => {
  database.exec("PRAGMA locking_mode = EXCLUSIVE")
  const version = Number(database.get("PRAGMA user_version")?.user_version)
  if (version > migrations.length)
    throw new ConversationsFailed({ path, reason: "a newer hermes wrote them. Upgrade this one." })
  // Closing syncs the log and then the file, so a commit just before that needs no sync of its own.
  const synchronous = staysOpen ? "FULL" : "NORMAL"
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${synchronous}; PRAGMA secure_delete = ON`)
  for (const [from, steps] of migrations.entries())
    if (from >= version) database.exec(`BEGIN; ${steps}; PRAGMA user_version = ${from + 1}; COMMIT`)
  if (!staysOpen) return
  // In kB. A hundred files may be open, and this memory is never given back.
  database.exec("PRAGMA cache_size = -256")
  syncFolderOf(path)
}

const transact = (database: sqlite.Database, uses: ReadonlySet<Use>): Map<Use, Outcome> => {
  const outcomes = new Map<Use, Outcome>()
  const deadline = performance.now() + longestBatchMillis
  database.run("BEGIN")
  for (const use of uses) {
    outcomes.set(use, runApart(database, use))
    if (performance.now() > deadline) break
  }
  database.run("COMMIT")
  return outcomes
}

interface Waiting {
  /** In the order in which they came. */
  readonly uses: Set<Use>
  readonly changed: Effect.Latch
  readonly ended: Effect.Latch
}

/** By path. */
const waiting = new Map<string, Waiting>()

const settle = ({ uses }: Waiting, outcomes: ReadonlyMap<Use, Outcome>): void => {
  for (const [use, outcome] of outcomes) if (uses.delete(use)) use.settle(outcome)
}

const attempt = <A>(run: () => A): Effect.Effect<A, unknown> => Effect.try({ try: run, catch: (error) => error })

const inLine: Array<() => void> = []

const callNext = (): void => {
  const next = inLine.shift()
  if (inLine.length > 0) setImmediate(callNext)
  next?.()
}

/** Only one file is worked on in a round of the event loop, so that many busy profiles do not stall it together. */
const nextRound: Effect.Effect<void> = Effect.async((resume) => {
  if (inLine.push(() => resume(Effect.void)) === 1) setImmediate(callNext)
})

const inodeOf = (path: string): bigint | undefined =>
  Either.getOrUndefined(Either.try(() => statSync(path, { bigint: true }).ino))

/** Commits uses as they come, while `path` is the file that was opened: the next process would not find them in another. */
const serve = Effect.fnUntraced(function* (
  path: string,
  database: sqlite.Database,
  queue: Waiting,
  isHeld: () => boolean,
  isWanted: () => boolean
): Effect.fn.Return<void, unknown> {
  const [openedAt, inode] = [performance.now(), inodeOf(path)]
  let [isOver, usedAt] = [false, openedAt]
  const timer = setInterval(() => {
    const now = performance.now()
    isOver ||= now - openedAt > longestOpenMillis || now - usedAt > longestIdleMillis || isWanted() || !isHeld()
    if (isOver) queue.changed.unsafeOpen()
  }, lookMillis)
  yield* Effect.gen(function* () {
    while (isHeld() && inodeOf(path) === inode) {
      if (queue.uses.size > 0) settle(queue, yield* attempt(() => transact(database, queue.uses)))
      if (isOver || !isKeptOpen()) return
      usedAt = performance.now()
      queue.changed.unsafeClose()
      if (queue.uses.size === 0) yield* queue.changed.await
      yield* nextRound
    }
  }).pipe(Effect.ensuring(Effect.sync(() => clearInterval(timer))))
})

/** Gives the outcomes that count only now that the file is closed. */
const openOnce = (path: string, queue: Waiting): Effect.Effect<ReadonlyMap<Use, Outcome>, unknown> =>
  withCheckedLock(path, (isHeld, isWanted) =>
    Effect.acquireUseRelease(
      attempt(() => open(path)),
      (database) => {
        const staysOpen = isKeptOpen()
        return Effect.zipRight(
          attempt(() => setUp(path, database, staysOpen)),
          staysOpen
            ? Effect.as(serve(path, database, queue, isHeld, isWanted), new Map())
            : attempt(() => transact(database, queue.uses))
        )
      },
      // Closing copies the log into the file. If another process has taken over, that would undo its changes.
      (database) => Effect.sync(() => (isHeld() || !existsSync(path)) && database.close())
    )
  )

const commitAll = (path: string, queue: Waiting): Effect.Effect<void> =>
  Effect.gen(function* () {
    yield* nextRound
    while (queue.uses.size > 0) {
      const startedAt = performance.now()
      const outcomes = yield* Effect.catchAllCause(openOnce(path, queue), (cause) =>
        Effect.succeed(new Map([...queue.uses].map((use) => [use, Either.left(Cause.squash(cause))])))
      )
      settle(queue, outcomes)
      // Under load, a rest lets the next batch grow, and lets other processes take the lock.
      if (outcomes.size > 2 || isKeptOpen())
        yield* pause(Math.min(longestRestMillis, 3 * (performance.now() - startedAt)))
      yield* nextRound
    }
    waiting.delete(path)
    queue.ended.unsafeOpen()
  })

const closeAll: Effect.Effect<void> = Effect.suspend(() =>
  Effect.forEach([...waiting.values()], ({ changed, ended }) => Effect.zipRight(changed.open, ended.await), {
    concurrency: "unbounded",
    discard: true
  })
)

/** Within the scope, a file stays open for the uses that follow. Its end waits until all are closed. */
export const keepOpen: Effect.Effect<void, never, Scope.Scope> = Effect.asVoid(
  Effect.acquireRelease(
    Effect.sync(() => keepers++),
    () => (--keepers === 0 ? closeAll : Effect.void)
  )
)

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
    const known = waiting.get(path)
    const queue = known ?? { uses: new Set(), changed: Effect.unsafeMakeLatch(), ended: Effect.unsafeMakeLatch() }
    queue.uses.add(own)
    queue.changed.unsafeOpen()
    if (known === undefined) {
      waiting.set(path, queue)
      Effect.runFork(commitAll(path, queue))
    }
    return Effect.sync(() => void queue.uses.delete(own))
  })
