import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Resolution } from "../../domain/config/resolve.js"
import { GatewayRefused } from "../../domain/gateway/GatewayRefused.js"
import { multiplexes } from "../../domain/gateway/routes.js"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Profiles } from "../../services/profile/Profiles.js"

export const resolutionOf = (profile: string): Effect.Effect<Resolution, ProfileNotFound, Profiles> =>
  Effect.flatMap(Profiles, ({ enter }) =>
    Effect.flatMap(enter(profile), (services) => Context.get(services, ProfileConfig).resolution)
  )

/** The default profile always exists. */
export const defaultResolution: Effect.Effect<Resolution, never, Profiles> = Effect.orDie(resolutionOf(defaultProfile))

/** The profiles that this process serves now, the launch profile first. Only the default profile serves others. */
export const servedProfiles: Effect.Effect<ReadonlyArray<string>, never, Profiles> = Effect.gen(function* () {
  const { launchProfile, list } = yield* Profiles
  if (launchProfile !== defaultProfile) return [launchProfile]
  const resolution = yield* defaultResolution
  return (yield* list).map(({ name }) => name).filter((name) => multiplexes(resolution, name))
})

/** A profile that the default's gateway serves may have none of its own. */
export const refuseIfMultiplexed = (name: string): Effect.Effect<void, GatewayRefused, Profiles> =>
  Effect.flatMap(defaultResolution, (resolution) => {
    if (name === defaultProfile || !multiplexes(resolution, name)) return Effect.void
    const fix = "Use -p default, or list the other profiles in gateway.multiplex_profile_allowlist."
    const reason = `gateway.multiplex_profiles gives profile '${name}' to the default profile's gateway. ${fix}`
    return new GatewayRefused({ reason, isLasting: true })
  })
