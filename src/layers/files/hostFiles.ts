/** Uses a path of the host only if it still is what a survey found. A container may share the directory, and swap links into it. */
import * as fs from "node:fs"
import { basename, dirname } from "node:path"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { FileFailed, failedWith } from "../../domain/files/errors.js"
import type { Found } from "../../domain/files/Survey.js"
import type { ByteSource, CacheBounds, Content, DirectoryEntry } from "../../services/files/Disk.js"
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

export const read =
  (file: Found): ByteSource<FileFailed> =>
  (take) =>
    Effect.gen(function* () {
      const descriptor = yield* open(file, "read", () => fs.openSync(file.real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK))
      const isSame = attempt(file, "read", () => {
        pinned(descriptor, file.real, file)
        if (stampOf(fs.fstatSync(descriptor, { bigint: true })) !== file.stamp) throw changed(file)
      })
      yield* isSame
      for (let at = 0; at < file.size; ) {
        const chunk = Buffer.allocUnsafe(Math.min(chunkBytes, file.size - at))
        const length = yield* attempt(file, "read", () => fs.readSync(descriptor, chunk, 0, chunk.length, at))
        if (length === 0) return yield* changed(file)
        at += length
        yield* take(chunk.subarray(0, length))
      }
      yield* isSame
    }).pipe(Effect.scoped)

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

export const write = <F>(
  target: Found,
  { size, pour, mode = 0o666 }: Content<F>
): Effect.Effect<void, FileFailed | F> =>
  Effect.gen(function* () {
    const directory = yield* enter(dirname(target.real), target)
    const [path, draft] = [`${directory}/${basename(target.real)}`, newDraft(`${directory}/`)]
    const current = attempt(target, "written", () => {
      const stats = fs.lstatSync(path, { bigint: true, throwIfNoEntry: false })
      if (kindOf(stats) !== target.kind || (stats && stampOf(stats) !== target.stamp)) throw changed(target)
      // A rename would get around a read-only mode.
      if (stats !== undefined) fs.accessSync(path, W_OK)
      return stats
    })
    const old = yield* current
    const descriptor = yield* open(target, "written", () =>
      fs.openSync(draft, "wx", old === undefined ? mode & 0o777 : 0o600)
    )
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
    yield* current
    if (old !== undefined)
      yield* Effect.ignore(Effect.try(() => fs.fchownSync(descriptor, Number(old.uid), Number(old.gid))))
    yield* attempt(target, "written", () => {
      if (old !== undefined) fs.fchmodSync(descriptor, target.mode)
      fs.renameSync(draft, path)
    })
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
