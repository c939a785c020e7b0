import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Notices } from "../../services/Notices.js"
import { Previews } from "../../services/preview/Previews.js"

const site = Effect.promise(() => import("./site.js"))
const runner = Effect.promise(() => import("./runPreview.js"))

export const layer: Layer.Layer<Previews, never, Notices> = Layer.effect(
  Previews,
  Effect.map(Notices, (notices) => ({
    covers: (spec, paths) => Effect.flatMap(site, ({ covers }) => covers(spec, paths)),
    run: (request) => Effect.flatMap(runner, ({ runPreview }) => runPreview(request, notices))
  }))
)
