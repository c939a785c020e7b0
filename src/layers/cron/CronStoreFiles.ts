import { statSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { Profile } from "../../domain/host/Profile.js"
import type { CronStore } from "../../services/cron/CronStore.js"
import { isRunning, processSpace } from "../os/processes.js"
import { randomHex } from "../os/random.js"

const jobs = Effect.promise(() => import("./jobsOnDisk.js"))
const outputs = Effect.promise(() => import("./outputs.js"))

/** This process's holders. One with our process id that is not here has ended, or was an earlier process's. */
const holders = new Set<string>()

const holder: CronStore["Type"]["holder"] = Effect.acquireRelease(
  Effect.sync(() => {
    const name = `${process.pid}@${processSpace()}@${randomHex(12)}`
    holders.add(name)
    return name
  }),
  (name) => Effect.sync(() => holders.delete(name))
)

/** A process that runs under the holder's id may be another one, so that settles nothing. */
const lives = (name: string): boolean | undefined => {
  const [pid, space] = name.split("@")
  if (space !== processSpace()) return undefined
  return Number(pid) === process.pid ? holders.has(name) : isRunning(Number(pid)) ? undefined : false
}

const stampOf = (path: string): string | undefined => {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
  } catch {
    return "unreadable"
  }
}

export const make = (profile: Profile): CronStore["Type"] => {
  const path = `${profile.directory}/cron/jobs.json`
  return {
    stamp: Effect.sync(() => stampOf(path)),
    entries: Effect.flatMap(jobs, ({ readJobsFile }) => Effect.map(readJobsFile(path), ({ entries }) => entries)),
    change: (change) => Effect.flatMap(jobs, ({ changeJobs }) => changeJobs(profile, path, change)),
    holder,
    lives,
    processRuns: isRunning,
    saveOutput: (...record) => Effect.flatMap(outputs, ({ saveOutput }) => saveOutput(profile, ...record)),
    lastOutput: (id) => Effect.flatMap(outputs, ({ lastOutput }) => lastOutput(profile, id))
  }
}
