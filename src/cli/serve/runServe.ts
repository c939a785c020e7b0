import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as ListenersNode from "../../layers/gateway/ListenersNode.js"
import { nextStop } from "../../layers/process/interrupts.js"
import { resolutionOf } from "../../programs/profile/servedProfiles.js"
import type { ApiOptions } from "../../programs/serve/mountApi.js"
import { mountApi } from "../../programs/serve/mountApi.js"
import { Notices } from "../../services/Notices.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { warnOfLostOverlay } from "../config/overlay.js"
import type { CliServices, Explained } from "../core/CliCommand.js"

export const runServe = (options: ApiOptions): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const { inform } = yield* Notices
    // A supervisor may signal as soon as the port answers.
    const stop = yield* Effect.fork(nextStop)
    yield* warnOfLostOverlay(yield* resolutionOf((yield* Profiles).launchProfile))
    const { url, drain } = yield* mountApi(options)
    yield* inform(`Serving the API at ${url}/v1`)
    yield* Fiber.join(stop)
    yield* Effect.zip(drain, inform("Stopping once the running turns end. Another signal ends them now."), {
      concurrent: true
    })
    return 0
  }).pipe(Effect.scoped, Effect.provide(ListenersNode.layer))
