/** Something that a home of Hermes Agent can hold and that does not work here, and the ways to find it. */
import * as Redacted from "effect/Redacted"
import { placeOf } from "../config/ConfigLayer.js"
import type { Value } from "../config/files/ConfigNode.js"
import { booleanOf } from "../config/files/ConfigNode.js"
import { describePlace } from "../config/files/Problem.js"
import type { Resolution } from "../config/resolve.js"
import type { Job } from "../cron/Job.js"
import type { Host } from "../host/Host.js"
import type { Profile } from "../host/Profile.js"

export interface Home {
  readonly profile: Profile
  readonly host: Host
  readonly resolution: Resolution
  readonly jobs: ReadonlyArray<Job>
  /** Why a skill that a job names does not load, by that name. */
  readonly skillFaults: ReadonlyMap<string, string>
  /** The profile's files that match a gap's `globs`, by glob. */
  readonly files: ReadonlyMap<string, ReadonlyArray<string>>
}

export interface Gap {
  /** A warning is for a limit that no longer holds, or for a bot, a job or a model that stops. */
  readonly status: "warning" | "info"
  /** Paths in the profile that it needs listed. `*` is any one name. */
  readonly globs?: ReadonlyArray<string>
  /** Its lines for `doctor`. */
  readonly find: (home: Home) => ReadonlyArray<string>
}

type Finder = Omit<Gap, "status">

interface Spot {
  readonly name: string
  readonly file: string
  readonly line?: number | undefined
}

/** Hermes Agent saves its defaults too, and most of those are empty or off. */
export const isInUse = (value: unknown): boolean =>
  [value]
    .flat()
    .some((each) => Boolean(each) && !/^\s*(0|none)?\s*$/i.test(String(each)) && booleanOf(String(each)) !== false)

/** One line a file, at the first of its spots. */
const lines = (spots: ReadonlyArray<Spot>, note: string): Array<string> =>
  [...new Set(spots.map(({ file }) => file))].map((file) => {
    const own = spots.filter((spot) => spot.file === file)
    const names = [...new Set(own.map(({ name }) => name))]
    const place = describePlace({ file, line: own[0]?.line })
    return `${place}: ${names.join(", ")} ${names.length === 1 ? "has" : "have"} no effect. ${note}`
  })

/** Each is named by the start of its key, up to the end of the match. So a pattern for a section names that once. */
export const setting = (
  keys: RegExp,
  note: string,
  counts: (value: Value | undefined) => boolean = isInUse
): Finder => ({
  find: ({ resolution }) =>
    lines(
      Array.from(resolution.leaves).flatMap(([key, { winner, value }]) => {
        const match = winner.source === "default" ? null : keys.exec(key)
        return match && counts(value) ? [{ name: key.slice(0, match.index) + match[0], ...placeOf(winner) }] : []
      }),
      note
    )
})

/** Only in the profile's `.env` or the managed one: a shell's or a project's may be meant for another program. */
export const variable = (names: RegExp, note: string): Finder => ({
  find: ({ resolution }) =>
    lines(
      Array.from(resolution.variables).flatMap(([name, { source, file, line, value }]) =>
        source !== "project" && file !== undefined && names.test(name) && isInUse(Redacted.value(value))
          ? [{ name, file, line }]
          : []
      ),
      note
    )
})

export const files = (
  globs: ReadonlyArray<string>,
  note: string,
  counts: (path: string, home: Home) => boolean = () => true
): Finder => ({
  globs,
  find: (home) => {
    const found = globs.flatMap((glob) => home.files.get(glob) ?? []).filter((path) => counts(path, home))
    return found.length === 0 ? [] : [`${home.profile.directory}: ${found.join(", ")}. ${note}`]
  }
})

/** `faults` gives words that follow the job's name. A job that is over is left out. */
export const jobs = (faults: (job: Job, home: Home) => ReadonlyArray<string>): Finder => ({
  find: (home) =>
    home.jobs
      .filter(({ state }) => state !== "completed")
      .flatMap((job) =>
        faults(job, home).map(
          (fault) => `${home.profile.directory}/cron/jobs.json: the job '${job.name || job.index + 1}' ${fault}`
        )
      )
})
