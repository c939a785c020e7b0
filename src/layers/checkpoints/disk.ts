/** Reads names and trees on the host. No link is followed unless a function says so. */
import * as fs from "node:fs"
import { setImmediate as breathe } from "node:timers/promises"
import type { Entry } from "../../domain/checkpoints/Checkpoint.js"
import { isRebuildable } from "../../domain/checkpoints/rebuildable.js"
import { mostEntries } from "../../domain/checkpoints/Survey.js"
import { baseName } from "../../domain/text/paths.js"
import { codeOf } from "../os/systemError.js"
import { raw, toText } from "./names.js"

/** A reason that people can read as it is. */
export class Refusal extends Error {}

export const tooMany = (most = mostEntries): Refusal =>
  new Refusal(`A checkpoint takes at most ${Math.max(most, mostEntries).toLocaleString("en")} files and folders.`)

/** Gives nothing where the path does not lead anywhere, and throws where it cannot be told. */
export const ifPresent = <A>(look: () => A): A | undefined => {
  try {
    return look()
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ENAMETOOLONG|ELOOP)$/.test(codeOf(error) ?? "")) return undefined
    throw error
  }
}

export const absent = (path: string): Entry => ({
  ...{ path, kind: "absent", mode: 0, size: 0, uid: 0, gid: 0 },
  ...{ inode: 0, names: 0, born: 0, modified: 0, changed: 0 }
})

/** A socket, a pipe or a device holds no bytes, and counts as absent. */
export const entryAt = (path: string): Entry => {
  const stats = ifPresent(() => fs.lstatSync(raw(path), { throwIfNoEntry: false }))
  const kind = stats?.isFile() ? "file" : stats?.isDirectory() ? "directory" : stats?.isSymbolicLink() && "link"
  if (stats === undefined || !kind) return absent(path)
  return {
    path,
    kind,
    mode: stats.mode & 0o7777,
    size: kind === "file" ? stats.size : 0,
    uid: stats.uid,
    gid: stats.gid,
    inode: stats.ino,
    names: stats.nlink,
    born: stats.birthtimeMs,
    modified: stats.mtimeMs,
    changed: stats.ctimeMs,
    content: kind === "link" ? toText(fs.readlinkSync(raw(path), "buffer")) : undefined
  }
}

export const isUnchanged = (before: Entry, now: Entry): boolean =>
  before.kind === now.kind &&
  before.inode === now.inode &&
  before.size === now.size &&
  before.changed === now.changed &&
  before.modified === now.modified

export const realPath = (path: string): string | undefined =>
  ifPresent(() => toText(fs.realpathSync.native(raw(path), "buffer")))

export const namesIn = (directory: string): Array<string> => {
  const names = ifPresent(() => fs.readdirSync(raw(directory))) ?? []
  return names.some((name) => name.includes("\ufffd")) ? fs.readdirSync(raw(directory), "buffer").map(toText) : names
}

export const exists = (path: string): boolean => fs.existsSync(raw(path))

export const isRebuildableAt = (directory: string): boolean =>
  isRebuildable(baseName(directory), (marker) => exists(`${directory}/${marker}`))

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/"

/** Lets a gateway's other chats go on during long work. Call it for each file. */
export const pacer = (): (() => Promise<void> | undefined) => {
  let count = 0
  return () => (++count % 512 === 0 ? breathe() : undefined)
}

/** An entry and all below it, each folder before its content. `enters` leaves a folder out, with its content. */
export const walk = async (
  top: Entry,
  enters: (directory: Entry) => boolean,
  most = mostEntries
): Promise<Array<Entry>> => {
  const pace = pacer()
  const entries = top.kind === "absent" || (top.kind === "directory" && !enters(top)) ? [] : [top]
  for (const { path, kind } of entries) {
    if (kind !== "directory") continue
    for (const name of namesIn(path)) {
      const entry = entryAt(`${path}/${name}`)
      if (entry.kind !== "absent" && (entry.kind !== "directory" || enters(entry))) entries.push(entry)
      const pause = pace()
      if (pause !== undefined) await pause
    }
    if (entries.length > most) throw tooMany(most)
  }
  return entries
}
