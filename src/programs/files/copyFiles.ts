/** Copies between the host and the session's sandbox. Each file is judged where it is and where it goes. */
import * as Effect from "effect/Effect"
import { batchesOf, pathRoom } from "../../domain/files/batches.js"
import { FileFailed, failedWith, unreadable } from "../../domain/files/errors.js"
import { joinPath } from "../../domain/files/mounts.js"
import type { Found, SmallFile } from "../../domain/files/Survey.js"
import { smallFileBytes } from "../../domain/files/Survey.js"
import { baseName } from "../../domain/text/paths.js"
import type { ByteSource } from "../../services/files/Disk.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { FileEffect, FileError, FileSystem, Judged } from "./FileSystem.js"
import { hostFileSystem, judge, judgeAll, sandboxFileSystem, unwritable, whenAllowed } from "./FileSystem.js"

export interface CopyRequest {
  readonly direction: "in" | "out"
  readonly source: string
  readonly destination: string
  readonly onProgress?:
    | ((progress: { readonly path: string; readonly done: number; readonly total: number }) => Effect.Effect<void>)
    | undefined
}

export interface CopyReport {
  /** Where the copy is. */
  readonly destination: string
  readonly files: number
  readonly bytes: number
  /** What a folder holds that was not copied. */
  readonly skipped: ReadonlyArray<{ readonly path: string; readonly reason: string }>
}

interface Pair {
  readonly from: Judged
  readonly to: Judged
  /** A link in a folder is neither followed nor copied: on the other side it would mean another file. */
  readonly isLink?: boolean
}

const mostEntries = 100_000
const mostInBatch = 1000
/** A batch of small files is held in memory. */
const batchBytes: number = 4 * 1024 * 1024

/** A small file that both sides allow with no question. These travel together, under their folder's audit entries. */
const isLight = ({ from, to, isLink }: Pair): boolean =>
  isLink === false &&
  from.found.kind === "file" &&
  from.found.size <= smallFileBytes &&
  unwritable(to.found) === undefined &&
  [from, to].every(({ verdict }) => verdict.verdict === "allow")

const pairsBelow = (from: FileSystem, to: FileSystem, source: Found, target: Found): FileEffect<Array<Pair>> =>
  Effect.gen(function* () {
    const names = yield* from.disk.list(source)
    if (names.length > mostEntries)
      return yield* failedWith(source.path, `holds more than ${mostEntries} entries. Make an archive of it.`)
    const pairs: Array<Pair> = []
    const prefix = Math.max(source.real.length, target.real.length)
    for (const batch of batchesOf(names, [mostInBatch, () => 1], [pathRoom, (name) => prefix + name.length])) {
      const sources = yield* judgeAll(
        from,
        "read",
        batch.map((name) => joinPath(source.real, name))
      )
      const targets = yield* judgeAll(
        to,
        "write",
        batch.map((name) => joinPath(target.real, name))
      )
      for (const [index, each] of sources.entries()) {
        const other = targets[index] as Judged
        pairs.push({ from: each, to: other, isLink: [each, other].some(({ found }) => found.real !== found.path) })
      }
    }
    return pairs
  })

/** As `cp -R` does: a destination that is a directory gets the source under its own name, and `folder/.` means its content. */
export const copyFiles = ({ direction, source, destination, onProgress }: CopyRequest): FileEffect<CopyReport> =>
  Effect.gen(function* () {
    const policy = yield* (yield* TerminalScope).policy
    const [host, sandbox] = [yield* hostFileSystem(policy), yield* sandboxFileSystem(policy)]
    const [from, to] = direction === "in" ? [host, sandbox] : [sandbox, host]
    const origin = yield* judge(from, "read", source)
    const isFolder = origin.found.kind === "directory"
    const fault = isFolder ? undefined : unreadable(origin.found)
    if (fault !== undefined || origin.verdict.verdict === "block")
      yield* whenAllowed(from, "cp", origin, fault ?? Effect.void)
    const name = baseName(origin.found.written.replace(/\/+$/, ""))
    const [given, inside] = (yield* judgeAll(to, "write", [destination, joinPath(destination, name)])) as [
      Judged,
      Judged
    ]
    const goesInside =
      (given.found.kind === "directory" || (destination.endsWith("/") && !isFolder)) && !/^\.{0,2}$/.test(name)
    const target = goesInside ? inside : given

    const top: Pair = { from: origin, to: target }
    const pairs = isFolder ? yield* pairsBelow(from, to, origin.found, target.found) : []
    const total = [top, ...pairs].reduce(
      (sum, pair) => sum + (pair.from.found.kind === "file" ? pair.from.found.size : 0),
      0
    )
    const report = {
      destination: target.found.real,
      files: 0,
      bytes: 0,
      skipped: [] as Array<CopyReport["skipped"][number]>
    }

    let done = 0
    const transfer = ({ from: { found: file }, to: { found: copy } }: Pair): FileEffect<void> =>
      Effect.gen(function* () {
        if (file.kind === "directory")
          return copy.kind === "directory" ? undefined : yield* to.disk.makeDirectory(copy, (file.mode & 0o077) === 0)
        const pour: ByteSource<FileError> = (take) =>
          from.disk.read(file)((chunk) => {
            done += chunk.length
            return Effect.zipRight(take(chunk), onProgress?.({ path: file.path, done, total }) ?? Effect.void)
          })
        yield* unreadable(file) ?? unwritable(copy) ?? to.disk.write(copy, { size: file.size, mode: file.mode, pour })
        report.files++
        report.bytes += file.size
      })
    const ifAllowed = (pair: Pair, use: FileEffect<void>): FileEffect<void> =>
      whenAllowed(from, "cp", pair.from, whenAllowed(to, "cp", pair.to, use))
    const skip = (pair: Pair, { message }: FileError): void =>
      void report.skipped.push({ path: pair.from.found.path, reason: message })

    const copyOrSkip = (pair: Pair): FileEffect<void> =>
      Effect.catchIf(
        pair.isLink
          ? failedWith(pair.from.found.path, "is a link, or would be written through one.")
          : ifAllowed(pair, transfer(pair)),
        (error) => error._tag === "FileRefused" || error._tag === "FileFailed",
        (error) => Effect.sync(() => skip(pair, error))
      )

    /** A file that does not arrive with the others is tried alone, which tells why. */
    const copyTogether = (batch: ReadonlyArray<Pair>): FileEffect<void> =>
      Effect.gen(function* () {
        const contents = yield* from.disk.readMany(batch.map((pair) => pair.from.found))
        const files = batch.flatMap(({ from: { found }, to: { found: target } }): Array<SmallFile> => {
          const bytes = contents.get(found)
          return bytes === undefined ? [] : [{ target, bytes, mode: found.mode }]
        })
        const written = new Set((yield* to.disk.writeMany(files)).map((file) => file.target))
        for (const pair of batch) {
          const { path, size } = pair.from.found
          if (!written.has(pair.to.found)) yield* copyOrSkip(pair)
          else {
            report.files++
            report.bytes += size
            done += size
            if (onProgress !== undefined) yield* onProgress({ path, done, total })
          }
        }
      }).pipe(
        Effect.catchTag("FileFailed", ({ fault, detail }) =>
          Effect.sync(() => {
            for (const pair of batch) skip(pair, new FileFailed({ path: pair.to.found.path, fault, detail }))
          })
        )
      )

    const batches = batchesOf(
      pairs.filter(isLight),
      [mostInBatch, () => 1],
      [batchBytes, (pair) => pair.from.found.size],
      [pathRoom, (pair) => Math.max(pair.from.found.real.length, pair.to.found.real.length)]
    )
    const copyAll = Effect.gen(function* () {
      yield* transfer(top)
      for (const pair of pairs) if (!isLight(pair)) yield* copyOrSkip(pair)
      for (const batch of batches) yield* copyTogether(batch)
    })
    yield* ifAllowed(top, copyAll)
    return report
  })
