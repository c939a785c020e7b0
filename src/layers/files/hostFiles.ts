/** Uses a path of the host only if it still is what a survey found. A container may share the directory, and swap links into it. */

import * as fs from "node:fs"
import { basename, dirname } from "node:path"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { FileFailed, failedWith } from "../../domain/files/errors.js"
import type { Found, SmallFile } from "../../domain/files/Survey.js"
import type { ByteSource, CacheBounds, Content, DirectoryEntry } from "../../services/files/Disk.js"
import { attempt as unlessFailing } from "../os/attempt.js"
import { chunkSource } from "../os/chunks.js"
import { closing } from "../os/closing.js"
import { newDraft } from "../os/drafts.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { isClosed, kindOf, stampOf } from "./surveyHost.js"

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_DIRECTORY, W_OK } = fs.constants
const chunkBytes: number = 1024 * 1024

const changed = ({ path }: Found): FileFailed => new FileFailed({ path, fault: "changed" })

const attempt = <A>(file: Found, verb: string, action: () => A): Effect.Effect<A, FileFailed> =>
  Effect.try({
    try: action,
    catch: (error) => {
      if (error instanceof FileFailed) return error
      return codeOf(error) === "ELOOP" ? changed(file) : failedWith(file.path, `cannot be ${verb} (${causeOf(error)}).`)
    }
  })

const open = (file: Found, verb: string, opening: () => number): Effect.Effect<number, FileFailed, Scope.Scope> =>
  Effect.acquireRelease(attempt(file, verb, opening), (descriptor) => Effect.sync(() => fs.closeSync(descriptor)))

/** A name for an open file that no rename can divert, where the system has one. It throws unless the file is at `real`. */
const pinned = (descriptor: number, real: string, file: Found): string => {
  const handle = `/proc/self/fd/${descriptor}`
  const hasHandles = fs.existsSync(handle)
  const place = hasHandles ? fs.readlinkSync(handle) : fs.realpathSync(real)
  if (place.toLowerCase() !== real.toLowerCase()) throw changed(file)
  return hasHandles ? handle : real
}

const openToRead = ({ real }: Found): number => fs.openSync(real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)

/** Throws unless what is open is the file that was found, as it was. */
const checkSame = (descriptor: number, file: Found): void => {
  pinned(descriptor, file.real, file)
  if (stampOf(fs.fstatSync(descriptor, { bigint: true })) !== file.stamp) throw changed(file)
}

const readWhole = (file: Found): Uint8Array =>
  closing(openToRead(file), (descriptor) => {
    const bytes = Buffer.allocUnsafe(file.size)
    checkSame(descriptor, file)
    for (let at = 0; at < file.size; ) {
      const length = fs.readSync(descriptor, bytes, at, file.size - at, at)
      if (length === 0) throw changed(file)
      at += length
    }
    checkSame(descriptor, file)
    return bytes
  })

export const readMany = (files: ReadonlyArray<Found>): Map<Found, Uint8Array> => {
  const contents = new Map<Found, Uint8Array>()
  for (const file of files) unlessFailing(() => contents.set(file, readWhole(file)))
  return contents
}

const readInChunks =
  (file: Found): ByteSource<FileFailed> =>
  (take) =>
    Effect.gen(function* () {
      const descriptor = yield* open(file, "read", () => openToRead(file))
      const isSame = attempt(file, "read", () => checkSame(descriptor, file))
      yield* isSame
      const nextChunk = chunkSource(Math.min(chunkBytes, file.size))
      for (let at = 0; at < file.size; ) {
        const chunk = nextChunk()
        const wanted = Math.min(chunk.length, file.size - at)
        const length = yield* attempt(file, "read", () => fs.readSync(descriptor, chunk, 0, wanted, at))
        if (length === 0) return yield* changed(file)
        at += length
        yield* take(length === chunk.length ? chunk : chunk.subarray(0, length))
      }
      yield* isSame
    }).pipe(Effect.scoped)

/** A prompt reads every skill, so a file of one chunk is spared the scope. */
export const read = (file: Found): ByteSource<FileFailed> =>
  file.size === 0 || file.size > chunkBytes
    ? readInChunks(file)
    : (take) =>
        Effect.flatMap(
          attempt(file, "read", () => readWhole(file)),
          take
        )

/** Enters a directory, and makes each part that is missing from inside the one above. */
const enter = (real: string, file: Found): Effect.Effect<string, FileFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const parent = fs.existsSync(real) ? undefined : yield* enter(dirname(real), file)
    const descriptor = yield* open(file, "written", () => {
      const path = parent === undefined ? real : `${parent}/${basename(real)}`
      if (parent !== undefined) fs.mkdirSync(path, { recursive: true })
      return fs.openSync(path, O_RDONLY | O_DIRECTORY | O_NONBLOCK)
    })
    return yield* attempt(file, "written", () => pinned(descriptor, real, file))
  })

export const makeDirectory = (target: Found, isPrivate: boolean): Effect.Effect<void, FileFailed> =>
  Effect.scoped(
    Effect.flatMap(enter(target.real, target), (handle) =>
      isPrivate ? attempt(target, "made", () => fs.chmodSync(handle, fs.statSync(handle).mode & 0o7700)) : Effect.void
    )
  )

/** What is at `path`, which is the target's name in its open directory. It throws unless that is what was found. */
const checkTarget = (path: string, target: Found): fs.BigIntStats | undefined => {
  const stats = fs.lstatSync(path, { bigint: true, throwIfNoEntry: false })
  if (kindOf(stats) !== target.kind || (stats && stampOf(stats) !== target.stamp)) throw changed(target)
  // A rename would get around a read-only mode.
  if (stats !== undefined) fs.accessSync(path, W_OK)
  return stats
}

const openDraft = (draft: string, target: Found, mode: number): number =>
  fs.openSync(draft, "wx", target.kind === "missing" ? mode & 0o777 : 0o600)

const putInPlace = (descriptor: number, draft: string, path: string, target: Found): void => {
  const old = checkTarget(path, target)
  if (old !== undefined) {
    unlessFailing(() => fs.fchownSync(descriptor, Number(old.uid), Number(old.gid)))
    fs.fchmodSync(descriptor, target.mode)
  }
  fs.renameSync(draft, path)
}

/** They are of one directory, which is entered and cleared of old drafts once. */
const writeSiblings = (first: Found, files: ReadonlyArray<SmallFile>): Effect.Effect<Array<SmallFile>> =>
  Effect.map(enter(dirname(first.real), first), (directory) => {
    const draft = newDraft(`${directory}/`)
    return files.filter(({ target, bytes, mode }) => {
      try {
        closing(openDraft(draft, target, mode), (descriptor) => {
          fs.writeFileSync(descriptor, bytes)
          putInPlace(descriptor, draft, `${directory}/${basename(target.real)}`, target)
        })
        return true
      } catch {
        unlessFailing(() => fs.unlinkSync(draft))
        return false
      }
    })
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => [])
  )

export const writeMany = (files: ReadonlyArray<SmallFile>): Effect.Effect<Array<SmallFile>> =>
  Effect.map(
    Effect.forEach(Object.values(Arrays.groupBy(files, ({ target }) => dirname(target.real))), (siblings) =>
      writeSiblings(siblings[0].target, siblings)
    ),
    Arrays.flatten
  )

export const write = <F>(
  target: Found,
  { size, pour, mode = 0o666 }: Content<F>
): Effect.Effect<void, FileFailed | F> =>
  Effect.gen(function* () {
    const directory = yield* enter(dirname(target.real), target)
    const [path, draft] = [`${directory}/${basename(target.real)}`, newDraft(`${directory}/`)]
    yield* attempt(target, "written", () => checkTarget(path, target))
    const descriptor = yield* open(target, "written", () => openDraft(draft, target, mode))
    yield* Effect.addFinalizer(() => Effect.ignore(Effect.try(() => fs.rmSync(draft, { force: true }))))
    let written = 0
    let fault: FileFailed | undefined
    yield* pour((chunk) => {
      written += chunk.length
      if (fault !== undefined || written > size) return Effect.void
      return Effect.catchAll(
        attempt(target, "written", () => fs.writeFileSync(descriptor, chunk)),
        (error) =>
          Effect.sync(() => {
            fault = error
          })
      )
    })
    if (fault !== undefined || written !== size)
      return yield* fault ?? new FileFailed({ path: target.path, fault: "incomplete" })
    yield* attempt(target, "written", () => putInPlace(descriptor, draft, path, target))
  }).pipe(Effect.scoped)

const entriesBelow = (directory: string, prefix: string): Array<string> =>
  fs
    .readdirSync(`${directory}/${prefix}`, { withFileTypes: true })
    .flatMap((entry) => [
      prefix + entry.name,
      ...(entry.isDirectory() && !isClosed(`${directory}/${prefix}${entry.name}`, "directory")
        ? entriesBelow(directory, `${prefix}${entry.name}/`)
        : [])
    ])

export const list = (directory: Found): Effect.Effect<ReadonlyArray<string>, FileFailed> =>
  attempt(directory, "listed", () => entriesBelow(directory.real, ""))

export const entries = (directory: string): Effect.Effect<ReadonlyArray<DirectoryEntry>> =>
  Effect.try(() =>
    fs
      .readdirSync(directory, { withFileTypes: true })
      .map((entry) => {
        const [name, isLink] = [entry.name, entry.isSymbolicLink()]
        return { name, isLink, isDirectory: isLink ? fs.existsSync(`${directory}/${name}/.`) : entry.isDirectory() }
      })
      .sort((left, right) => (left.name < right.name ? -1 : 1))
  ).pipe(Effect.orElseSucceed(() => []))

/** A file that was just stored may not have been sent yet. */
const graceMillis = 60_000

export const trim = (directory: string, { ageSeconds, bytes }: CacheBounds): Effect.Effect<void> =>
  Effect.try(() => {
    const files = fs
      .readdirSync(directory)
      .flatMap((name) => {
        const stats = fs.lstatSync(`${directory}/${name}`, { throwIfNoEntry: false })
        return stats?.isFile() ? [{ name, size: stats.size, age: Date.now() - stats.mtimeMs }] : []
      })
      .sort((left, right) => left.age - right.age)
    let total = 0
    for (const { name, size, age } of files) {
      total += size
      if (age > ageSeconds * 1000 || (total > bytes && age > graceMillis))
        fs.rmSync(`${directory}/${name}`, { force: true })
    }
  }).pipe(Effect.ignore)
