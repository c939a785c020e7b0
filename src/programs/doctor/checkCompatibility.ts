/** `doctor`'s lines on what a home of Hermes Agent holds that does not work here. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { gaps } from "../../domain/compat/gaps.js"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import type { Job } from "../../domain/cron/Job.js"
import { readJobs } from "../../domain/cron/Job.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import { HostDisk } from "../../services/files/Disk.js"
import { Launch } from "../../services/Launch.js"
import type { SkillServices } from "../skills/findSkills.js"
import { allSkills, pickSkill } from "../skills/findSkills.js"

const matches = Effect.fnUntraced(function* (
  directory: string,
  [name, ...rest]: ReadonlyArray<string>
): Effect.fn.Return<Array<string>, never, HostDisk> {
  const entries = (yield* (yield* HostDisk).entries(directory)).filter((entry) => name === "*" || entry.name === name)
  const below = yield* Effect.forEach(entries, (entry) =>
    rest.length === 0
      ? Effect.succeed([entry.name])
      : Effect.map(matches(`${directory}/${entry.name}`, rest), (paths) => paths.map((path) => `${entry.name}/${path}`))
  )
  return below.flat()
})

const skillFaultsOf = Effect.fnUntraced(function* (
  jobs: ReadonlyArray<Job>
): Effect.fn.Return<Map<string, string>, never, SkillServices> {
  const names = new Set(jobs.flatMap(({ skills }) => skills))
  const usable = names.size === 0 ? [] : (yield* allSkills("cron")).filter(({ state }) => state === "enabled")
  const [faults] = yield* Effect.partition(names, (name) =>
    Effect.mapError(pickSkill(usable, name), ({ message }) => [name, message] as const)
  )
  return new Map(faults)
})

export const checkCompatibility: Effect.Effect<Array<Check>, never, CronStore | Launch | SkillServices> = Effect.gen(
  function* () {
    const { profile, resolution: current } = yield* ProfileConfig
    const [resolution, { host }] = [yield* current, yield* Launch]
    const entries = yield* Effect.either((yield* CronStore).entries)
    const listed = yield* Effect.forEach(
      gaps.flatMap(({ globs }) => globs ?? []),
      (glob) => Effect.map(matches(profile.directory, glob.split("/")), (paths) => [glob, paths] as const)
    )
    // No zone makes a job's fault.
    const jobs = readJobs(
      Either.getOrElse(entries, () => []),
      "UTC"
    )
    const home = { profile, host, resolution, jobs, files: new Map(listed), skillFaults: yield* skillFaultsOf(jobs) }
    return [
      ...checks("original", "warning", Either.isLeft(entries) ? [entries.left.message] : []),
      ...gaps.flatMap(({ status, find }) => checks("original", status, find(home)))
    ].map((check) => ({ ...check, message: resolution.redact(check.message) }))
  }
)
