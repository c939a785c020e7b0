/**
 * Compares an overlay with what lies under it. The upper folder tells where to look, and the merged view what is there,
 * so whiteouts and opaque folders need no reading. Nothing may be running in it. Paths hold one byte per character.
 */
import * as fs from "node:fs"
import { relative } from "node:path"
import type { Change } from "../../domain/sandbox/preview/Preview.js"
import { fromBytes } from "../../domain/text/shellWords.js"
import { attempt } from "../os/attempt.js"
import { isGitNoise } from "./gitNoise.js"
import type { Overlay } from "./overlay.js"

export interface Listing {
  readonly changes: ReadonlyArray<Change>
  /** Whether a folder could not be read. */
  readonly hasHoles: boolean
}

const at = (base: string, path: string): Buffer => Buffer.concat([Buffer.from(`${base}/`), Buffer.from(path, "latin1")])

const statAt = (file: Buffer): fs.Stats | undefined => fs.lstatSync(file, { throwIfNoEntry: false })

const namesAt = (folder: Buffer): Array<string> => fs.readdirSync(folder, "latin1")

const chunks = [Buffer.allocUnsafe(256 * 1024), Buffer.allocUnsafe(256 * 1024)] as const

const hasSameBytes = (left: Buffer, right: Buffer): boolean => {
  const opened: Array<number> = []
  try {
    for (const file of [left, right]) opened.push(fs.openSync(file, fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK))
    const read = (side: 0 | 1): Buffer => chunks[side].subarray(0, fs.readSync(opened[side] ?? -1, chunks[side]))
    for (;;) {
      const part = read(0)
      if (!part.equals(read(1))) return false
      if (part.length === 0) return true
    }
  } catch {
    return false
  } finally {
    for (const descriptor of opened) fs.closeSync(descriptor)
  }
}

/** Times do not count. The mode holds the type. */
const isSame = (before: Buffer, was: fs.Stats, after: Buffer, is: fs.Stats): boolean => {
  if (was.mode !== is.mode || was.uid !== is.uid || was.gid !== is.gid || was.size !== is.size) return false
  if (was.isSymbolicLink()) return fs.readlinkSync(before, "latin1") === fs.readlinkSync(after, "latin1")
  return !was.isFile() || hasSameBytes(before, after)
}

/** `merged` leads to the overlay's root. The paths in the result start at `project`. */
export const listChanges = ({ lower, masks, upper }: Overlay, merged: string, project: string): Listing => {
  const changes: Array<Change> = []
  const start = lower === project ? "" : `${relative(project, lower)}/`
  let hasHoles = false
  const note = (path: string, change: Change["change"]): void => {
    const name = fromBytes(path)
    const isNoise = change !== "deleted" && isGitNoise(name, { lower, upper, isGitDirectory: start !== "" })
    if (!isNoise) changes.push({ path: start + name || "./", change })
  }
  const guarded = (step: () => void): void => {
    try {
      step()
    } catch {
      hasHoles = true
    }
  }
  /** The command may have closed it to us. */
  const namesAfter = (folder: string, { mode }: fs.Stats): Array<string> => {
    if ((mode & 0o500) !== 0o500) attempt(() => fs.chmodSync(at(merged, folder), 0o700))
    return namesAt(at(merged, folder))
  }

  const whole = (path: string, change: "added" | "deleted"): void => {
    const stats = statAt(at(change === "added" ? merged : lower, path))
    if (stats?.isDirectory() === false) note(path, change)
    if (stats?.isDirectory() !== true) return
    const names = change === "added" ? namesAfter(path, stats) : namesAt(at(lower, path))
    if (names.length === 0) note(`${path}/`, change)
    for (const name of names) guarded(() => whole(`${path}/${name}`, change))
  }

  const compareFolder = (folder: string, was: fs.Stats, is: fs.Stats): void => {
    if (was.mode !== is.mode) note(folder, "changed")
    const present = new Set(namesAfter(folder, is))
    for (const name of namesAt(at(lower, folder)))
      if (!present.has(name)) guarded(() => whole(folder + name, "deleted"))
    for (const name of namesAt(at(upper, folder))) if (present.has(name)) guarded(() => compare(folder + name))
  }

  const compare = (path: string): void => {
    const before = attempt(() => statAt(at(masks, path)))?.isFile() ? at(masks, path) : at(lower, path)
    const [was, is] = [statAt(before), fs.lstatSync(at(merged, path))]
    if (was?.isDirectory() && is.isDirectory()) compareFolder(`${path}/`, was, is)
    else if (was === undefined || was.isDirectory() || is.isDirectory()) {
      whole(path, "deleted")
      whole(path, "added")
    } else if (!isSame(before, was, at(merged, path), is)) note(path, "changed")
  }

  guarded(() => compareFolder("", fs.statSync(lower), fs.statSync(merged)))
  return { changes, hasHoles }
}
