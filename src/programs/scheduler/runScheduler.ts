/** Fires the jobs of many profiles from one process. */

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import type { DueJobs } from "../../domain/cron/firings.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import { Notices } from "../../services/Notices.js"
import type { ProfileServices, Profiles } from "../../services/profile/Profiles.js"
import { withProfile } from "../profile/withProfile.js"
import { meteredFor } from "../telemetry/metrics.js"
import { claimDue, mostAtOnce, mostWorkers } from "./claims.js"
import type { FiringServices } from "./fire.js"
import { describeCause, fire } from "./fire.js"

export type SchedulerServices = Exclude<FiringServices, ProfileServices> | Profiles

interface Watch {
  readonly name: string
  /** It tells only that the file has changed, so keeping it keeps no authority. */
  readonly stamp: CronStore["Type"]["stamp"]
  seen: string | undefined
  wakeAt: number
  /** When it last got a turn, counted over all profiles. */
  turn: number
  isLooking: boolean
  workers: number
  room: number
  /** What the log was last told, so that a lasting fault is told once. */
  complaint: string
}

const pollMillis = 2000
/** A profile that has a job to wait for is read this often anyway, since its time zone may have changed. */
const longestSleep = 60_000
const never: number = Number.POSITIVE_INFINITY

const complain = (watch: Watch, text: string): Effect.Effect<void, never, Notices> =>
  Effect.flatMap(Notices, ({ inform }) => {
    const isNew = text !== "" && text !== watch.complaint
    watch.complaint = text
    return isNew ? inform(`Cron of profile '${watch.name}': ${text}`) : Effect.void
  })

const describeRefused = ({ refused }: DueJobs): string =>
  refused
    .slice(0, 5)
    .map(({ id, fault }) => `The job '${id.slice(0, 80)}' does not run. ${fault}`)
    .join(" ")

/**
 * Never fails. Once `stop` completes it starts nothing, and returns when its firings have ended. Interrupting it ends
 * them, and records them as cut short. Call it outside any profile.
 */
export const runScheduler = (
  profiles: Effect.Effect<ReadonlyArray<string>>,
  stop: Effect.Effect<void>
): Effect.Effect<void, never, SchedulerServices> =>
  Effect.gen(function* () {
    const fibers = yield* FiberSet.make()
    // Workers start from here, so none inherits the profile of the one that made room for it.
    const start = yield* FiberSet.runtime(fibers)<SchedulerServices>()
    const clock = yield* Effect.clock
    const watches = new Map<string, Watch>()
    let [isOpen, workers, turns] = [true, 0, 0]
    const now = (): number => clock.unsafeCurrentTimeMillis()

    /** A firing is claimed only once it has a worker, so none waits in a queue that a stop would lose. */
    const work = (watch: Watch): Effect.Effect<void, never, SchedulerServices> =>
      Effect.suspend(() => {
        let isMine = true
        const looked = (wakeAt: number): void => {
          if (isMine) watch.isLooking = false
          isMine = false
          watch.wakeAt = Math.min(watch.wakeAt, wakeAt === never ? never : Math.min(wakeAt, now() + longestSleep))
        }
        return Effect.gen(function* () {
          const resolution = yield* (yield* ProfileConfig).resolution
          watch.room = mostAtOnce(resolution)
          const look = yield* claimDue(() => isOpen)
          yield* complain(watch, resolution.redact(describeRefused(look)))
          looked(look.wakeAt)
          if (look.firing === undefined) return
          dispatch()
          yield* fire(look.firing, look.holder)
          looked(0)
        }).pipe(
          Effect.scoped,
          meteredFor(watch.name),
          withProfile(watch.name),
          Effect.catchAllCause((cause) => {
            looked(now() + longestSleep)
            return complain(watch, describeCause(cause))
          }),
          Effect.andThen(
            Effect.sync(() => {
              watch.workers--
              workers--
              dispatch()
            })
          )
        )
      })

    const dispatch = (): void => {
      const wants = (watch: Watch): boolean => watch.wakeAt <= now() && !watch.isLooking && watch.workers < watch.room
      for (const watch of [...watches.values()].filter(wants).sort((one, other) => one.turn - other.turn)) {
        if (!isOpen || workers >= mostWorkers) return
        Object.assign(watch, { isLooking: true, wakeAt: never, turn: ++turns, workers: watch.workers + 1 })
        workers++
        start(Effect.andThen(Effect.yieldNow(), work(watch)))
      }
    }

    const watchOf = (name: string): Effect.Effect<Watch | undefined, never, Profiles> =>
      withProfile(name)(CronStore).pipe(
        Effect.map(({ stamp }) => ({
          ...{ name, stamp, seen: undefined, wakeAt: never, turn: 0 },
          ...{ isLooking: false, workers: 0, room: 1, complaint: "" }
        })),
        Effect.orElseSucceed(() => undefined)
      )

    const poll = Effect.gen(function* () {
      const names = new Set(yield* profiles)
      for (const name of watches.keys()) if (!names.has(name)) watches.delete(name)
      for (const name of names) {
        const watch = watches.get(name) ?? (yield* watchOf(name))
        if (watch === undefined) continue
        watches.set(name, watch)
        const seen = yield* watch.stamp
        if (seen !== watch.seen) Object.assign(watch, { seen, wakeAt: 0 })
      }
      dispatch()
    })

    const close = Effect.sync(() => {
      isOpen = false
    })
    const polling = Effect.forever(Effect.andThen(Effect.exit(poll), Clock.sleep(pollMillis)))
    yield* Effect.ensuring(Effect.raceFirst(Effect.andThen(stop, close), polling), close)
    yield* FiberSet.awaitEmpty(fibers)
  }).pipe(Effect.scoped)
