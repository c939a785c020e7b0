import * as Effect from "effect/Effect"
import * as RuntimeFlags from "effect/RuntimeFlags"
import * as RuntimeFlagsPatch from "effect/RuntimeFlagsPatch"
import { misconfigured, restartMe } from "../../domain/gateway/GatewayRefused.js"
import { layerOn } from "../../layers/gateway/Gateway.js"
import { boundHeap } from "../../layers/process/boundHeap.js"
import { nextHangUp, nextStop } from "../../layers/process/interrupts.js"
import { runGateway } from "../../programs/gateway/runGateway.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { advisoryBanner } from "../config/advisories.js"
import { warnOfLostOverlay } from "../config/overlay.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { complain } from "../core/output.js"
import { withHealth } from "./withHealth.js"

const serve = boundHeap.pipe(
  Effect.zipRight(ProfileConfig),
  Effect.flatMap(({ resolution }) => Effect.flatMap(resolution, warnOfLostOverlay)),
  Effect.zipRight(advisoryBanner),
  withProfile(),
  Effect.flatMap((banner) => runGateway({ stop: nextStop, reload: nextHangUp, banner })),
  Effect.zipWith(Launch, (asked, { host }) => (asked === "restart" && host.supervised ? restartMe : 0)),
  Effect.catchTag("GatewayRefused", ({ message, isLasting }) =>
    Effect.as(complain(message), isLasting ? misconfigured : 1)
  )
)

/** `health` is the address for probes, as HOST:PORT. */
export const run = (health?: string): Effect.Effect<number, Explained, CliServices> =>
  Effect.provide(health === undefined ? serve : withHealth(health)(serve), layerOn()).pipe(
    // Effect would count and time each fiber, and a turn starts dozens.
    Effect.withRuntimeFlagsPatch(RuntimeFlagsPatch.disable(RuntimeFlags.RuntimeMetrics))
  )
