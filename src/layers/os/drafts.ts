/**
 * Files and folders that are made under another name and then renamed. A killed process leaves its draft behind, with
 * any secrets in it, so a draft's name says who made it and the next writer in that folder removes it.
 */

import { lstatSync, readdirSync, rmSync } from "node:fs"
import { basename, dirname } from "node:path"
import { attempt } from "./attempt.js"
import { isRunning, processSpace } from "./processes.js"
import { randomHex } from "./random.js"

/** Age decides where the writer cannot be seen, or its id is another process's by now. */
const abandonedMillis = 10 * 60_000

/** Short, since a file's name has little room. */
const spaceDigest = (): string =>
  [...processSpace()].reduce((hash, each) => (Math.imul(hash, 31) + each.charCodeAt(0)) >>> 0, 0).toString(16)

const isAbandoned = (path: string, stem: string): boolean => {
  // Release 0.1.0 did not name the writer.
  if (path.replace(/\.[\da-f]{12}\.tmp$/, "/") === `${stem}/`) return true
  const [, pid, space] = /\.hermes-(\d+)-([\da-f]+)-[\da-f]{8}\.tmp$/.exec(basename(path)) ?? []
  if (pid === undefined) return false
  return (space === spaceDigest() && !isRunning(Number(pid))) || Date.now() - lstatSync(path).mtimeMs > abandonedMillis
}

/** A new name that starts with `stem`, a path that may end in a slash. Abandoned drafts beside it are removed. */
export const newDraft = (stem: string): string => {
  const draft = `${stem}.hermes-${process.pid}-${spaceDigest()}-${randomHex(8)}.tmp`
  const folder = dirname(draft)
  attempt(() => {
    for (const name of readdirSync(folder).filter((each) => each.endsWith(".tmp")))
      attempt(() => isAbandoned(`${folder}/${name}`, stem) && rmSync(`${folder}/${name}`, { recursive: true }))
  })
  return draft
}
