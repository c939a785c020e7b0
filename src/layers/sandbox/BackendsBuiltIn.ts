import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Notices } from "../../services/Notices.js"
import { Backends } from "../../services/sandbox/Backends.js"
import { openLocal } from "./BackendLocal.js"

/** Each client library is loaded by the first command that needs it. */
export const layer: Layer.Layer<Backends, never, Notices> = Layer.effect(
  Backends,
  Effect.map(Notices, (notices) => ({
    open: (spec, identity) => {
      switch (spec.backend) {
        case "local":
          return openLocal(spec)
        case "bubblewrap":
          return Effect.promise(() => import("./bubblewrap/BackendBubblewrap.js")).pipe(
            Effect.flatMap(({ openBubblewrap }) => openBubblewrap(spec))
          )
        case "docker":
          return Effect.promise(() => import("./docker/BackendDocker.js")).pipe(
            Effect.flatMap(({ openDocker }) => openDocker(spec, identity, notices))
          )
        case "ssh":
          return Effect.promise(() => import("./ssh/BackendSsh.js")).pipe(
            Effect.flatMap(({ openSsh }) => openSsh(spec, notices))
          )
      }
    }
  }))
)
