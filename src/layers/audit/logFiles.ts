/** The files of one profile's log, and how they are opened. */

import * as fs from "node:fs"
import { dirname } from "node:path"
import type { Head } from "../../domain/audit/chain.js"
import { isHead } from "../../domain/audit/chain.js"
import { attempt } from "../os/attempt.js"
import { closing } from "../os/closing.js"
import { handOver, makeDirectory } from "../os/makeDirectory.js"
import { codeOf } from "../os/systemError.js"

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR } = fs.constants

export interface LogPlace {
  /** The profile's `logs`. */
  readonly folder: string
  /** A directory above that which is never created. */
  readonly within: string
}

export const logOf = ({ folder }: LogPlace): string => `${folder}/audit.jsonl`

/** The small files beside the log. */
export const besideLog = ({ folder }: LogPlace, name: string): string => `${folder}/audit.${name}`

/** A named pipe must not hang us, and a link must not steer root's write into another file. */
const careful: number = O_NONBLOCK | O_NOFOLLOW

/** Absent when another process was first. */
const create = ({ within }: LogPlace, path: string, flags: number): number | undefined => {
  let descriptor: number | undefined
  try {
    makeDirectory(dirname(path), within)
    const created = fs.openSync(path, flags | O_CREAT | O_EXCL, 0o600)
    descriptor = created
    handOver(path, (uid, gid) => fs.fchownSync(created, uid, gid))
    return created
  } catch (error) {
    if (descriptor !== undefined) fs.closeSync(descriptor)
    if (codeOf(error) === "EEXIST") return undefined
    throw error
  }
}

const open = (place: LogPlace, path: string, flags: number): number => {
  try {
    return fs.openSync(path, flags)
  } catch (error) {
    if (codeOf(error) === "ENOENT") return create(place, path, flags) ?? open(place, path, flags)
    throw codeOf(error) === "ELOOP" ? new Error("it is a symbolic link") : error
  }
}

/** Opens a file for one use, so it does not matter who has deleted or moved it since the last. A new one is private. */
export const changing = <A>(place: LogPlace, path: string, flags: number, use: (descriptor: number) => A): A =>
  closing(open(place, path, O_RDWR | careful | flags), use)

/** A record is padded to this size and overwritten in place, which a kill cannot leave half done. */
const recordBytes = 512

const buffer: Buffer = Buffer.alloc(recordBytes)

export const recordIn = (descriptor: number): unknown =>
  attempt((): unknown => JSON.parse(buffer.toString("utf8", 0, fs.readSync(descriptor, buffer, 0, recordBytes, 0))))

export const putRecord = (descriptor: number, record: object): void => {
  buffer.fill(" ").write(JSON.stringify(record))
  buffer[recordBytes - 1] = 0x0a
  fs.writeSync(descriptor, buffer, 0, recordBytes, 0)
}

export const readRecord = (path: string): unknown =>
  attempt(() => closing(fs.openSync(path, O_RDONLY | careful), recordIn))

export const readHead = (place: LogPlace): Head | undefined => {
  const read = (): unknown => readRecord(besideLog(place, "head"))
  const head = read()
  // Readers take no lock, so one reading may be of two records.
  if (JSON.stringify(head) !== JSON.stringify(read())) return readHead(place)
  return isHead(head) ? head : undefined
}

export interface Archive {
  /** It ends in `.gz` once the file is compressed. */
  readonly path: string
  readonly number: number
  /** The day of its rotation. */
  readonly date: string
}

export const namesIn = ({ folder }: LogPlace): Array<string> => {
  try {
    return fs.readdirSync(folder)
  } catch (error) {
    if (codeOf(error) === "ENOENT") return []
    throw error
  }
}

/** The rotated files, oldest first. While one is being compressed, the plain file counts. */
export const archivesAmong = ({ folder }: LogPlace, names: ReadonlyArray<string>): Array<Archive> => {
  const present = new Set(names)
  return names
    .flatMap((name) => {
      const [, plain = "", number, date = ""] = /^(audit-(\d+)-(\d{4}-\d\d-\d\d)\.jsonl)(?:\.gz)?$/.exec(name) ?? []
      const isSpare = name !== plain && present.has(plain)
      return number === undefined || isSpare ? [] : [{ path: `${folder}/${name}`, number: Number(number), date }]
    })
    .sort((one, other) => one.number - other.number)
}

export const nextArchive = (place: LogPlace): string => {
  const number = (archivesAmong(place, namesIn(place)).at(-1)?.number ?? 0) + 1
  return `${place.folder}/audit-${String(number).padStart(6, "0")}-${new Date().toISOString().slice(0, 10)}.jsonl`
}
