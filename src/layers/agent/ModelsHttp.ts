import * as Effect from "effect/Effect"
import type { Models } from "../../services/agent/Models.js"

/** `@effect/ai` and the HTTP client are loaded by the first command that needs a model. */
export const models: Models["Type"] = {
  open: (spec) =>
    Effect.promise(() => import("./openModel.js")).pipe(Effect.flatMap(({ openModel }) => openModel(spec)))
}
