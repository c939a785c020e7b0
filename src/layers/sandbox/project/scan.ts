/** One walk over a project, for all that a sandbox must protect in it. */
import * as fs from "node:fs"
import { dependencyFolders, isSecretFile } from "../../../domain/host/secretFiles.js"
import { isProtectedEntry } from "../../../domain/sandbox/project/protectedPaths.js"
import { codeOf } from "../../os/systemError.js"
import { namesIn, statOf } from "./files.js"

export const mostDirectories = 50_000

/** Paths are absolute, and the shallowest come first. */
export interface Scan {
  readonly secrets: Array<string>
  readonly protectedEntries: Array<string>
  readonly links: Array<string>
  /** The directories that have a `.git`. */
  readonly workTrees: Array<string>
  /** Our own directories that cannot be read. A command could change their mode. */
  readonly closed: Array<string>
  isComplete: boolean
}

/** Another sandbox's mount point is empty, and may be gone in a moment. */
const isEmpty = (entry: fs.Dirent, path: string): boolean => entry.isDirectory() && namesIn(path).length === 0

export const scan = (root: string, hidden: ReadonlyArray<string>): Scan => {
  const found: Scan = { secrets: [], protectedEntries: [], links: [], workTrees: [], closed: [], isComplete: true }
  const entriesOf = (directory: string): Array<fs.Dirent> => {
    try {
      return fs.readdirSync(`${directory}/.`, { withFileTypes: true })
    } catch (error) {
      if (codeOf(error) === "EACCES" && statOf(directory)?.uid === process.geteuid?.()) found.closed.push(directory)
      return []
    }
  }
  const queue = [root]
  for (const directory of queue) {
    for (const entry of entriesOf(directory)) {
      const { name } = entry
      const path = `${directory}/${name}`
      if (name.length === 4 && name.toLowerCase() === ".git") {
        if (!isEmpty(entry, path)) found.workTrees.push(directory)
        continue
      }
      if (isProtectedEntry(directory, name) && !isEmpty(entry, path)) found.protectedEntries.push(path)
      if (entry.isSymbolicLink()) found.links.push(path)
      if (!entry.isDirectory()) {
        if (isSecretFile(path.slice(directory.lastIndexOf("/")))) found.secrets.push(path)
      } else if (hidden.includes(path) || dependencyFolders.includes(name)) continue
      else if (queue.length < mostDirectories) queue.push(path)
      else found.isComplete = false
    }
  }
  return found
}
