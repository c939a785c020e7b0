import type { Stats } from "node:fs"
import { lstatSync, statSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { FileRead, Format, SourceFile } from "../../domain/config/files/SourceFile.js"
import { toSourceFile } from "../../domain/config/files/SourceFile.js"
import { isCoarse, isSettled } from "../os/changeTime.js"
import { readFile } from "../os/readFile.js"
import { codeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"

const stillMillis = 250
const patienceMillis = 5000

/** A file's status, or why it has none. */
type Sighting = Stats | string

export const look = (path: string): Sighting => {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink() !== true) return stats ?? "absent"
    return statSync(path, { throwIfNoEntry: false }) ?? "a link to nothing"
  } catch (error) {
    return codeOf(error) ?? "error"
  }
}

const isSame = (now: Sighting, before: Sighting): boolean =>
  typeof now === "string" || typeof before === "string"
    ? now === before
    : now.ino === before.ino &&
      now.size === before.size &&
      now.mtimeMs === before.mtimeMs &&
      now.ctimeMs === before.ctimeMs &&
      now.mode === before.mode

/** It looks when it is called, so its result is for running at once. That makes a look cost no step of the fiber. */
export type FileReader<A> = () => Effect.Effect<SourceFile<A>>

/**
 * Makes a reader that looks at the file each time and parses it again when it has changed. A change made while the
 * process runs counts once the file has been still for 250 ms, so a half-saved file is never taken for the policy.
 * The reader returns the same object for as long as nothing changes.
 */
export const fileReader = <A>(
  format: Format<A>,
  path: string,
  startedAt: number,
  formatFor: (stats: Stats, startedAt: number) => Format<A> = () => format
): FileReader<A> => {
  let last: { readonly seen: Sighting; readonly file: SourceFile<A> } | undefined
  let lastGood: A | undefined
  /** What was last read, for as long as another save could leave the file's status as it is. */
  let unconfirmed: Uint8Array | undefined

  const isFinal = (seen: Sighting): boolean => typeof seen === "string" || isSettled(seen)

  const known = (seen: Sighting): SourceFile<A> | undefined => {
    if (last === undefined || !isSame(seen, last.seen)) return undefined
    if (unconfirmed === undefined) return last.file
    const [wasFinal, read] = [isFinal(seen), readFile(path)]
    if (read.state !== "read" || Buffer.compare(read.bytes, unconfirmed) !== 0) return undefined
    if (wasFinal) unconfirmed = undefined
    return last.file
  }

  const take = (seen: Sighting, read: FileRead, wasFinal = true): SourceFile<A> => {
    const file = toSourceFile(typeof seen === "string" ? format : formatFor(seen, startedAt), path, read, lastGood)
    if (file.problem === undefined) lastGood = file.content
    last = { seen, file }
    unconfirmed = wasFinal || read.state !== "read" ? undefined : read.bytes
    return file
  }

  const stillFor = (seen: Sighting): number => {
    if (typeof seen !== "string" && isCoarse(seen) && !isSettled(seen)) return 0
    const changedAt = typeof seen === "string" ? undefined : Math.floor(seen.ctimeMs)
    const predatesUs = last === undefined && (changedAt === undefined || changedAt <= startedAt)
    return predatesUs ? stillMillis : changedAt === undefined ? 0 : Math.max(0, Date.now() - changedAt)
  }

  const settle = (seen: Sighting, deadline: number): Effect.Effect<SourceFile<A>> =>
    Effect.gen(function* () {
      const wait = stillMillis - stillFor(seen)
      if (wait > 0) yield* pause(wait)
      const [wasFinal, read] = [isFinal(seen), readFile(path)]
      const now = look(path)
      const file = known(now)
      if (file !== undefined) return file
      if (isSame(now, seen)) return take(now, read, wasFinal)
      if (Date.now() < deadline) return yield* settle(now, deadline)
      return take("restless", { state: "unreadable", cause: "it keeps changing" })
    })

  return () => {
    const seen = look(path)
    const file = known(seen)
    return file === undefined ? settle(seen, Date.now() + patienceMillis) : Effect.succeed(file)
  }
}

export const watchFile = <A>(format: Format<A>, path: string, startedAt: number): Effect.Effect<SourceFile<A>> =>
  Effect.suspend(fileReader(format, path, startedAt))

/** Remembers the last result, for as long as each argument is the same object as before. */
export const whileUnchanged = <Args extends ReadonlyArray<unknown>, A>(
  compute: (...args: Args) => A
): ((...args: Args) => A) => {
  let last: { readonly args: Args; readonly value: A } | undefined
  return (...args) => {
    if (last === undefined || last.args.some((arg, index) => arg !== args[index]))
      last = { args, value: compute(...args) }
    return last.value
  }
}
