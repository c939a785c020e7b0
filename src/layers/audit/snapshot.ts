/**
 * A private copy of a SQLite database that another process may be writing. Opening the file itself, even read-only, would
 * create or change files beside it, and our SQLite cannot take part in the other's locking.
 */
import * as fs from "node:fs"
import { codeOf } from "../os/systemError.js"

const attempts = 8

const walHeaderBytes = 32

/** The file's first bytes. Empty when there is no file. */
export const headOf = (path: string, length: number): string => {
  let descriptor: number | undefined
  try {
    descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    if (!fs.fstatSync(descriptor).isFile()) throw new Error(`${path} is not a regular file`)
    const bytes = Buffer.alloc(length)
    return bytes.toString("latin1", 0, fs.readSync(descriptor, bytes))
  } catch (error) {
    if (codeOf(error) === "ENOENT") return ""
    throw error
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor)
  }
}

/**
 * A copy is sound if this is the same before and after it. While the write-ahead log keeps its header it only grows,
 * and holds every page that a checkpoint changes under the copy. Without one, the database itself must be still.
 */
const epochOf = (path: string): string => {
  const header = headOf(`${path}-wal`, walHeaderBytes)
  if (header.length === walHeaderBytes) return header
  const { ino, size, mtimeNs } = fs.statSync(path, { bigint: true })
  return `${ino} ${size} ${mtimeNs}`
}

const copyIfThere = async (source: string, target: string): Promise<void> => {
  fs.rmSync(target, { force: true })
  try {
    await fs.promises.copyFile(source, target, fs.constants.COPYFILE_FICLONE)
    // The copy takes Hermes Agent's mode, and SQLite must write to it to apply the log.
    fs.chmodSync(target, 0o600)
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error
  }
}

export const snapshot = async (database: string, copy: string): Promise<void> => {
  // The log lies beside the file itself, not beside a link to it.
  const source = fs.realpathSync(database)
  for (let attempt = 0; attempt < attempts; attempt++) {
    const before = epochOf(source)
    await copyIfThere(source, copy)
    await copyIfThere(`${source}-wal`, `${copy}-wal`)
    if (epochOf(source) === before) return
  }
  throw new Error("another process keeps rewriting it")
}
