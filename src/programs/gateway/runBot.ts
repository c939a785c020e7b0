/** One bot's life: it connects, listens, and connects again for as long as that can help. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BotStatus } from "../../domain/gateway/GatewayStatus.js"
import { PlatformFailed } from "../../domain/gateway/Platform.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { Connection, Inbound } from "../../services/gateway/Adapter.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { Listeners } from "../../services/gateway/Listeners.js"
import type { BotPlan } from "../../services/gateway/Platforms.js"
import type { Dispatcher, Receiving } from "./dispatch.js"
import { dispatch, screen } from "./dispatch.js"
import type { GatewayServices } from "./RoutedMessage.js"
import { inProfile } from "./takeTurn.js"

/** A profile's place on a platform. It outlasts the connections that a reload puts in it. */
export interface BotSlot {
  status: BotStatus
  connection: Connection | undefined
  /** The ids that came last, since platforms deliver again what they are unsure of. */
  readonly seen: Set<string>
}

const mostSeen = 1000
const longestWaitSeconds = 300

export const report = (
  slot: Pick<BotSlot, "status">,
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
  slot: BotSlot,
  plan: BotPlan,
  deaf: Effect.Effect<void>
): Effect.fn.Return<never, never, GatewayServices | Listeners | Scope.Scope> {
  const services = yield* Effect.context<GatewayServices>()
  const { profile, platform } = slot.status
  let opened: Connection | undefined
  let failures = 0

  const botOn = (connection: Connection): Receiving => ({ profile, connection: () => slot.connection ?? connection })

  const receive = (connection: Connection, inbound: Inbound): Effect.Effect<boolean, never, GatewayServices> =>
    Effect.gen(function* () {
      const place = inbound.kind === "event" ? inbound.route : inbound.origin.chat
      const id = inbound.kind === "press" ? undefined : `${place} ${inbound.id}`
      if (id !== undefined && slot.seen.size === slot.seen.add(id).size) return true
      for (const oldest of slot.seen) if (slot.seen.size <= mostSeen || !slot.seen.delete(oldest)) break
      const isTaken = yield* dispatch(dispatcher, botOn(connection), inbound)
      if (id !== undefined && !isTaken) slot.seen.delete(id)
      return isTaken
    })

  const attempt = Effect.gen(function* () {
    const connection = opened ?? (yield* plan.open)
    opened = slot.connection = connection
    return yield* connection.listen({
      receive: (inbound) => Effect.uninterruptible(Effect.provide(receive(connection, inbound), services)),
      admits: (origin) => Effect.provide(screen(dispatcher, botOn(connection), origin), services),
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
