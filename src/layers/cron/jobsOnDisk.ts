import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { WriteFailed } from "../../domain/config/errors.js"
import { maxFileBytes } from "../../domain/config/files/Problem.js"
import type { CronFailed } from "../../domain/cron/CronFailed.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import { fieldsOf, textOf } from "../../domain/cron/Job.js"
import type { JobsFile } from "../../domain/cron/jobsFile.js"
import { parseJobs, showJobs } from "../../domain/cron/jobsFile.js"
import type { Profile } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import type { Change } from "../../services/cron/CronStore.js"
import { withLock } from "../os/lock.js"
import { randomHex } from "../os/random.js"
import { readFile } from "../os/readFile.js"
import { replaceFile, writing } from "../os/replaceFile.js"
import { dropOutput, makeDirectory } from "./outputs.js"

export const readJobsFile = (path: string): Either.Either<JobsFile, CronFailed> => {
  const read = readFile(path)
  if (read.state === "absent") return Either.right({ rest: {}, entries: [] })
  return Either.mapLeft(
    read.state === "read"
      ? parseJobs(read.bytes)
      : Either.left(read.state === "oversize" ? "it is over 4 MiB" : read.cause),
    (cause) => cronFailed("unreadable", `Cannot read ${path}: ${cause}. No job fires or changes until that is fixed.`)
  )
}

/** Makes the rename outlast a power cut. */
const settle = (target: string): Effect.Effect<void> =>
  Effect.try(() => {
    const descriptor = fs.openSync(dirname(target), "r")
    try {
      fs.fsyncSync(descriptor)
    } finally {
      fs.closeSync(descriptor)
    }
  }).pipe(Effect.ignore)

const idsOf = (entries: ReadonlyArray<unknown>): Set<string> =>
  new Set(entries.flatMap((entry) => textOf(fieldsOf(entry).id) ?? []))

const rewrite = <A>(profile: Profile, target: string, change: Change<A>): Effect.Effect<A, CronFailed | WriteFailed> =>
  Effect.gen(function* () {
    const file = yield* readJobsFile(target)
    const [result, entries] = yield* change(file.entries)
    if (entries === file.entries) return result
    const text = yield* writing(target, () => showJobs({ ...file, entries }, Date.now(), randomHex(24)))
    if (Buffer.byteLength(text) > maxFileBytes)
      return yield* new WriteFailed({ path: target, reason: "it would pass 4 MiB" })
    yield* replaceFile(target, text)
    yield* settle(target)
    const kept = idsOf(entries)
    for (const id of idsOf(file.entries)) if (!kept.has(id)) yield* dropOutput(profile, id)
    return result
  }).pipe(Effect.uninterruptible)

/** What would change nothing takes no lock and creates no folder. */
export const changeJobs = <A>(
  profile: Profile,
  path: string,
  change: Change<A>
): Effect.Effect<A, CronFailed | WriteFailed> =>
  Effect.gen(function* () {
    const { entries } = yield* readJobsFile(path)
    const [result, changed] = yield* change(entries)
    if (changed === entries) return result
    const target = yield* writing(path, () => {
      if (profile.name === defaultProfile) fs.mkdirSync(profile.directory, { recursive: true, mode: 0o700 })
      makeDirectory(dirname(path))
      return fs.existsSync(path) ? fs.realpathSync(path) : path
    })
    return yield* withLock(target, rewrite(profile, target, change))
  })
