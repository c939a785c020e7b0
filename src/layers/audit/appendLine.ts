/**
 * Appends without a lock: the kernel keeps one `write` to a file in append mode whole. The file is opened for each
 * line, so it does not matter who has deleted or rotated it since the last.
 */

import * as fs from "node:fs"
import { dirname } from "node:path"
import { handOver, makeDirectory } from "../os/makeDirectory.js"
import { codeOf } from "../os/systemError.js"

const { O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = fs.constants

/** A named pipe must not hang us, and a link must not steer root's write into another file. */
const appending: number = O_RDWR | O_APPEND | O_NONBLOCK | O_NOFOLLOW

export interface LogPlace {
  readonly path: string
  /** A directory above the file that is never created. */
  readonly within: string
}

/** Absent when another process was first. */
const create = ({ path, within }: LogPlace): number | undefined => {
  let descriptor: number | undefined
  try {
    makeDirectory(dirname(path), within)
    const created = fs.openSync(path, appending | O_CREAT | O_EXCL, 0o600)
    descriptor = created
    handOver(path, (uid, gid) => fs.fchownSync(created, uid, gid))
    return created
  } catch (error) {
    if (descriptor !== undefined) fs.closeSync(descriptor)
    if (codeOf(error) === "EEXIST") return undefined
    throw error
  }
}

const open = (place: LogPlace): number => {
  try {
    return fs.openSync(place.path, appending)
  } catch (error) {
    if (codeOf(error) === "ENOENT") return create(place) ?? open(place)
    throw codeOf(error) === "ELOOP" ? new Error("it is a symbolic link") : error
  }
}

const lastByte: Buffer = Buffer.alloc(1)

/** Whether a crash left the last line unfinished. */
const endsTorn = (descriptor: number, size: number): boolean => {
  if (size === 0 || fs.readSync(descriptor, lastByte, 0, 1, size - 1) === 0 || lastByte[0] === 0x0a) return false
  // A write in progress looks the same. An empty one queues behind it, and then the file has grown.
  fs.writeSync(descriptor, "")
  const sizeNow = fs.fstatSync(descriptor).size
  return sizeNow === size || endsTorn(descriptor, sizeNow)
}

/** Returns false, and writes nothing, when the file already has `limit` bytes. */
export const appendLine = (place: LogPlace, line: string, limit: number): boolean => {
  const descriptor = open(place)
  try {
    const stats = fs.fstatSync(descriptor)
    if (!stats.isFile()) throw new Error("it is not a regular file")
    if (stats.size >= limit) return false
    const bytes = Buffer.from(`${endsTorn(descriptor, stats.size) ? "\n" : ""}${line}\n`)
    // Sending the rest could put it behind another process's line.
    if (fs.writeSync(descriptor, bytes) < bytes.length) throw new Error("there is no room for a whole line")
    return true
  } finally {
    fs.closeSync(descriptor)
  }
}
