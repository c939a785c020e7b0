/** Copies between the host and the session's sandbox. Each file is judged where it is and where it goes. */
import * as Effect from "effect/Effect"
import { failedWith, unreadable } from "../../domain/files/errors.js"
import { joinPath } from "../../domain/files/mounts.js"
import type { Found } from "../../domain/files/Survey.js"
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

const batchSize = 100
const mostEntries = 100_000
const smallFilesAtOnce = 50

/** Those that raise no question are copied side by side, so that the sandbox's disk can send many in one command. */
const isLight = ({ from, to }: Pair): boolean =>
  from.found.kind === "file" &&
  from.found.size <= smallFileBytes &&
  [from, to].every(({ verdict }) => verdict.verdict === "allow")

const pairsBelow = (from: FileSystem, to: FileSystem, source: Found, target: Found): FileEffect<Array<Pair>> =>
  Effect.gen(function* () {
    const names = yield* from.disk.list(source)
    if (names.length > mostEntries)
      return yield* failedWith(source.path, `holds more than ${mostEntries} entries. Make an archive of it.`)
    const pairs: Array<Pair> = []
    for (let at = 0; at < names.length; at += batchSize) {
      const batch = names.slice(at, at + batchSize)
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
    const given = yield* judge(to, "write", destination)
    const goesInside =
      (given.found.kind === "directory" || (destination.endsWith("/") && !isFolder)) && !/^\.{0,2}$/.test(name)
    const target = goesInside ? yield* judge(to, "write", joinPath(destination, name)) : given

    const pairs: Array<Pair> = [
      { from: origin, to: target },
      ...(isFolder ? yield* pairsBelow(from, to, origin.found, target.found) : [])
    ]
    const total = pairs.reduce((sum, pair) => sum + (pair.from.found.kind === "file" ? pair.from.found.size : 0), 0)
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
    const copy = (pair: Pair): FileEffect<void> =>
      pair.isLink
        ? failedWith(pair.from.found.path, "is a link, or would be written through one.")
        : whenAllowed(from, "cp", pair.from, whenAllowed(to, "cp", pair.to, transfer(pair)))

    const copyOrSkip = (pair: Pair): FileEffect<void> =>
      Effect.catchIf(
        copy(pair),
        (error) => pair !== pairs[0] && (error._tag === "FileRefused" || error._tag === "FileFailed"),
        (error) => Effect.sync(() => void report.skipped.push({ path: pair.from.found.path, reason: error.message }))
      )
    for (const pair of pairs) if (!isLight(pair)) yield* copyOrSkip(pair)
    yield* Effect.forEach(pairs.filter(isLight), copyOrSkip, { concurrency: smallFilesAtOnce, discard: true })
    return report
  })
