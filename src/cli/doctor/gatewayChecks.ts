import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import { findHooks } from "../../layers/gateway/findHooks.js"
import * as PairingsFiles from "../../layers/gateway/PairingsFiles.js"
import * as PlatformsBuiltIn from "../../layers/gateway/PlatformsBuiltIn.js"
import type { Hermes } from "../../layers/Node.js"
import { checkGateway } from "../../programs/doctor/checkGateway.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

export const gatewayChecks: Effect.Effect<Array<Check>, never, ProfileConfig | Hermes> = Effect.gen(function* () {
  const { hooks, faults } = findHooks((yield* ProfileConfig).profile.directory)
  return [
    ...(yield* Effect.provide(checkGateway, [PlatformsBuiltIn.layer, PairingsFiles.layer])),
    ...checks(
      "gateway",
      "info",
      hooks.map(({ module }) => `The gateway runs ${module}, with its own rights.`)
    ),
    ...checks("gateway", "warning", faults)
  ]
})
