import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { settingsByKey } from "../../domain/config/settings.js"
import { addressOf } from "../../domain/gateway/bots.js"
import { PlatformFailed } from "../../domain/gateway/Platform.js"
import { multiplexes, routeFor, routesOf } from "../../domain/gateway/routes.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Outbox } from "../../services/gateway/Outbox.js"
import { Platforms } from "../../services/gateway/Platforms.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { Hermes } from "../Node.js"
import * as PlatformsBuiltIn from "./PlatformsBuiltIn.js"

/** Each line has a connection of its own, which only sends, so it needs no running gateway. */
const make = (platforms: Platforms["Type"], profiles: Profiles["Type"]): Outbox["Type"] => ({
  lineTo: (target) =>
    Effect.gen(function* () {
      const { platform, routing } = target
      const failed = (reason: string): PlatformFailed => new PlatformFailed({ platform, reason })
      const own = yield* ProfileConfig
      const { name } = own.profile
      const address = addressOf(yield* own.resolution, target)
      if (address === undefined) {
        const variable = settingsByKey.get(`${platform}.home_channel.chat_id`)?.variable ?? "one"
        return yield* failed(`profile '${name}' has no home channel. Set ${variable}, or name a chat.`)
      }
      const shared = Context.get(yield* Effect.orDie(profiles.enter(defaultProfile)), ProfileConfig)
      const sharing = yield* shared.resolution
      // A direct chat is its one user's, so a route by user covers it.
      const route = routeFor(routesOf(sharing), { platform, ...address, user: address.chat, ...routing })
      const isRouted = route?.profile === name && multiplexes(sharing, name)
      // The profile's own bot need not be in a chat that wrote to the shared one.
      for (const config of !isRouted ? [own] : routing === undefined ? [own, shared] : [shared, own]) {
        const plan = platforms.plan(platform, config.profile, yield* config.resolution)
        if (typeof plan === "string") return yield* failed(plan)
        if (plan !== undefined) return { connection: yield* plan.open, address }
      }
      return yield* failed(`profile '${name}' has no bot here, and no route gives it that chat on a shared one.`)
    })
})

export const onPlatforms: Layer.Layer<Outbox, never, Platforms | Profiles> = Layer.effect(
  Outbox,
  Effect.zipWith(Platforms, Profiles, make)
)

export const layer: Layer.Layer<Outbox, never, Hermes> = Layer.provide(onPlatforms, PlatformsBuiltIn.layer)
