/** The log as it is at one moment, rotated files included. A reader takes no lock, and needs no right to write. */

import * as fs from "node:fs"
import { gunzipSync } from "node:zlib"
import type { Head, Link } from "../../domain/audit/chain.js"
import { AuditLogUnreadable } from "../../domain/audit/errors.js"
import { attempt } from "../os/attempt.js"
import { causeOf, codeOf } from "../os/systemError.js"
import type { LogPlace } from "./logFiles.js"
import { archivesAmong, logOf, namesIn, readHead } from "./logFiles.js"

/** No line that we write is longer than a page. */
const pageBytes: number = 512 * 1024

/** A file that does not decompress reads as this one damaged line, so that it holds up no reader of the others. */
export const undecodable = "\0"

/** Whole lines, the same ones each time. */
export type Page = () => string

export interface LogFile {
  readonly path: string
  /** A compressed file is not opened before this. */
  readonly pages: () => Array<Page>
}

/** Its functions throw `AuditLogUnreadable`. */
export interface OpenedLog {
  readonly head: Head | undefined
  /** Oldest first. */
  readonly files: ReadonlyArray<LogFile>
  readonly close: () => void
}

const reading = <A>(path: string, action: () => A): A => {
  try {
    return action()
  } catch (error) {
    throw error instanceof AuditLogUnreadable ? error : new AuditLogUnreadable({ path, reason: causeOf(error) })
  }
}

/** Without O_NONBLOCK, opening a named pipe would hang. */
const openFile = (path: string): { readonly descriptor: number; readonly size: number } | undefined => {
  try {
    const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const stats = fs.fstatSync(descriptor)
    if (stats.isFile()) return { descriptor, size: stats.size }
    fs.closeSync(descriptor)
    throw new Error("it is not a regular file")
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined
    throw error
  }
}

const bytesAt = (descriptor: number, from: number, to: number): Buffer => {
  const bytes = Buffer.allocUnsafe(to - from)
  return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, bytes.length, from))
}

/** A page has the lines that start in it. One that outruns the next page too is cut, and so is damaged. */
const pagesOf = (path: string, size: number, slice: (from: number, to: number) => Buffer): Array<Page> =>
  Array.from({ length: Math.ceil(size / pageBytes) }, (_, index) => () => {
    const offset = index * pageBytes
    const from = Math.max(0, offset - 1)
    const bytes = reading(path, () => slice(from, Math.min(size, from + 2 * pageBytes)))
    const lineAfter = (at: number): number => bytes.indexOf(0x0a, at) + 1 || bytes.length
    return bytes.toString("utf8", offset === 0 ? 0 : lineAfter(0), lineAfter(offset + pageBytes - 1 - from))
  })

/** A file that has expired meanwhile is empty. */
const compressedBytes = (path: string, last = Number.POSITIVE_INFINITY): Buffer => {
  const file = openFile(path)
  if (file === undefined) return Buffer.alloc(0)
  try {
    return bytesAt(file.descriptor, Math.max(0, file.size - last), file.size)
  } finally {
    fs.closeSync(file.descriptor)
  }
}

/** Release 0.1.0 rotated to `audit.jsonl.1`, and moved older files to higher numbers. */
const pathsIn = (place: LogPlace): Array<string> => {
  const names = reading(place.folder, () => namesIn(place))
  const ages = names.flatMap((name) => /^audit\.jsonl\.([1-9]\d*)$/.exec(name)?.[1] ?? [])
  return [
    ...ages.sort((one, other) => Number(other) - Number(one)).map((age) => `${logOf(place)}.${age}`),
    ...archivesAmong(place, names).map(({ path }) => path),
    logOf(place)
  ]
}

export const openLog = (place: LogPlace): OpenedLog => {
  const descriptors: Array<number> = []
  const close = (): void => descriptors.splice(0).forEach((descriptor) => void fs.closeSync(descriptor))
  /** Memory holds one compressed file's content at a time. */
  let inflated: { readonly path: string; readonly bytes: Buffer } | undefined

  const compressed = (path: string): LogFile["pages"] => {
    const slice = (from: number, to: number): Buffer => {
      if (inflated?.path !== path) {
        const bytes = compressedBytes(path)
        inflated = {
          path,
          bytes: bytes.length === 0 ? bytes : (attempt(() => gunzipSync(bytes)) ?? Buffer.from(undecodable))
        }
      }
      return inflated.bytes.subarray(from, to)
    }
    return () => {
      // A gzip file ends with the size of its content.
      const end = reading(path, () => compressedBytes(path, 4))
      return pagesOf(path, end.length === 4 ? end.readUInt32LE() : end.length, slice)
    }
  }

  const plain = (path: string): LogFile["pages"] => {
    const file = reading(path, () => openFile(path))
    if (file === undefined) return () => []
    descriptors.push(file.descriptor)
    return () => pagesOf(path, file.size, (from, to) => bytesAt(file.descriptor, from, to))
  }

  try {
    const paths = pathsIn(place)
    const head = readHead(place)
    const files = paths.map((path) => ({ path, pages: path.endsWith(".gz") ? compressed(path) : plain(path) }))
    if (pathsIn(place).join() === paths.join()) return { head, files, close }
  } catch (error) {
    close()
    throw error
  }
  // A rotation came between.
  close()
  return openLog(place)
}

/** The pages that follow an entry, oldest first. If the log does not hold that entry, they are all of its pages. */
export const pagesAfter = ({ files }: OpenedLog, link: Link | undefined): Array<Page> => {
  if (link === undefined) return files.flatMap(({ pages }) => pages())
  const ending = `,"hash":"${link.hash}"}`
  const later: Array<Page> = []
  for (const { pages } of files.toReversed()) {
    for (const page of pages().reverse()) {
      const text = page()
      const at = text.lastIndexOf(ending)
      if (at !== -1) return [() => text.slice(at + ending.length), ...later.reverse()]
      later.push(page)
    }
  }
  return later.reverse()
}
