import * as fs from "node:fs"
import { dirname } from "node:path"
import { attempt } from "../../os/attempt.js"
import { handOver } from "../../os/makeDirectory.js"

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants

/** macOS refuses a link in any part of the path with this flag. */
const O_NOFOLLOW_ANY = 0x20000000

const largestBytes: number = 1024 * 1024 * 1024

export const statOf = (path: string): fs.Stats | undefined =>
  attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }))

export const realPathOf = (path: string): string | undefined => attempt(() => fs.realpathSync.native(path))

export const namesIn = (directory: string): Array<string> => attempt(() => fs.readdirSync(directory)) ?? []

export interface FileContent {
  readonly bytes: Buffer
  readonly stats: fs.Stats
}

/** A regular file whose path has no link in it. */
export const readPlainFile = (path: string): FileContent | undefined =>
  attempt(() => {
    const isLinux = process.platform === "linux"
    const descriptor = fs.openSync(path, O_RDONLY | O_NONBLOCK | (isLinux ? O_NOFOLLOW : O_NOFOLLOW_ANY))
    try {
      const stats = fs.fstatSync(descriptor)
      if (!stats.isFile() || stats.size > largestBytes) return undefined
      if (isLinux && fs.readlinkSync(`/proc/self/fd/${descriptor}`).replace(/ \(deleted\)$/, "") !== path)
        return undefined
      return { bytes: fs.readFileSync(descriptor), stats }
    } finally {
      fs.closeSync(descriptor)
    }
  })

export const readPlainText = (path: string): string | undefined => readPlainFile(path)?.bytes.toString()

/** The same for as long as the path leads to the same file or directory. An inode's number alone is soon reused. */
export const identityOf = (path: string): string => {
  const stats = statOf(path)
  return stats === undefined ? "" : `${stats.ino}:${stats.birthtimeMs}`
}

export const makeFolder = (path: string): void => {
  fs.mkdirSync(path)
  handOver(path, (uid, gid) => fs.lchownSync(path, uid, gid))
}

/** Makes each part of `path` below `base` a directory, also where a sandbox left a link or a file. */
export const ensureFolder = (base: string, path: string): void => {
  if (path === base) return
  ensureFolder(base, dirname(path))
  const stats = statOf(path)
  if (stats?.isDirectory() === true) return
  if (stats !== undefined) fs.unlinkSync(path)
  // Another process may be making it too.
  fs.mkdirSync(path, { recursive: true })
}

/** A file's times have coarse steps, so a second change within this time may leave them as they were. */
const settleMillis = 20

/** Tells cheaply that none of some files and directories has changed. */
export class ChangeCheck {
  private seen: string | undefined

  /** True the first time, and whenever one may have changed since the last call. */
  hasChanged(paths: ReadonlyArray<string>): boolean {
    const times = paths.map((path) => statOf(path)?.ctimeMs ?? 0)
    const [before, now] = [this.seen, times.join()]
    this.seen = Math.abs(Date.now() - Math.max(...times)) < settleMillis ? undefined : now
    return before !== now
  }

  forget(): void {
    this.seen = undefined
  }
}
