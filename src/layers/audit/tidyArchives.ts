/** Compresses rotated files, and deletes those that have expired. What a kill leaves half done, the next rotation finishes. */
import * as fs from "node:fs"
import { promisify } from "node:util"
import { gunzipSync, gzip } from "node:zlib"
import * as Effect from "effect/Effect"
import { lastLinkIn } from "../../domain/audit/chain.js"
import type { Copy } from "../../domain/audit/copies.js"
import { WriteFailed } from "../../domain/config/errors.js"
import { withLock } from "../os/lock.js"
import { replaceFile, writing } from "../os/replaceFile.js"
import { causeOf } from "../os/systemError.js"
import { withOpenLog } from "./appendEntry.js"
import { whileLocked } from "./appendLock.js"
import { sentTo } from "./copyFiles.js"
import type { Archive, LogPlace } from "./logFiles.js"
import { archivesAmong, besideLog, namesIn } from "./logFiles.js"

const dayMillis = 86_400_000

/** Root must not copy what a link leads to into a file of the profile's owner. */
const contentOf = (path: string): Buffer => {
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK)
  try {
    return fs.readFileSync(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}

const compress = ({ path }: Archive): Effect.Effect<void, WriteFailed> =>
  Effect.tryPromise({
    try: async () => promisify(gzip)(contentOf(path)),
    catch: (error) => new WriteFailed({ path, reason: causeOf(error) })
  }).pipe(
    Effect.flatMap((bytes) => replaceFile(`${path}.gz`, bytes)),
    Effect.zipRight(writing(path, () => fs.unlinkSync(path)))
  )

/** A file goes only once every copy has its entries. The head learns first that they are no longer due. */
const expire = (place: LogPlace, days: number, copies: ReadonlyArray<Copy>): Effect.Effect<void, WriteFailed> =>
  Effect.gen(function* () {
    for (const { path, date } of yield* writing(place.folder, () => archivesAmong(place, namesIn(place)))) {
      if (!(Date.parse(date) + (days + 1) * dayMillis <= Date.now())) return
      const seq = yield* writing(path, () => lastLinkIn(gunzipSync(contentOf(path)).toString("latin1"))?.seq ?? 0)
      if (copies.some((copy) => (sentTo(place, copy).link?.seq ?? 0) < seq)) return
      yield* whileLocked(place, () =>
        withOpenLog(place, ({ head, setHead }) => setHead({ ...head, first: Math.max(head.first, seq + 1) }))
      )
      yield* writing(path, () => fs.unlinkSync(path))
    }
  })

/** With 0 `days`, nothing expires. */
export const tidyArchives = (
  place: LogPlace,
  days: number,
  copies: ReadonlyArray<Copy>
): Effect.Effect<void, WriteFailed> =>
  withLock(
    besideLog(place, "archives"),
    Effect.gen(function* () {
      for (const archive of yield* writing(place.folder, () => archivesAmong(place, namesIn(place))))
        if (!archive.path.endsWith(".gz")) yield* compress(archive)
      if (days > 0) yield* expire(place, days, copies)
    })
  )
