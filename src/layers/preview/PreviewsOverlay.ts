import * as Effect from "effect/Effect"
import type { Notices } from "../../services/Notices.js"
import type { Previews } from "../../services/preview/Previews.js"

const site = Effect.promise(() => import("./site.js"))
const runner = Effect.promise(() => import("./runPreview.js"))

export const make = (notices: Notices["Type"]): Previews["Type"] => ({
  covers: (spec, paths) => Effect.flatMap(site, ({ covers }) => covers(spec, paths)),
  run: (request) => Effect.flatMap(runner, ({ runPreview }) => runPreview(request, notices))
})
