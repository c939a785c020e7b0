import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { WriteFailed } from "../../domain/config/errors.js"
import { newDraft } from "./drafts.js"
import { causeOf } from "./systemError.js"

/** Runs file operations that concern `path`. */
export const writing = <A>(path: string, action: () => A): Effect.Effect<A, WriteFailed> =>
  Effect.try({ try: action, catch: (error) => new WriteFailed({ path, reason: causeOf(error) }) })

/** Where a write to `path` belongs: behind its links, so that they stay links. Its directory exists afterwards. */
export const writeTarget = (path: string): Effect.Effect<string, WriteFailed> =>
  writing(path, () => {
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    return fs.existsSync(path) ? fs.realpathSync(path) : path
  })

/** Replaces the file whole or not at all, and keeps its mode and owner. A new file is private. */
export const replaceFile = (target: string, content: Uint8Array | string): Effect.Effect<void, WriteFailed> =>
  writing(target, () => {
    const old = fs.lstatSync(target, { throwIfNoEntry: false })
    if (old?.isSymbolicLink()) throw new Error("it is a link to a missing file")
    if (old?.isFile() === false) throw new Error("it is not a regular file")
    // A rename would get around a read-only mode.
    if (old !== undefined) fs.accessSync(target, fs.constants.W_OK)
    const draft = newDraft(target)
    const descriptor = fs.openSync(draft, "wx", 0o600)
    try {
      fs.writeFileSync(descriptor, content)
      const owner = old ?? fs.statSync(dirname(target))
      // Root's edit must not lock the user out of their own file.
      if (process.getuid?.() === 0) fs.fchownSync(descriptor, owner.uid, owner.gid)
      else if (old !== undefined && process.getgroups?.().includes(old.gid)) fs.fchownSync(descriptor, -1, old.gid)
      if (old !== undefined) fs.fchmodSync(descriptor, old.mode & 0o7777)
      fs.fsyncSync(descriptor)
      fs.renameSync(draft, target)
    } catch (error) {
      fs.rmSync(draft, { force: true })
      throw error
    } finally {
      fs.closeSync(descriptor)
    }
  })
