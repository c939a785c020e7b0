/** A port for an orchestrator's probes. It says only whether the gateway answers, and whether it takes work. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { GatewayStatus } from "../../../domain/gateway/GatewayStatus.js"
import { jsonResponse } from "../../../domain/gateway/http.js"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { GatewayHomes } from "../../../services/gateway/GatewayHomes.js"
import type { Endpoint } from "../../../services/gateway/Listeners.js"
import type { Mount } from "./openServer.js"
import { openServer } from "./openServer.js"
import { defaultLimits } from "./ServerLimiter.js"

/** The result is the homes' service, through which it learns each state that the gateway publishes. */
export const serveHealth = (
  endpoint: Endpoint
): Effect.Effect<GatewayHomes["Type"], PlatformFailed, GatewayHomes | Scope.Scope> =>
  Effect.gen(function* () {
    const homes = yield* GatewayHomes
    const { mounts } = yield* Effect.acquireRelease(openServer(endpoint, defaultLimits), ({ close }) => close)
    let state: GatewayStatus["state"] | "starting" = "starting"
    const answering =
      (isWell: () => boolean): Mount =>
      (exchange) => {
        exchange.respond(jsonResponse(isWell() ? 200 : 503, { state }))
        return () => {}
      }
    mounts.set(
      "/live",
      answering(() => true)
    )
    mounts.set(
      "/ready",
      answering(() => state === "running")
    )
    return {
      ...homes,
      publish: (profile, status) =>
        Effect.suspend(() => {
          state = status.state
          return homes.publish(profile, status)
        })
    }
  })
