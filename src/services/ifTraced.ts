import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Effect from "effect/Effect"
import * as Tracer from "effect/Tracer"

const unheard: Tracer.Tracer = Context.get(DefaultServices.liveServices, Tracer.Tracer)

/** Effect's default tracer sends spans nowhere, so ours are made only where a program has set another. */
export const ifTraced = <A, E, R>(
  traced: () => Effect.Effect<A, E, R>,
  otherwise: Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.withFiberRuntime((fiber) => (fiber.currentTracer === unheard ? otherwise : traced()))
