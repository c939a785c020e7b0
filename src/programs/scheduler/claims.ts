import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import type { Resolution } from "../../domain/config/resolve.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { DueJobs, Firing } from "../../domain/cron/firings.js"
import { claimed, claimNext, claimOf } from "../../domain/cron/firings.js"
import type { Job } from "../../domain/cron/Job.js"
import { withFields } from "../../domain/cron/Job.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import type { StoreError } from "../cron/findJobs.js"
import { pickJob } from "../cron/findJobs.js"
import type { StoreServices } from "../cron/schedulerState.js"
import { schedulerState } from "../cron/schedulerState.js"

type Claiming<A> = Effect.Effect<A & { readonly holder: string }, StoreError, StoreServices | Scope.Scope>

/** The claim lasts as long as the scope. `takes` is asked last, with the lock held. */
export const claimDue = (takes: (job: Job) => boolean): Claiming<DueJobs> =>
  Effect.gen(function* () {
    const [store, present] = [yield* CronStore, yield* schedulerState]
    const catchesUp = (yield* (yield* ProfileConfig).resolution).settings["cron.catch_up_missed"]
    const holder = yield* store.holder
    const look = yield* store.change((entries) =>
      Either.right(claimNext(entries, holder, present(), { catchesUp, takes }))
    )
    return { ...look, holder }
  })

/** A run beside the schedule. It leaves the next time, the count and a pause as they are. */
export const claimNow = (reference: string): Claiming<{ readonly firing: Firing }> =>
  Effect.gen(function* () {
    const [store, present] = [yield* CronStore, yield* schedulerState]
    const holder = yield* store.holder
    const job = yield* store.change((entries) =>
      Either.flatMap(pickJob(entries, reference, undefined, present().zone), (job) => {
        const fault = job.fault ?? (claimOf(job, present()) === "live" ? "It is running already." : undefined)
        if (fault !== undefined) return Either.left(cronFailed("invalid", fault))
        return Either.right([job, withFields(entries, job, claimed(holder, present(), true))] as const)
      })
    )
    return { holder, firing: { job, wasCutShort: false } }
  })

/** In one process, over all profiles. */
export const mostWorkers = 16

export const mostAtOnce = ({ settings }: Resolution): number =>
  Math.min(Math.floor(settings["cron.max_parallel_jobs"]) || mostWorkers, mostWorkers)
