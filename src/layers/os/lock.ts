/**
 * A lock between processes that its holder's death releases. The lock is a directory with one entry, named after the
 * holder. Renaming a directory onto it succeeds only while it is missing or empty, and a dead holder's entry is removed
 * by its unique name, so two processes that both find it dead cannot both get in.
 */

import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync, utimesSync } from "node:fs"
import * as Effect from "effect/Effect"
import { WriteFailed } from "../../domain/config/errors.js"
import { attempt } from "./attempt.js"
import { isRunning, processSpace } from "./processes.js"
import { randomHex } from "./random.js"
import { causeOf, codeOf } from "./systemError.js"
import { pause } from "./within.js"

/** Locks are held for milliseconds, or renewed. Age decides where the holder cannot be seen: on another machine, say. */
const abandonedMillis = 30_000
const patienceMillis = 45_000

/** A process that waits gives the lock's directory this time. */
const wanted = new Date(0)

const ignoring = (codes: ReadonlyArray<string>, action: () => void): boolean => {
  try {
    action()
    return true
  } catch (error) {
    if (codes.includes(codeOf(error) ?? "")) return false
    throw error
  }
}

const evictDead = (lock: string): void => {
  ignoring(["ENOENT"], () => {
    for (const holder of readdirSync(lock)) {
      const [pid, space] = holder.split("@")
      const dead = space === processSpace() && !isRunning(Number(pid))
      if (dead || Date.now() - statSync(`${lock}/${holder}`).mtimeMs > abandonedMillis) rmdirSync(`${lock}/${holder}`)
    }
  })
}

const tryAcquire = (lock: string, holder: string): boolean => {
  const claim = `${lock}.${randomHex(12)}`
  let taken = false
  try {
    // Not recursive: a lock must not bring back a directory that was deleted.
    mkdirSync(claim)
    mkdirSync(`${claim}/${holder}`)
    taken = ignoring(["ENOTEMPTY", "EEXIST"], () => renameSync(claim, lock))
    if (!taken) evictDead(lock)
    if (!taken) attempt(() => utimesSync(lock, wanted, wanted))
    return taken
  } finally {
    if (!taken) rmSync(claim, { recursive: true, force: true })
  }
}

const locked = <A, E, R>(
  path: string,
  patience: number,
  use: (entry: string) => Effect.Effect<A, E, R>,
  whenBusy?: Effect.Effect<never, E>
): Effect.Effect<A, E | WriteFailed, R> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      const lock = `${path}.hermes-lock`
      const holder = `${process.pid}@${processSpace()}@${randomHex(12)}`
      const deadline = Date.now() + patience
      const take = Effect.try({
        try: () => tryAcquire(lock, holder),
        catch: (error) => new WriteFailed({ path, reason: causeOf(error) })
      })
      for (let isFirst = true; !(yield* take); isFirst = false) {
        // The first attempt may only have evicted a dead holder.
        if (Date.now() > deadline && !isFirst)
          return yield* whenBusy ?? new WriteFailed({ path, reason: `another process holds ${lock}` })
        yield* restore(pause(5 + Math.random() * 20))
      }
      const release = Effect.try(() => {
        rmdirSync(`${lock}/${holder}`)
        rmdirSync(lock)
      })
      // The second step fails when the next holder is already in.
      return yield* Effect.ensuring(restore(use(`${lock}/${holder}`)), Effect.ignore(release))
    })
  )

/** Runs `effect` while no other holder of the lock for `path` runs. */
export const withLock = <A, E>(path: string, effect: Effect.Effect<A, E>): Effect.Effect<A, E | WriteFailed> =>
  locked(path, patienceMillis, () => effect)

/** The same for a holder that waits in between. One that is suspended meanwhile loses the lock, which `isHeld` tells. */
export const withCheckedLock = <A, E>(
  path: string,
  use: (isHeld: () => boolean, isWanted: () => boolean) => Effect.Effect<A, E>
): Effect.Effect<A, E | WriteFailed> =>
  locked(path, patienceMillis, (entry) =>
    use(
      () => existsSync(entry),
      () => attempt(() => statSync(`${entry}/..`).mtimeMs) === wanted.getTime()
    )
  )

const renewing = <A, E, R>(entry: string, effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.sync(() => setInterval(() => attempt(() => utimesSync(entry, new Date(), new Date())), abandonedMillis / 6)),
    () => effect,
    (timer) => Effect.sync(() => clearInterval(timer))
  )

/** The same for work that takes minutes. Its holder renews the lock, and the others wait for as long as it does. */
export const withLongLock = <A, E>(path: string, effect: Effect.Effect<A, E>): Effect.Effect<A, E | WriteFailed> =>
  locked(path, Number.POSITIVE_INFINITY, (entry) => renewing(entry, effect))

/** A long lock that nobody waits for. A process that is suspended loses it, which `isHeld` tells. */
export const withLockOrElse = <A, E, R>(
  path: string,
  use: (isHeld: () => boolean) => Effect.Effect<A, E, R>,
  whenBusy: Effect.Effect<never, E>
): Effect.Effect<A, E | WriteFailed, R> =>
  locked(
    path,
    0,
    (entry) =>
      renewing(
        entry,
        use(() => existsSync(entry))
      ),
    whenBusy
  )

/** For a caller that knows the holder of a `withLockOrElse` to be dead, though it cannot be seen from here. */
export const breakLock = (path: string): Effect.Effect<void> =>
  Effect.ignore(Effect.try(() => rmSync(`${path}.hermes-lock`, { recursive: true, force: true })))
