import * as Effect from "effect/Effect"
import { telemetryOf } from "../../domain/host/telemetry.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { SpanText } from "../../services/SpanText.js"
import { within } from "../os/within.js"

/** A collector that is down delays the end of a command by no more than this. */
const closingMillis = 1000

/** Exports what `effect` traces and counts, if the launch's variables ask for that. Only then is the SDK loaded. */
export const exported = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Launch | Notices> =>
  Effect.flatMap(Launch, ({ environment }) => {
    const telemetry = telemetryOf(environment)
    if (telemetry === undefined) return effect
    const open = Effect.gen(function* () {
      for (const warning of telemetry.warnings) yield* (yield* Notices).warn(warning)
      return (yield* Effect.promise(() => import("./openExport.js"))).openExport(telemetry)
    })
    return Effect.acquireUseRelease(
      open,
      ({ tracer }) =>
        tracer === undefined
          ? effect
          : Effect.provideService(Effect.withTracer(effect, tracer), SpanText, telemetry.withText),
      ({ close }) => within(close(), closingMillis)
    )
  })
