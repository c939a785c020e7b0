import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import type { PlatformName } from "../../domain/config/platformNames.js"
import { isSwitchedOff } from "../../domain/gateway/bots.js"
import { invalidSetting } from "../../domain/gateway/platformSettings.js"
import type { Adapter } from "../../services/gateway/Adapter.js"
import { Platforms } from "../../services/gateway/Platforms.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { adapters } from "./adapters.js"

export const layerOf = (
  table: ReadonlyMap<PlatformName, Adapter>
): Layer.Layer<Platforms, never, Launch | Notices | Profiles> =>
  Layer.effect(
    Platforms,
    Effect.map(Effect.all([Launch, Notices, Profiles]), ([launch, notices, { launchProfile }]) => ({
      names: [...table.keys()],
      plan: (platform, profile, resolution) => {
        const adapter = table.get(platform)
        if (adapter === undefined) return undefined
        // An `enabled` that is neither true nor false shows in the status as a fault.
        if (isSwitchedOff(resolution, platform)) return invalidSetting(resolution, `${platform}.enabled`)
        const found = adapter.specOf(resolution)
        if (Either.isLeft(found)) return found.left
        const spec = found.right
        if (spec === undefined) return undefined
        const invalid = invalidSetting(resolution, platform)
        if (invalid !== undefined) return invalid
        const prefix = profile.name === launchProfile ? "" : `/p/${profile.name}`
        const isAllowed = resolution.settings["security.allow_lazy_installs"]
        // A broken file may be the one that turns installs off.
        const installs = !isAllowed ? "off" : resolution.problems.length > 0 ? "not now" : "on"
        return {
          fingerprint: JSON.stringify(spec),
          identity: adapter.identityOf?.(spec),
          open: adapter
            .open(spec, { profile, prefix, installs })
            .pipe(Effect.provideService(Launch, launch), Effect.provideService(Notices, notices))
        }
      }
    }))
  )

export const layer: Layer.Layer<Platforms, never, Launch | Notices | Profiles> = layerOf(adapters)
