import { closeSync, constants, existsSync, fstatSync, lstatSync, openSync, readFileSync } from "node:fs"
import { dirname } from "node:path"
import { maxFileBytes } from "../../domain/config/files/Problem.js"
import type { FileRead } from "../../domain/config/files/SourceFile.js"
import { causeOf, codeOf } from "./systemError.js"

const canEnter = (directory: string): boolean => existsSync(`${directory}/.`)

/** Reads a settings file. Only a path with nothing at it is absent: a link to nowhere is a file that went missing. */
export const readFile = (path: string): FileRead => {
  let descriptor: number | undefined
  try {
    // Without O_NONBLOCK, opening a named pipe would hang.
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
    const stats = fstatSync(descriptor)
    // A link to /dev/null is how some launchers blank a file.
    if (stats.isCharacterDevice()) return { state: "read", bytes: new Uint8Array() }
    if (!stats.isFile()) return { state: "unreadable", cause: "it is not a regular file" }
    return stats.size > maxFileBytes ? { state: "oversize" } : { state: "read", bytes: readFileSync(descriptor) }
  } catch (error) {
    if (codeOf(error) === "EACCES" && !canEnter(dirname(path)))
      return { state: "unreadable", cause: "permission denied on its directory" }
    if (codeOf(error) !== "ENOENT") return { state: "unreadable", cause: causeOf(error) }
    const isLink = lstatSync(path, { throwIfNoEntry: false }) !== undefined
    return isLink ? { state: "unreadable", cause: "it is a link to a missing file" } : { state: "absent" }
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}
