/** Files in a folder that a sandbox can write. It may have left a link or anything else in their place. */

import * as fs from "node:fs"
import { dirname } from "node:path"
import { attempt } from "../os/attempt.js"
import { randomHex } from "../os/random.js"
import { ensureFolder, realPathOf, statOf } from "../sandbox/project/files.js"

/** Writes a file whole, and follows no link in its place. */
export const putFile = (path: string, bytes: Uint8Array | string): void => {
  const draft = `${path}.${randomHex(8)}`
  fs.writeFileSync(draft, bytes, { flag: "wx", mode: 0o600 })
  fs.renameSync(draft, path)
}

export const putInside = (base: string, name: string, bytes: Uint8Array | string): void => {
  const path = `${base}/${name}`
  ensureFolder(base, dirname(path))
  if (statOf(path)?.isDirectory()) fs.rmSync(path, { recursive: true })
  putFile(path, bytes)
}

/** One that is there is kept, since another run may have its mount on it. */
export const ensureEntry = (base: string, name: string, isDirectory: boolean): void => {
  if (isDirectory) ensureFolder(base, `${base}/${name}`)
  else {
    ensureFolder(base, dirname(`${base}/${name}`))
    if (statOf(`${base}/${name}`)?.isFile() !== true) putInside(base, name, "")
  }
}

export const removeIfEmpty = (path: string): void => {
  const stats = realPathOf(path) === path ? statOf(path) : undefined
  if (stats?.isDirectory()) attempt(() => fs.rmdirSync(path))
  else if (stats?.size === 0) attempt(() => fs.unlinkSync(path))
}
