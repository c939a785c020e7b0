/** Tells the operator, at the start and whenever it changes, where anybody or nobody can talk to a bot, and of faulty routes. */

import * as Effect from "effect/Effect"
import { describeProblem } from "../../domain/config/files/Problem.js"
import { isChatPlatform } from "../../domain/config/platformNames.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { accessWarning } from "../../domain/gateway/authorize.js"
import type { BotStatus } from "../../domain/gateway/GatewayStatus.js"
import { routesOf } from "../../domain/gateway/routes.js"
import { routeWarnings } from "../../domain/gateway/routeWarnings.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { defaultResolution, resolutionOf } from "../profile/servedProfiles.js"
import { accessContextFor } from "./admit.js"
import { inProfile } from "./inProfile.js"
import type { GatewayServices } from "./RoutedMessage.js"

export const makeAccessWatch = (): ((
  profiles: ReadonlyArray<string>,
  bots: ReadonlyArray<BotStatus>
) => Effect.Effect<void, never, GatewayServices>) => {
  const last = new Map<
    string,
    { readonly resolution: Resolution; readonly around: string; readonly said: Array<string> }
  >()

  const review = (
    profile: string,
    platforms: ReadonlyArray<string>,
    served: ReadonlyArray<string>,
    around: string
  ): Parameters<typeof inProfile>[1] =>
    Effect.gen(function* () {
      const resolution = yield* (yield* ProfileConfig).resolution
      const before = last.get(profile)
      const said = [
        ...resolution.problems.map(
          (problem) => `Its tools are refused until this is fixed: ${describeProblem(problem)}`
        ),
        ...(yield* Effect.forEach(platforms, accessContextFor)).flatMap((access) => accessWarning(access) ?? []),
        ...routeWarnings(resolution, profile, served)
      ]
      last.set(profile, { resolution, around, said })
      for (const warning of said) if (!before?.said.includes(warning)) yield* (yield* GatewayLog).warn(warning)
    })

  return (profiles, bots) =>
    Effect.gen(function* () {
      const isShared = (platform: string): boolean =>
        bots.some((bot) => bot.profile === defaultProfile && bot.platform === platform)
      const routed =
        profiles.length > 1 ? routesOf(yield* defaultResolution).filter(({ platform }) => isShared(platform)) : []
      const entrances = [...bots, ...routed].filter(({ platform }) => isChatPlatform(platform))
      for (const profile of last.keys()) if (!profiles.includes(profile)) last.delete(profile)
      const served = profiles.join()
      for (const profile of profiles) {
        const platforms = new Set(entrances.filter((each) => each.profile === profile).map(({ platform }) => platform))
        const [around, before] = [`${[...platforms]} ${served}`, last.get(profile)]
        const resolution = yield* Effect.orElseSucceed(resolutionOf(profile), () => undefined)
        if (before?.around !== around || before.resolution !== resolution)
          yield* inProfile(profile, review(profile, [...platforms], profiles, around))
      }
    })
}
