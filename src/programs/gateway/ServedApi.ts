/** The chat API inside the gateway, for as long as the launch profile turns it on. */
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { BotStatus } from "../../domain/gateway/GatewayStatus.js"
import { apiSettings, strengthOf } from "../../domain/serve/apiSettings.js"
import type { Listeners } from "../../services/gateway/Listeners.js"
import { resolutionOf } from "../profile/servedProfiles.js"
import type { Api } from "../serve/mountApi.js"
import { mountApi } from "../serve/mountApi.js"
import type { GatewayServices } from "./RoutedMessage.js"
import type { BotSlot } from "./runBot.js"
import { report } from "./runBot.js"

export interface ServedApi {
  /** With `retries`, one that could not start tries again. */
  readonly sync: (retries: boolean) => Effect.Effect<void, never, GatewayServices | Listeners>
  readonly statuses: () => Array<BotStatus>
  readonly drain: Effect.Effect<void>
}

interface Mounted extends BotSlot {
  readonly fingerprint: string
  readonly scope: Scope.CloseableScope
  api?: Api
}

export const makeServedApi = (profile: string): Effect.Effect<ServedApi, never, Scope.Scope> =>
  Effect.map(Effect.scope, (parent) => {
    let current: Mounted | undefined
    return {
      sync: (retries) =>
        Effect.gen(function* () {
          const resolution = yield* resolutionOf(profile)
          const { host, port, key } = apiSettings(resolution)
          const fingerprint = resolution.settings["api_server.enabled"]
            ? JSON.stringify([host, port, strengthOf(key)])
            : undefined
          if (fingerprint === current?.fingerprint && !(retries && current?.api === undefined)) return
          if (current !== undefined) yield* Scope.close(current.scope, Exit.void)
          current = undefined
          if (fingerprint === undefined) return
          const scope = yield* Scope.fork(parent, ExecutionStrategy.sequential)
          const status: BotStatus = { profile, platform: "api_server", state: "connecting", detail: "" }
          const mounted: Mounted = { fingerprint, scope, status }
          current = mounted
          yield* Effect.matchEffect(Scope.extend(mountApi(), scope), {
            onSuccess: (api) => report(Object.assign(mounted, { api }), "connected", api.url),
            onFailure: (error) =>
              Effect.zipRight(
                Scope.close(scope, Exit.void),
                report(mounted, "failed", "reason" in error ? error.reason : error.message)
              )
          })
        }).pipe(Effect.ignore),
      statuses: () => (current === undefined ? [] : [current.status]),
      drain: Effect.suspend(() => current?.api?.drain ?? Effect.void)
    }
  })
