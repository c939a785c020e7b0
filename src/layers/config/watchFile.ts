import type { Stats } from "node:fs"
import { statSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { FileRead, Format, SourceFile } from "../../domain/config/files/SourceFile.js"
import { toSourceFile } from "../../domain/config/files/SourceFile.js"
import { readFile } from "../os/readFile.js"
import { codeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"

const stillMillis = 250
const patienceMillis = 5000

/** A file's status, or why it has none. */
type Sighting = Stats | string

export const look = (path: string): Sighting => {
  try {
    return statSync(path, { throwIfNoEntry: false }) ?? "absent"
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

  const take = (seen: Sighting, read: FileRead): SourceFile<A> => {
    const file = toSourceFile(typeof seen === "string" ? format : formatFor(seen, startedAt), path, read, lastGood)
    if (file.problem === undefined) lastGood = file.content
    last = { seen, file }
    return file
  }

  const stillFor = (seen: Sighting): number => {
    const changedAt = typeof seen === "string" ? undefined : Math.floor(seen.ctimeMs)
    const predatesUs = last === undefined && (changedAt === undefined || changedAt <= startedAt)
    return predatesUs ? stillMillis : changedAt === undefined ? 0 : Math.max(0, Date.now() - changedAt)
  }

  const settle = (seen: Sighting, deadline: number): Effect.Effect<SourceFile<A>> =>
    Effect.gen(function* () {
      const wait = stillMillis - stillFor(seen)
      if (wait > 0) yield* pause(wait)
      const read = readFile(path)
      const now = look(path)
      if (last !== undefined && isSame(now, last.seen)) return last.file
      if (isSame(now, seen)) return take(now, read)
      if (Date.now() < deadline) return yield* settle(now, deadline)
      return take("restless", { state: "unreadable", cause: "it keeps changing" })
    })

  return () => {
    const seen = look(path)
    return last !== undefined && isSame(seen, last.seen)
      ? Effect.succeed(last.file)
      : settle(seen, Date.now() + patienceMillis)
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
