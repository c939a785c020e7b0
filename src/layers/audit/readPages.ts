import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { AuditLogUnreadable } from "../../domain/audit/errors.js"
import { parseLines } from "../../domain/audit/parseLines.js"
import type { AuditPage } from "../../services/audit/AuditLog.js"
import type { Notices } from "../../services/Notices.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"
import { generations } from "./rotation.js"

/** No line that we write is longer than a page. */
const pageBytes: number = 512 * 1024

interface OpenFile {
  readonly path: string
  readonly descriptor: number
  readonly inode: bigint
  readonly size: number
}

const reading = <A>(path: string, action: () => A): Effect.Effect<A, AuditLogUnreadable> =>
  Effect.try({ try: action, catch: (error) => new AuditLogUnreadable({ path, reason: causeOf(error) }) })

const openIfThere = (path: string): number | undefined => {
  try {
    // Without O_NONBLOCK, opening a named pipe would hang.
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined
    throw error
  }
}

/** Oldest first. They are opened in the direction that a rotation moves them, so one can be met twice but not missed. */
const openAll = (log: string): Effect.Effect<Array<OpenFile>, AuditLogUnreadable, Scope.Scope> =>
  Effect.gen(function* () {
    const files: Array<OpenFile> = []
    for (const path of generations(log)) {
      const descriptor = yield* Effect.acquireRelease(
        reading(path, () => openIfThere(path)),
        (opened) => Effect.sync(() => opened === undefined || closeSync(opened))
      )
      if (descriptor === undefined) continue
      const stats = yield* reading(path, () => fstatSync(descriptor, { bigint: true }))
      if (!stats.isFile()) return yield* new AuditLogUnreadable({ path, reason: "it is not a regular file" })
      if (files.some(({ inode }) => inode === stats.ino)) continue
      files.unshift({ path, descriptor, inode: stats.ino, size: Number(stats.size) })
    }
    return files
  })

/** The lines that start in the page at `offset`. One that outruns the next page too is cut, and so is damaged. */
const linesAt = ({ descriptor, size }: OpenFile, offset: number, buffer: Buffer): string => {
  const from = Math.max(0, offset - 1)
  const bytes = buffer.subarray(0, readSync(descriptor, buffer, 0, Math.min(buffer.length, size - from), from))
  const lineAfter = (at: number): number => bytes.indexOf(0x0a, at) + 1 || bytes.length
  return bytes.toString("utf8", offset === 0 ? 0 : lineAfter(0), lineAfter(offset + pageBytes - 1 - from))
}

export const readPages = (
  log: string,
  notices: Notices["Type"]
): Effect.Effect<Array<AuditPage>, AuditLogUnreadable, Scope.Scope> =>
  Effect.gen(function* () {
    const buffer = Buffer.allocUnsafe(2 * pageBytes)
    /** By page, so that reading one again does not count its lines again. */
    const damage = new Map<string, { readonly path: string; readonly lines: number }>()
    yield* Effect.addFinalizer(() => {
      const count = [...damage.values()].reduce((sum, { lines }) => sum + lines, 0)
      const paths = [...new Set([...damage.values()].map(({ path }) => path))].join(", ")
      const text = `Skipped ${count} damaged ${count === 1 ? "line" : "lines"} in ${paths}. Each line must be one audit entry, as JSON in UTF-8.`
      return count === 0 ? Effect.void : notices.warn(text)
    })
    const page = (file: OpenFile, offset: number): AuditPage =>
      reading(file.path, () => {
        const { entries, damaged } = parseLines(linesAt(file, offset, buffer))
        if (damaged > 0) damage.set(`${file.path}:${offset}`, { path: file.path, lines: damaged })
        return entries
        // The reads are synchronous, and other work in the process must not wait for the whole log.
      }).pipe(Effect.zipLeft(pause(0)))
    return (yield* openAll(log)).flatMap((file) =>
      Array.from({ length: Math.ceil(file.size / pageBytes) }, (_, index) => page(file, index * pageBytes))
    )
  })
