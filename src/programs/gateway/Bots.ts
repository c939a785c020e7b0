/** Keeps the running bots in step with the profiles' files. A change to one bot leaves the others connected. */
import * as Effect from "effect/Effect"
import * as FiberMap from "effect/FiberMap"
import type * as Scope from "effect/Scope"
import type { PlatformName } from "../../domain/config/platformNames.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { BotStatus } from "../../domain/gateway/GatewayStatus.js"
import type { Listeners } from "../../services/gateway/Listeners.js"
import type { BotPlan } from "../../services/gateway/Platforms.js"
import { Platforms } from "../../services/gateway/Platforms.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { resolutionOf } from "../profile/servedProfiles.js"
import type { Dispatcher } from "./dispatch.js"
import type { Recovery } from "./Recovery.js"
import type { GatewayServices } from "./RoutedMessage.js"
import type { BotSlot } from "./runBot.js"
import { report, runBot } from "./runBot.js"

export interface Bots {
  /** With `retries`, a bot that is down starts again at once. */
  readonly sync: (profiles: ReadonlyArray<string>, retries: boolean) => Effect.Effect<void, never, GatewayServices>
  readonly statuses: () => Array<BotStatus>
  /** They stop receiving, and still send. */
  readonly deafen: Effect.Effect<void>
}

interface Wanted {
  readonly key: string
  readonly profile: string
  readonly platform: PlatformName
  readonly plan: BotPlan | string
}

/** Two listeners on one token would each get half of the messages. */
const withoutTwins = (wanted: ReadonlyArray<Wanted>): Array<Wanted> => {
  const owners = new Map<string, string>()
  return wanted.map((bot) => {
    if (typeof bot.plan === "string" || bot.plan.identity === undefined) return bot
    const identity = `${bot.platform} ${bot.plan.identity}`
    const owner = owners.get(identity) ?? bot.profile
    owners.set(identity, owner)
    const fix = "Give each profile a bot of its own, or share one through gateway.profile_routes."
    return owner === bot.profile ? bot : { ...bot, plan: `profile '${owner}' has the same bot. ${fix}` }
  })
}

const isDown = ({ status }: BotSlot): boolean => status.state === "failed" || status.state === "retrying"

export const makeBots = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  recovery: Recovery
): Effect.fn.Return<Bots, never, GatewayServices | Platforms | Listeners | Scope.Scope> {
  const platforms = yield* Platforms
  const fibers = yield* FiberMap.make<string, never, never>()
  const fork = yield* FiberMap.runtime(fibers)<GatewayServices | Listeners>()
  const deaf = yield* Effect.makeLatch()
  const slots = new Map<string, BotSlot & { plan: Wanted["plan"] }>()
  const planned = new WeakMap<Resolution, ReadonlyArray<Wanted>>()

  const wantedBy = (name: string): Effect.Effect<ReadonlyArray<Wanted>, never, GatewayServices> =>
    Effect.gen(function* () {
      const resolution = yield* resolutionOf(name)
      const known = planned.get(resolution)
      if (known !== undefined) return known
      const profile = yield* (yield* Profiles).find(name)
      const wanted = platforms.names.flatMap((platform) => {
        const plan = platforms.plan(platform, profile, resolution)
        return plan === undefined ? [] : [{ key: `${name} ${platform}`, profile: name, platform, plan }]
      })
      planned.set(resolution, wanted)
      return wanted
    }).pipe(Effect.orElseSucceed(() => []))

  const holdsItsToken = ({ key, plan }: Wanted): boolean => {
    const held = slots.get(key)?.plan
    return typeof plan === "object" && typeof held === "object" && held.identity === plan.identity
  }

  /** One that is down loses nothing by starting again, so for it any change of the files counts. */
  const isOutdated = ({ key, plan }: Wanted, retries: boolean): boolean => {
    const slot = slots.get(key)
    if (slot === undefined || (retries && isDown(slot))) return true
    if (typeof plan === "string" || typeof slot.plan === "string" || isDown(slot)) return plan !== slot.plan
    return plan.fingerprint !== slot.plan.fingerprint
  }

  const start = (bot: Wanted): Effect.Effect<void, never, GatewayServices> =>
    Effect.suspend(() => {
      const { key, profile, platform, plan } = bot
      const status: BotStatus = { profile, platform, state: "connecting", detail: "" }
      const slot = Object.assign(slots.get(key) ?? {}, { status, plan })
      slots.set(key, slot)
      if (typeof plan === "string") return report(slot, "failed", plan)
      return Effect.sync(() => void fork(key, Effect.scoped(runBot(dispatcher, recovery, slot, plan, deaf.await))))
    })

  return {
    sync: (profiles, retries) =>
      Effect.gen(function* () {
        const all = (yield* Effect.forEach(profiles, wantedBy, { concurrency: "unbounded" })).flat()
        // A profile that was copied with its token must not take the bot from the one that has it.
        const wanted = withoutTwins([...all.filter(holdsItsToken), ...all.filter((bot) => !holdsItsToken(bot))])
        const changed = wanted.filter((bot) => isOutdated(bot, retries))
        const keys = new Set(wanted.map(({ key }) => key))
        const gone = [...slots.keys()].filter((key) => !keys.has(key))
        for (const key of gone) slots.delete(key)
        yield* Effect.forEach([...gone, ...changed.map(({ key }) => key)], (key) => FiberMap.remove(fibers, key), {
          concurrency: "unbounded"
        })
        yield* Effect.forEach(changed, start)
      }),
    statuses: () => Array.from(slots.values(), ({ status }) => status),
    deafen: deaf.open
  }
})
