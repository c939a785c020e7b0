import { existsSync, renameSync, statSync } from "node:fs"
import type * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import { withLock } from "../os/lock.js"
import { writing } from "../os/replaceFile.js"

export const rotateAtBytes: number = 10 * 1024 * 1024

const kept = 5

/** The log and its rotated files, newest first. */
export const generations = (path: string): Array<string> =>
  Array.from({ length: kept + 1 }, (_, age) => (age === 0 ? path : `${path}.${age}`))

/** Files are only renamed, so a line from a writer that has the old one open is kept too. */
export const rotate = (path: string): Effect.Effect<void, WriteFailed> =>
  withLock(
    path,
    writing(path, () => {
      // Whoever held the lock before us may have done it.
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < rotateAtBytes) return
      const files = generations(path)
      // Stopping at a gap means that a rotation which failed halfway drops no further file when it is tried again.
      const gap = files.findIndex((file) => !existsSync(file))
      const moving = files.slice(0, gap === -1 ? kept : gap)
      for (const [age, file] of [...moving.entries()].reverse()) renameSync(file, `${path}.${age + 1}`)
    })
  )
