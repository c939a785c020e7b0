/** Finds the project of a preview, and the programs that it needs. */
import { spawnSync } from "node:child_process"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { PreviewUnavailable } from "../../domain/sandbox/preview/Preview.js"
import type { PreviewSpec } from "../../domain/sandbox/preview/PreviewSpec.js"
import { isInside } from "../../domain/text/paths.js"
import type { Programs } from "../sandbox/bubblewrap/programs.js"
import { findPrograms } from "../sandbox/bubblewrap/programs.js"
import { objectionToSystem } from "../sandbox/bubblewrap/survey.js"
import { realPathOf } from "../sandbox/project/files.js"
import type { Location } from "../sandbox/project/locate.js"
import { locate } from "../sandbox/project/locate.js"

export interface Site {
  readonly programs: Programs
  readonly location: Location
}

export const unavailable = ({ reason }: { readonly reason: string }): PreviewUnavailable =>
  new PreviewUnavailable({ reason })

const hasOverlays = ({ bwrap }: Programs): boolean =>
  spawnSync(bwrap, ["--help"], { env: {} }).stdout?.includes("--overlay-src") === true

export const findSite = ({ sandbox, projectAt }: PreviewSpec): Effect.Effect<Site, PreviewUnavailable> =>
  Effect.gen(function* () {
    if (process.platform !== "linux") return yield* unavailable({ reason: "it needs Linux, with bubblewrap." })
    const programs = yield* findPrograms
    if (!hasOverlays(programs))
      return yield* unavailable({
        reason: `${programs.bwrap} cannot make an overlay. Install bubblewrap 0.11 or later in its place.`
      })
    const location = yield* locate(sandbox.project, {
      backend: sandbox.backend,
      takesRepository: projectAt === undefined,
      objection: objectionToSystem(programs)
    })
    return { programs, location }
  }).pipe(Effect.mapError(unavailable))

/** Of a pattern or a missing file, the nearest folder that exists. */
const nearest = (path: string): string => realPathOf(path) ?? (path === "/" ? path : nearest(dirname(path)))

export const covers = (spec: PreviewSpec, paths: ReadonlyArray<string>): Effect.Effect<boolean> =>
  findSite(spec).pipe(
    Effect.map(({ location: { root } }) => {
      const { projectAt } = spec
      const isInProject = (path: string): boolean =>
        projectAt === undefined
          ? path.startsWith("/") && isInside(nearest(path), root)
          : isInside(path, projectAt) && isInside(nearest(root + path.slice(projectAt.length)), root)
      return paths.every(isInProject)
    }),
    Effect.orElseSucceed(() => false)
  )
