/**
 * The lock that orders a log's writers. It is taken for every line, so it is only a symbolic link that names its holder:
 * two system calls, where `withLock` makes a dozen. That one serves to remove a dead holder's link.
 */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import { WriteFailed } from "../../domain/config/errors.js"
import { attempt } from "../os/attempt.js"
import { withLock } from "../os/lock.js"
import { makeDirectory } from "../os/makeDirectory.js"
import { isRunning, processSpace } from "../os/processes.js"
import { writing } from "../os/replaceFile.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"
import type { LogPlace } from "./logFiles.js"
import { besideLog, logOf } from "./logFiles.js"

/** It is held for microseconds. Age decides where the holder is suspended, or in another container. */
const abandonedMillis = 5000

const longestPauseMillis = 32

let ownSpace: string | undefined

const space = (): string => {
  ownSpace ??= processSpace()
  return ownSpace
}

const acquire = (place: LogPlace, lock: string, hasFolder = false): boolean => {
  try {
    fs.symlinkSync(`${process.pid}@${space()}`, lock)
    return true
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false
    if (codeOf(error) !== "ENOENT" || hasFolder) throw error
    makeDirectory(place.folder, place.within)
    return acquire(place, lock, true)
  }
}

const isAbandoned = (lock: string): boolean => {
  const holderNow = (): string | undefined => attempt(() => fs.readlinkSync(lock))
  const holder = holderNow()
  const [pid, where] = holder?.split("@") ?? []
  // A holder may let go and end between two looks.
  if (where === space() && !isRunning(Number(pid))) return holderNow() === holder
  const taken = fs.lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs
  return taken !== undefined && Math.abs(Date.now() - taken) > abandonedMillis
}

/** Waits a little for the holder, or removes the link of one that is gone. */
const awaitRelease = (log: string, lock: string, patience: number): Effect.Effect<unknown, WriteFailed> => {
  const abandoned = writing(log, () => isAbandoned(lock))
  const evict = Effect.whenEffect(
    writing(lock, () => fs.unlinkSync(lock)),
    abandoned
  )
  return Effect.flatMap(abandoned, (isSo) => (isSo ? withLock(log, evict) : pause(Math.random() * patience)))
}

const releasing = <A>(lock: string, action: () => A): A => {
  try {
    return action()
  } finally {
    attempt(() => fs.unlinkSync(lock))
  }
}

/** Runs `action` while no other writer of the log runs its own. */
export const whileLocked = <A>(place: LogPlace, action: () => A): Effect.Effect<A, WriteFailed> => {
  const [log, lock] = [logOf(place), besideLog(place, "lock")]
  const run = (patience: number): Effect.Effect<A, WriteFailed> =>
    Effect.suspend(() => {
      try {
        if (acquire(place, lock)) return Effect.succeed(releasing(lock, action))
      } catch (error) {
        return new WriteFailed({ path: log, reason: causeOf(error) })
      }
      return Effect.flatMap(awaitRelease(log, lock, patience), () => run(Math.min(2 * patience, longestPauseMillis)))
    })
  return run(2)
}
