import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { SchedulerState } from "../../domain/cron/firings.js"
import { isZone } from "../../domain/cron/zones.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import { Notices } from "../../services/Notices.js"

export type StoreServices = ProfileConfig | CronStore | Notices

/** Gives the situation at the moment of each call, since the wait for the lock can be long. */
export const schedulerState: Effect.Effect<() => SchedulerState, never, StoreServices> = Effect.gen(function* () {
  const { profile, resolution } = yield* ProfileConfig
  const named = (yield* resolution).settings.timezone
  const own = new Intl.DateTimeFormat().resolvedOptions().timeZone
  const zone = [named, own].find((name) => name && isZone(name)) ?? "UTC"
  if (named && zone !== named)
    yield* (yield* Notices).warn(
      `The timezone of profile '${profile.name}' is not a name like Europe/Berlin, so its jobs follow ${zone}.`
    )
  const { lives } = yield* CronStore
  return yield* Clock.clockWith((clock) =>
    Effect.succeed(() => ({ now: clock.unsafeCurrentTimeMillis(), zone, lives }))
  )
})
