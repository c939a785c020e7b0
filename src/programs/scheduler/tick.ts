import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Job } from "../../domain/cron/Job.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { StoreError } from "../cron/findJobs.js"
import { claimDue, mostAtOnce } from "./claims.js"
import type { Fired, FiringServices } from "./fire.js"
import { fire } from "./fire.js"

/** Fires the current profile's jobs that are due, each at most once, and returns when they have ended. */
export const tick: Effect.Effect<Array<Fired>, StoreError, FiringServices> = Effect.gen(function* () {
  const fired: Array<Fired> = []
  const isNew = ({ id }: Job): boolean => !fired.some(({ job, status }) => job.id === id && status !== "interrupted")
  const next = Effect.scoped(
    Effect.flatMap(claimDue(isNew), ({ firing, holder }) =>
      firing === undefined ? Effect.succeed(false) : Effect.map(fire(firing, holder), (each) => fired.push(each) > 0)
    )
  )
  // A worker that cannot claim must not end the firings of the others.
  const worker = Effect.either(Effect.repeat(next, { while: (goesOn) => goesOn }))
  const count = mostAtOnce(yield* (yield* ProfileConfig).resolution)
  yield* Either.all(yield* Effect.replicateEffect(worker, count, { concurrency: count }))
  return fired
})
