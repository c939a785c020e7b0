/** The profiles whose homes this gateway holds. One that another gateway holds is left to it. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { Holder } from "../../domain/gateway/GatewayStatus.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { servedProfiles } from "../profile/servedProfiles.js"
import { withProfile } from "../profile/withProfile.js"
import type { GatewayServices } from "./RoutedMessage.js"

export const describeHolder = (profile: string, { pid, launchProfile }: Holder): string => {
  const which = launchProfile === profile ? "Another gateway" : `The gateway of profile '${launchProfile}'`
  return `${which}${pid === undefined ? "" : ` (process ${pid})`} already serves profile '${profile}'.`
}

/** Runs once a home is held, and before `has` says so. */
type Prepare = (profile: string) => Effect.Effect<void, never, GatewayServices>

export interface HeldProfiles {
  /** Takes and gives up homes as the settings say now. Gives the profiles that are new. */
  readonly sync: (prepare: Prepare) => Effect.Effect<ReadonlyArray<string>, never, GatewayServices>
  /** The launch profile first. */
  readonly names: () => ReadonlyArray<string>
  readonly has: (profile: string) => boolean
}

const retryMillis = 10_000

/** The caller holds the launch profile's home. */
export const makeHeldProfiles = (
  launchProfile: string
): Effect.Effect<HeldProfiles, never, GatewayHomes | Scope.Scope> =>
  Effect.map(Effect.all([GatewayHomes, Effect.scope]), ([homes, parent]) => {
    const held = new Map<string, Scope.CloseableScope>()
    const refusedAt = new Map<string, number>()

    const take = (name: string, prepare: Prepare): Effect.Effect<boolean, never, GatewayServices> =>
      Effect.gen(function* () {
        const now = yield* Clock.currentTimeMillis
        if (now - (refusedAt.get(name) ?? Number.NEGATIVE_INFINITY) < retryMillis) return false
        const { profile } = yield* ProfileConfig
        const scope = yield* Scope.fork(parent, ExecutionStrategy.sequential)
        const fault = yield* Effect.match(Scope.extend(homes.claim(profile), scope), {
          onSuccess: (holder) => holder && describeHolder(name, holder),
          onFailure: ({ message }) => message
        })
        if (fault === undefined) return yield* Effect.map(prepare(name), () => held.set(name, scope).has(name))
        yield* Scope.close(scope, Exit.void)
        if (!refusedAt.has(name)) yield* (yield* GatewayLog).warn(`${fault} This gateway leaves it alone meanwhile.`)
        refusedAt.set(name, now)
        return false
      }).pipe(
        withProfile(name),
        Effect.orElseSucceed(() => false)
      )

    return {
      sync: (prepare) =>
        Effect.gen(function* () {
          const wanted = new Set((yield* servedProfiles).filter((name) => name !== launchProfile))
          for (const [name, scope] of held)
            if (!wanted.has(name) && held.delete(name)) yield* Scope.close(scope, Exit.void)
          for (const name of refusedAt.keys()) if (!wanted.has(name) || held.has(name)) refusedAt.delete(name)
          return yield* Effect.filter(
            [...wanted].filter((name) => !held.has(name)),
            (name) => take(name, prepare)
          )
        }),
      names: () => [launchProfile, ...held.keys()],
      has: (profile) => profile === launchProfile || held.has(profile)
    }
  })
