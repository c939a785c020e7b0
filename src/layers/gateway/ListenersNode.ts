import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import * as FiberSet from "effect/FiberSet"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { busyResponse, errorResponse } from "../../domain/gateway/http.js"
import { PlatformFailed } from "../../domain/gateway/Platform.js"
import type { Endpoint, HttpResponse } from "../../services/gateway/Listeners.js"
import { Listeners } from "../../services/gateway/Listeners.js"
import { Notices } from "../../services/Notices.js"
import type { Mount, OpenServer } from "./http/openServer.js"
import { openServer } from "./http/openServer.js"
import type { Limits } from "./http/ServerLimiter.js"
import { defaultLimits } from "./http/ServerLimiter.js"

/** Nothing here knows the profile's secrets, so the defect's own words are left out. */
const answerDefect = (path: string, cause: Cause.Cause<never>): Effect.Effect<HttpResponse> =>
  Effect.gen(function* () {
    if (Cause.isInterruptedOnly(cause)) return busyResponse("The server is stopping. Try again.")
    const defect = Cause.squash(cause)
    const notices = yield* Effect.serviceOption(Notices)
    const text = `A request under ${path}/ ended in a bug (${defect instanceof Error ? defect.name : typeof defect}).`
    if (Option.isSome(notices)) yield* notices.value.inform(text)
    return errorResponse(500, "internal_error", "The server failed on this request.")
  })

export const make = (limits: Limits): Listeners["Type"] => {
  const servers = new Map<string, { readonly server: OpenServer; users: number }>()
  // Opening and closing take turns, so a port is free again before anyone asks for it.
  const inTurn = Effect.unsafeMakeSemaphore(1).withPermits(1)

  const share = (
    endpoint: Endpoint,
    path: string,
    start: Mount
  ): Effect.Effect<OpenServer, PlatformFailed, Scope.Scope> => {
    const key = `${endpoint.host} ${endpoint.port}`
    const join = Effect.gen(function* () {
      const entry = servers.get(key) ?? { server: yield* openServer(endpoint, limits), users: 0 }
      if (entry.server.mounts.has(path))
        return yield* new PlatformFailed({
          platform: "http",
          reason: `${entry.server.origin}${path} is already served. Choose another port or path.`
        })
      entry.server.mounts.set(path, start)
      entry.users++
      servers.set(key, entry)
      return entry
    })
    return Effect.acquireRelease(inTurn(join), (entry) =>
      inTurn(Effect.suspend(() => (--entry.users === 0 && servers.delete(key) ? entry.server.close : Effect.void)))
    ).pipe(Effect.map(({ server }) => server))
  }

  return {
    mount: (endpoint, wanted, handle) =>
      Effect.gen(function* () {
        const path = wanted.replace(/\/+$/, "")
        const handlers = yield* FiberSet.make<void, never>()
        const fork = yield* FiberSet.runtime(handlers)<never>()
        const start: Mount = ({ request, respond }) => {
          const fiber = Effect.suspend(() => handle(request)).pipe(
            Effect.interruptible,
            Effect.catchAllCause((cause) => answerDefect(path, cause)),
            Effect.map(respond),
            Effect.uninterruptible,
            fork
          )
          return () => fiber.unsafeInterruptAsFork(FiberId.none)
        }
        const { origin, mounts } = yield* share(endpoint, path, start)
        yield* Effect.addFinalizer(() =>
          Effect.gen(function* () {
            mounts.delete(path)
            // The closing fiber may be interrupted, and only a fiber of its own can race.
            const grace = Effect.race(FiberSet.awaitEmpty(handlers), Effect.sleep("1 second"))
            yield* (yield* Effect.forkDaemon(Effect.interruptible(grace))).await
            yield* FiberSet.clear(handlers)
          })
        )
        return `${origin}${path}`
      }).pipe(Effect.uninterruptible)
  }
}

export const layer: Layer.Layer<Listeners> = Layer.sync(Listeners, () => make(defaultLimits))
