/** One bot's life: it connects, listens, and connects again for as long as that can help. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BotStatus } from "../../domain/gateway/GatewayStatus.js"
import { PlatformFailed } from "../../domain/gateway/Platform.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { Connection } from "../../services/gateway/Adapter.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { Listeners } from "../../services/gateway/Listeners.js"
import type { BotPlan } from "../../services/gateway/Platforms.js"
import type { Dispatcher } from "./dispatch.js"
import { dispatch, screen } from "./dispatch.js"
import { inProfile } from "./inProfile.js"
import type { Recovery } from "./Recovery.js"
import type { GatewayServices } from "./RoutedMessage.js"

/** A profile's place on a platform. It outlasts the connections that a reload puts in it. */
export interface BotSlot {
  status: BotStatus
}

const longestWaitSeconds = 300

export const report = (
  slot: BotSlot,
  state: BotStatus["state"],
  detail: string
): Effect.Effect<void, never, GatewayServices> =>
  inProfile(
    slot.status.profile,
    Effect.gen(function* () {
      const status = { ...slot.status, state, detail: yield* (yield* SecretScope).redact(detail) }
      if (state === slot.status.state && status.detail === slot.status.detail) return
      slot.status = status
      const { inform, warn } = yield* GatewayLog
      if (state === "connected") yield* inform(`${status.platform} is connected: ${detail}`)
      else if (state !== "connecting")
        yield* warn(`${status.platform}: ${detail}${state === "retrying" ? " Trying again." : ""}`)
    })
  )

/** After `deaf` it no longer receives, and still sends. It never ends by itself. */
export const runBot = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  { resume }: Recovery,
  slot: BotSlot,
  plan: BotPlan,
  deaf: Effect.Effect<void>
): Effect.fn.Return<never, never, GatewayServices | Listeners | Scope.Scope> {
  const services = yield* Effect.context<GatewayServices>()
  const { profile, platform } = slot.status
  let opened: Connection | undefined
  let failures = 0

  const attempt = Effect.gen(function* () {
    const connection = opened ?? (yield* plan.open)
    opened = connection
    dispatcher.connections.set(profile, platform, connection)
    yield* resume
    return yield* connection.listen({
      receive: (inbound) => Effect.uninterruptible(Effect.provide(dispatch(dispatcher, profile, inbound), services)),
      admits: (origin) => Effect.provide(screen(dispatcher, profile, origin), services),
      warn: (text) =>
        Effect.provide(
          inProfile(
            profile,
            Effect.flatMap(GatewayLog, ({ warn }) => warn(`${platform}: ${text}`))
          ),
          services
        ),
      connected: (as) =>
        Effect.suspend(() => {
          failures = 0
          return Effect.provide(report(slot, "connected", as), services)
        })
    })
  }).pipe(Effect.catchAllDefect((defect) => new PlatformFailed({ platform, reason: `internal error: ${defect}.` })))

  const listen = Effect.gen(function* () {
    for (;;) {
      const { reason, isLasting } = yield* Effect.flip(attempt)
      if (isLasting === true) return yield* report(slot, "failed", reason)
      yield* report(slot, "retrying", reason)
      yield* Effect.sleep(Duration.seconds(Math.min(longestWaitSeconds, 2 ** failures++)))
    }
  })
  yield* Effect.raceFirst(listen, deaf)
  return yield* Effect.never
})
