/** What `doctor` says of a profile's bots. It reads settings, and connects to nothing. */

import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import { isChatPlatform } from "../../domain/config/platformNames.js"
import { accessWarning } from "../../domain/gateway/authorize.js"
import { multiplexes } from "../../domain/gateway/routes.js"
import { routeWarnings } from "../../domain/gateway/routeWarnings.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Pairings } from "../../services/gateway/Pairings.js"
import { Platforms } from "../../services/gateway/Platforms.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { defaultResolution } from "../profile/servedProfiles.js"

export const checkGateway: Effect.Effect<
  Array<Check>,
  never,
  ProfileConfig | Profiles | Platforms | Pairings
> = Effect.gen(function* () {
  const { profile, resolution: current } = yield* ProfileConfig
  const [resolution, platforms, pairings] = [yield* current, yield* Platforms, yield* Pairings]
  const checkBot = (platform: (typeof platforms.names)[number]): Effect.Effect<Array<Check>, never, ProfileConfig> =>
    Effect.gen(function* () {
      const plan = platforms.plan(platform, profile, resolution)
      if (plan === undefined) return []
      if (typeof plan === "string") return checks("gateway", "warning", [`${platform}: ${plan}`])
      const paired = (yield* pairings.approved(platform)).map(({ user }) => user)
      const warning = isChatPlatform(platform) ? accessWarning({ resolution, platform, paired }) : undefined
      return checks("gateway", warning === undefined ? "ok" : "warning", [`${platform}: ${warning ?? "set up"}`])
    }).pipe(Effect.catchAll(({ message }) => Effect.succeed(checks("gateway", "warning", [message]))))
  const found = (yield* Effect.forEach(platforms.names, checkBot)).flat()
  const isSecondary =
    found.length > 0 && profile.name !== defaultProfile && multiplexes(yield* defaultResolution, profile.name)
  const note =
    "The default profile's gateway serves this one, so neither your shell nor its config.yaml lets anybody in."
  const profiles = (yield* (yield* Profiles).list).map(({ name }) => name)
  const routes = checks("gateway", "warning", routeWarnings(resolution, profile.name, profiles))
  return [...found, ...routes, ...checks("gateway", "info", isSecondary ? [note] : [])].map((check) => ({
    ...check,
    message: resolution.redact(check.message)
  }))
})
