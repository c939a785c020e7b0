/** Reads and replaces one entry at the top of a git directory, the host's or a sandbox's copy. */

import * as fs from "node:fs"
import { attempt } from "../../os/attempt.js"
import { handOver } from "../../os/makeDirectory.js"
import { randomHex } from "../../os/random.js"
import { codeOf } from "../../os/systemError.js"
import type { FileContent } from "./files.js"
import { namesIn, readPlainFile, statOf } from "./files.js"

export type Content =
  | { readonly kind: "missing" }
  | { readonly kind: "file"; readonly file: FileContent }
  /** Git's folders of this kind hold only files. */
  | { readonly kind: "folder"; readonly files: ReadonlyMap<string, FileContent> }
  | { readonly kind: "link"; readonly target: string }
  | { readonly kind: "unreadable" }

const stampFrom = ({ ino, size, mtimeMs }: fs.Stats): string => `${ino}:${size}:${mtimeMs}`

/** Changes whenever the entry does, and not by a rename. It is empty for one that is missing. */
export const stampOf = (path: string): string => {
  const stats = statOf(path)
  if (stats?.isDirectory() !== true) return stats === undefined ? "" : stampFrom(stats)
  const inner = namesIn(path).flatMap((name) => {
    const each = statOf(`${path}/${name}`)
    return each === undefined ? [] : `${name}:${stampFrom(each)}`
  })
  return `/${inner.join()}`
}

export const readEntry = (path: string): Content => {
  const stats = statOf(path)
  if (stats === undefined) return { kind: "missing" }
  if (stats.isSymbolicLink()) return { kind: "link", target: attempt(() => fs.readlinkSync(path)) ?? path }
  if (!stats.isDirectory()) {
    const file = readPlainFile(path)
    return file === undefined ? { kind: "unreadable" } : { kind: "file", file }
  }
  const files = namesIn(path).flatMap((name) => {
    const file = name.endsWith(".lock") ? undefined : readPlainFile(`${path}/${name}`)
    return file === undefined ? [] : [[name, file] as const]
  })
  return { kind: "folder", files: new Map(files) }
}

/** Git compares the index's time with its files', so the time is kept. */
const fill = (descriptor: number, path: string, { bytes, stats }: FileContent): string => {
  try {
    fs.writeFileSync(descriptor, bytes)
    fs.fchmodSync(descriptor, (stats.mode & 0o777) | 0o600)
    handOver(path, (uid, gid) => fs.fchownSync(descriptor, uid, gid))
    fs.futimesSync(descriptor, stats.atimeMs / 1000, stats.mtimeMs / 1000)
    return stampFrom(fs.fstatSync(descriptor))
  } finally {
    fs.closeSync(descriptor)
  }
}

/** A folder is first moved where no sandbox can put a link in its way, and what lies deeper is left there. */
const remove = (path: string, scratch: string): void => {
  const stats = statOf(path)
  if (stats?.isDirectory() === false) fs.unlinkSync(path)
  if (stats?.isDirectory() !== true) return
  const moved = `${scratch}/removed-${randomHex(12)}`
  // One that a container's root made cannot leave its parent. Under this name nothing looks at it.
  if (attempt(() => fs.renameSync(path, moved) ?? true) === undefined) {
    fs.renameSync(path, `${path}-${randomHex(12)}.lock`)
    return
  }
  for (const name of namesIn(moved)) attempt(() => fs.unlinkSync(`${moved}/${name}`))
  attempt(() => fs.rmdirSync(moved))
}

export interface Target {
  readonly path: string
  /** Its stamp when it was last looked at. */
  readonly expected: string
  /** A directory on the same file system that no sandbox can write. */
  readonly scratch: string
}

/** Takes git's own lock. Gives the new stamp, or nothing if git holds the lock or has changed the entry meanwhile. */
export const writeEntry = ({ path, expected, scratch }: Target, content: Content): string | undefined => {
  const lock = `${path}.lock`
  try {
    const descriptor = fs.openSync(lock, "wx", 0o600)
    let isRenamed = false
    try {
      const stamp = content.kind === "file" ? fill(descriptor, lock, content.file) : void fs.closeSync(descriptor)
      if (stampOf(path) !== expected) return undefined
      if (content.kind !== "file" || expected.startsWith("/")) remove(path, scratch)
      if (content.kind === "link") fs.symlinkSync(content.target, path)
      if (content.kind === "folder") return writeFolder(path, scratch, content.files)
      if (stamp === undefined) return stampOf(path)
      fs.renameSync(lock, path)
      isRenamed = true
      return stamp
    } finally {
      if (!isRenamed) attempt(() => fs.unlinkSync(lock))
    }
  } catch (error) {
    if (codeOf(error) === "EEXIST") return undefined
    throw error
  }
}

export const writeFolder = (path: string, scratch: string, files: ReadonlyMap<string, FileContent>): string => {
  const draft = `${scratch}/draft-${randomHex(12)}`
  fs.mkdirSync(draft)
  handOver(path, (uid, gid) => fs.lchownSync(draft, uid, gid))
  for (const [name, file] of files) fill(fs.openSync(`${draft}/${name}`, "wx", 0o600), `${draft}/${name}`, file)
  const stamp = stampOf(draft)
  fs.renameSync(draft, path)
  return stamp
}
