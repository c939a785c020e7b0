import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Prerequisites } from "../../services/sandbox/Prerequisites.js"
import { runtimeOf } from "./kinds.js"

export const layer: Layer.Layer<Prerequisites> = Layer.succeed(Prerequisites, {
  missing: (spec, root) =>
    Effect.gen(function* () {
      const { sdk, missing = () => Effect.succeed([]) } = runtimeOf(spec)
      const { missingSdk } = yield* Effect.promise(() => import("./loadSdk.js"))
      const rest = yield* Effect.catchAll(missing(spec), ({ reason }) => Effect.succeed([reason]))
      return [...(sdk === undefined ? [] : missingSdk(sdk, root)), ...rest]
    })
})
