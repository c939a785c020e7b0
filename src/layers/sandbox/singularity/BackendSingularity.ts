import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import type { Notices } from "../../../services/Notices.js"
import type { Backend, Claim, Sandbox } from "../../../services/sandbox/Backends.js"
import { messageOf } from "../../os/systemError.js"
import { startOnHost } from "../local/BackendLocal.js"
import { didNotStart } from "./failed.js"
import { inventory } from "./inventory.js"
import type { Started } from "./start.js"
import { start } from "./start.js"

const open = (spec: SingularitySpec, claim: Claim): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const context = yield* Effect.context<Scope.Scope | Notices>()
    const lock = yield* Effect.makeSemaphore(1)
    let current: Started | undefined = yield* start(spec, claim)

    /** A sandbox that was killed from outside is made anew. */
    const living: Effect.Effect<Started, BackendFailed> = Effect.gen(function* () {
      if (current?.isAlive()) return current
      const dead = current
      current = undefined
      if (dead !== undefined) yield* dead.close
      current = yield* Effect.provide(start(spec, claim), context)
      return current
    }).pipe(lock.withPermits(1))

    return {
      ...(spec.proxied && { proxied: { namespaces: living } }),
      spawn: (argv) =>
        Effect.flatMap(living, ({ entrance, environment }) =>
          Effect.tryPromise({
            try: (signal) => startOnHost([...entrance, ...argv], environment, signal),
            catch: (error) => didNotStart(messageOf(error))
          })
        )
    }
  })

export const backend: Backend<SingularitySpec> = { open, inventory }
