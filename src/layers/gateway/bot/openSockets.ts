import type { Socket } from "node:net"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Dispatcher, WebSocket } from "undici"
import type { Outbound } from "../../../domain/web/Outbound.js"
import { proxyFor } from "../../../domain/web/proxyFor.js"
import { openPlain, secure, tunnelThrough } from "../../web/connections.js"
import { systemNetwork } from "../../web/Network.js"

export interface Sockets {
  readonly dispatcher: Dispatcher
  readonly open: (url: URL) => WebSocket
  /** Why the last connection could not be made, which a WebSocket's own error does not say. */
  readonly fault: () => unknown
}

/** Behind a proxy each one is a tunnel, `ws:` too, since proxies pass on no upgrade. */
export const openSockets = (outbound: Outbound): Effect.Effect<Sockets, never, Scope.Scope> =>
  Effect.gen(function* () {
    const undici = yield* Effect.promise(() => import("undici"))
    const { signal } = yield* Effect.acquireRelease(
      Effect.sync(() => new AbortController()),
      (controller) => Effect.sync(() => controller.abort())
    )
    let fault: unknown
    const dial = async (origin: string): Promise<Socket> => {
      const route = { network: systemNetwork, outbound, url: new URL(origin), signal }
      const proxy = proxyFor(outbound, route.url)
      return secure(await (proxy === undefined ? openPlain(route) : tunnelThrough(proxy, route)), route)
    }
    const dispatcher = new undici.Agent({
      connect: ({ protocol, host }, done) =>
        void dial(`${protocol}//${host}`).then(
          (socket) => done(null, socket),
          (error) => {
            fault = error
            done(error, null)
          }
        )
    })
    return { dispatcher, open: (url) => new undici.WebSocket(url, { dispatcher }), fault: () => fault }
  })
