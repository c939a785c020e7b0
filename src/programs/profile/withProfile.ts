import * as Effect from "effect/Effect"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import type { ProfileServices } from "../../services/profile/Profiles.js"
import { Profiles } from "../../services/profile/Profiles.js"

/**
 * Runs an effect with one profile's authority. It is the only way to get any. With no name, that is the launch
 * profile. A profile whose files are broken still enters: it is running a command there that fails.
 */
export const withProfile =
  (name?: string) =>
  <A, E, R>(
    effect: Effect.Effect<A, E, R>
  ): Effect.Effect<A, E | ProfileNotFound, Exclude<R, ProfileServices> | Profiles> =>
    Effect.flatMap(Profiles, (profiles) =>
      Effect.flatMap(profiles.enter(name ?? profiles.launchProfile), (services) => Effect.provide(effect, services))
    )
