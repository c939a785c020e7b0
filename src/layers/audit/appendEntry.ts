/** Adds one line to the chain. The caller holds the lock. */
import * as fs from "node:fs"
import type { Head } from "../../domain/audit/chain.js"
import { chained, emptyHead, endingBytes, endsAt, hashOf, isHead, lastLinkIn } from "../../domain/audit/chain.js"
import type { LogPlace } from "./logFiles.js"
import { besideLog, changing, logOf, nextArchive, putRecord, recordIn } from "./logFiles.js"

const rotateAtBytes: number = 10 * 1024 * 1024

/** More than a line, which a killed writer may have left unfinished behind the last whole one. */
const searchedBytes: number = 256 * 1024

const endOf = (descriptor: number, size: number, length: number): string => {
  const bytes = Buffer.allocUnsafe(Math.min(size, length))
  return bytes.toString("latin1", 0, fs.readSync(descriptor, bytes, 0, bytes.length, size - bytes.length))
}

interface OpenLog {
  readonly descriptor: number
  readonly size: number
  /** The last line has no line break. */
  readonly isTorn: boolean
  readonly head: Head
  readonly setHead: (head: Head) => void
}

/**
 * The log's last line counts if its writer was killed before it updated the head. Otherwise the head does, so that a new
 * entry cannot cover up for removed ones.
 */
export const withOpenLog = <A>(place: LogPlace, use: (log: OpenLog) => A): A =>
  changing(place, logOf(place), fs.constants.O_APPEND, (descriptor) => {
    const stats = fs.fstatSync(descriptor)
    if (!stats.isFile()) throw new Error("it is not a regular file")
    const { size } = stats
    const end = endOf(descriptor, size, endingBytes)
    return changing(place, besideLog(place, "head"), 0, (headFile) => {
      const record = recordIn(headFile)
      const known = isHead(record) ? record : emptyHead
      const last = endsAt(end, known) ? known : (lastLinkIn(end) ?? lastLinkIn(endOf(descriptor, size, searchedBytes)))
      const head = last !== undefined && last.seq > known.seq ? { ...known, ...last } : known
      const isTorn = size > 0 && !end.endsWith("\n")
      return use({ descriptor, size, isTorn, head, setHead: (next) => putRecord(headFile, next) })
    })
  })

let linesHashed = 0

/** `node:crypto` is ten times as fast, but loading it costs more than a process with few entries would gain. */
const hashOfLine = (text: string): string =>
  ++linesHashed > 16 ? process.getBuiltinModule("node:crypto").hash("sha256", text) : hashOf(text)

/** Says whether the file is now due for rotation. */
export const appendEntry = (place: LogPlace, json: string): boolean =>
  withOpenLog(place, ({ descriptor, size, isTorn, head, setHead }) => {
    const { line, seq, hash } = chained(json, head, hashOfLine)
    const bytes = Buffer.from(`${isTorn ? "\n" : ""}${line}\n`)
    if (fs.writeSync(descriptor, bytes) < bytes.length) throw new Error("there is no room for a whole line")
    setHead({ first: head.first, seq, hash })
    return size + bytes.length >= rotateAtBytes
  })

/** The file is only renamed, and the chain goes on in the next. Another writer may have done it already. */
export const rotate = (place: LogPlace): void =>
  withOpenLog(place, ({ size, head, setHead }) => {
    if (size < rotateAtBytes) return
    setHead(head)
    fs.renameSync(logOf(place), nextArchive(place))
  })
