import { once } from "node:events"
import type { IncomingMessage, ServerResponse } from "node:http"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import * as Effect from "effect/Effect"
import { jsonResponse, notFound } from "../../../domain/gateway/http.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { Endpoint } from "../../../services/gateway/Listeners.js"
import { causeOf, codeOf } from "../../os/systemError.js"
import type { Exchange } from "./exchange.js"
import { openExchange, tooLarge } from "./exchange.js"
import type { Limits } from "./ServerLimiter.js"
import { greet, makeServerLimiter, mostBodyBytes } from "./ServerLimiter.js"

/** Starts a handler. The result stops it. */
export type Mount = (exchange: Exchange) => () => void

export interface OpenServer {
  readonly origin: string
  /** By path, which has no slash at its end. */
  readonly mounts: Map<string, Mount>
  readonly close: Effect.Effect<void>
}

const flushMillis = 1000

const troubles: Readonly<Record<string, string>> = {
  EADDRINUSE: "the port is in use. Stop what listens there, or choose another port.",
  EACCES: "this user may not open that port. Choose one above 1023.",
  EADDRNOTAVAIL: "this machine has no such address. Choose another host, such as 127.0.0.1."
}

const mountFor = (mounts: OpenServer["mounts"], path: string): Mount | undefined => {
  const [longest] = Array.from(mounts.keys())
    .filter((each) => path === each || path.startsWith(`${each}/`))
    .sort((left, right) => right.length - left.length)
  return longest === undefined ? undefined : mounts.get(longest)
}

export const openServer = ({ host, port }: Endpoint, limits: Limits): Effect.Effect<OpenServer, PlatformFailed> =>
  Effect.tryPromise({
    try: async () => {
      const guard = makeServerLimiter(limits)
      const mounts: OpenServer["mounts"] = new Map()
      const serve = (incoming: IncomingMessage, outgoing: ServerResponse): void => {
        // Joined and not resolved, or `//name/path` would lose its first part.
        const url = new URL(`http://localhost${incoming.url?.startsWith("/") ? incoming.url : "/"}`)
        const exchange = openExchange(guard, url, incoming, outgoing)
        const mount = mountFor(mounts, url.pathname)
        if (Number(incoming.headers["content-length"]) > mostBodyBytes) exchange.respond(tooLarge)
        else if (mount !== undefined) outgoing.once("close", mount(exchange))
        else exchange.respond(url.pathname === "/health" ? jsonResponse(200, { status: "ok" }) : notFound)
      }
      const server = createServer(
        {
          headersTimeout: limits.headerMillis,
          requestTimeout: limits.transferMillis,
          connectionsCheckingInterval: Math.ceil(limits.headerMillis / 4)
        },
        serve
      )
      server.on("checkContinue", serve).on("connection", (socket) => greet(guard, socket))
      await once(server.listen(port, host), "listening")
      // A failed accept, as with no descriptor left, costs that client its connection and nothing more.
      server.on("error", () => {})
      const bound = server.address() as AddressInfo
      return {
        origin: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`,
        mounts,
        close: Effect.async<void>((resume) => {
          const impatience = setTimeout(() => server.closeAllConnections(), flushMillis)
          server.close(() => {
            clearTimeout(impatience)
            resume(Effect.void)
          })
        })
      }
    },
    catch: (error) => {
      const trouble = troubles[codeOf(error) ?? ""] ?? `${causeOf(error)}. Check the host and the port.`
      return new PlatformFailed({ platform: "http", reason: `Cannot listen on ${host} port ${port}: ${trouble}` })
    }
  })
