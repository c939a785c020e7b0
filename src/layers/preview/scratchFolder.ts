/** The folder that takes a preview's writes, and that goes however this process ends. */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { PreviewUnavailable } from "../../domain/sandbox/preview/Preview.js"
import { isInside } from "../../domain/text/paths.js"
import { attempt } from "../os/attempt.js"
import { startRemover } from "../process/startRemover.js"
import { namesIn, realPathOf, statOf } from "../sandbox/project/files.js"
import { unavailable } from "./site.js"

const prefix = "hermes-preview-"

/** NFS, FUSE, overlayfs, eCryptfs, SMB and 9P, by the numbers of `statfs`. None can hold an overlay's upper folder. */
const unfitFileSystems: ReadonlyArray<number> = [
  0x6969, 0x65735546, 0x794c7630, 0xf15f, 0xff534d42, 0xfe534d42, 0x01021997
]

/** After a power cut, nothing is left to remove a folder. */
const abandonedMillis: number = 24 * 3600 * 1000

const abandonedIn = (parent: string): Array<string> =>
  namesIn(parent)
    .filter((name) => name.startsWith(prefix))
    .map((name) => `${parent}/${name}`)
    .filter((path) => Date.now() - (statOf(path)?.mtimeMs ?? Date.now()) > abandonedMillis)

/** `root` holds the profiles, which every sandbox hides. An overlay's folders may not lie in what it covers. */
export const scratchFolder = (
  root: string,
  covered: ReadonlyArray<string>
): Effect.Effect<string, PreviewUnavailable, Scope.Scope> =>
  Effect.suspend(() => {
    const own = `${realPathOf(root) ?? root}/runtime/previews`
    const parents = [own, ...["/var/tmp", "/tmp", "/dev/shm"].flatMap((path) => realPathOf(path) ?? [])]
    for (const parent of parents.filter((path) => !covered.some((each) => isInside(path, each)))) {
      const folder = attempt(() => {
        fs.mkdirSync(parent, { recursive: true, mode: 0o700 })
        return unfitFileSystems.includes(fs.statfsSync(parent).type) ? undefined : fs.mkdtempSync(`${parent}/${prefix}`)
      })
      if (folder === undefined) continue
      const remove = startRemover([folder, ...(parent === own ? abandonedIn(own) : [])])
      return Effect.as(
        Effect.addFinalizer(() => Effect.promise(remove)),
        folder
      )
    }
    return unavailable({
      reason: `none of ${parents.join(", ")} can hold an overlay. Make one a writable folder on a local disk, outside the project.`
    })
  }).pipe(Effect.uninterruptible)
