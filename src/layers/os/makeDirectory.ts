import * as fs from "node:fs"
import { dirname } from "node:path"
import { codeOf } from "./systemError.js"

/** What root creates in a user's directory must not lock that user out. */
export const handOver = (path: string, chown: (uid: number, gid: number) => void): void => {
  if (process.getuid?.() !== 0) return
  const { uid, gid } = fs.statSync(dirname(path))
  if (uid !== 0) chown(uid, gid)
}

/** Makes a private directory and its parents, but never `within`, so a deleted profile does not come back. */
export const makeDirectory = (path: string, within: string): void => {
  if (path === within || fs.existsSync(path)) return
  makeDirectory(dirname(path), within)
  try {
    fs.mkdirSync(path, 0o700)
    handOver(path, (uid, gid) => fs.lchownSync(path, uid, gid))
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error
  }
}
