import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Models } from "../../services/agent/Models.js"

/** `@effect/ai` and the HTTP client are loaded by the first command that needs a model. */
export const layer: Layer.Layer<Models> = Layer.succeed(Models, {
  open: (spec) =>
    Effect.promise(() => import("./openModel.js")).pipe(Effect.flatMap(({ openModel }) => openModel(spec)))
})
