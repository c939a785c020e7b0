/**
 * One HTTP request on a connection of its own, direct or through a proxy. It has no timer and follows no redirect.
 * `undici` speaks HTTP, but only on sockets that are opened here, so it never looks up or dials a host.
 * Its `ProxyAgent` is not used: it tunnels plain HTTP through a TLS proxy, and most proxies tunnel only to port 443.
 * Nor is its `fetch`, which acts as a browser: it repeats a request after a 421, hides a 407, and accepts cut-off gzip.
 */
import type { Socket } from "node:net"
import type { Readable, Transform } from "node:stream"
import { pipeline } from "node:stream"
import { createBrotliDecompress, createInflateRaw, createUnzip } from "node:zlib"
import type { ProxySetting } from "../../domain/web/Outbound.js"
import { proxyFor } from "../../domain/web/proxyFor.js"
import { codeOf, messageOf } from "../os/systemError.js"
import type { Route } from "./connections.js"
import { clientOn, openPlain, openProxy, proxyLogin, secure, tunnelThrough } from "./connections.js"

export interface Exchange extends Route {
  readonly method: string
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | Uint8Array | undefined
  /** Limits the body before decompression. Absent means no limit. */
  readonly maxBytes?: number
}

export interface Reply {
  readonly status: number
  readonly headers: Headers
  /** Decompressed. Cancelling it closes the connection. */
  readonly body: ReadableStream<Uint8Array>
}

const open = async (route: Route, proxy: ProxySetting | undefined): Promise<Socket> => {
  if (proxy !== undefined && route.url.protocol === "http:") return openProxy(proxy, route)
  return secure(await (proxy === undefined ? openPlain(route) : tunnelThrough(proxy, route)), route)
}

/** A connection that closed early gets Node's one code in place of undici's three. */
const faultIn = (error: unknown): unknown =>
  /UND_ERR_SOCKET|RES_CONTENT_LENGTH_MISMATCH|Invalid EOF state/.test(codeOf(error) ?? messageOf(error))
    ? Object.assign(new Error("the connection closed early"), { code: "ECONNRESET" })
    : error

const inflaterFor = (encoding: string, [first = 0]: Uint8Array): Transform => {
  if (encoding === "br") return createBrotliDecompress()
  // Some servers leave out zlib's header, whose first byte ends in 8.
  return encoding === "deflate" && first % 16 !== 8 ? createInflateRaw() : createUnzip()
}

/** Some gateways compress although nobody asked. */
async function* decompressed(body: Readable, encoding: string): AsyncGenerator<Uint8Array> {
  if (!/^((x-)?gzip|br|deflate)$/.test(encoding)) return yield* body
  const rest = body[Symbol.asyncIterator]()
  const { done, value } = await rest.next()
  if (done === true) return
  const inflater = inflaterFor(encoding, value)
  inflater.write(value)
  // The pipeline hands an error on to the reader of its last stream.
  yield* pipeline(rest, inflater, () => {})
}

const streamOf = (body: Readable, encoding: string): Reply["body"] => {
  const chunks = decompressed(
    body.on("error", () => {}),
    encoding.toLowerCase()
  )
  return new ReadableStream({
    pull: async (controller) => {
      const { done, value } = await chunks.next().catch((error) => Promise.reject(faultIn(error)))
      if (done === true) controller.close()
      else controller.enqueue(value)
    },
    cancel: () => void body.destroy()
  })
}

/** These are no lists, so of a repeated one the first counts. */
const singleValued = /^(location|content-type|retry-after)$/

/** Resolves when the headers are in. */
export const exchange = async (asked: Exchange): Promise<Reply> => {
  const { outbound, url, method, body = null, signal } = asked
  const proxy = proxyFor(outbound, url)
  const [origin, login] = proxy !== undefined && url.protocol === "http:" ? [url.origin, proxyLogin(proxy)] : [""]
  const client = await clientOn(() => open(asked, proxy), url, asked.maxBytes)
  const given = Object.fromEntries(Object.entries(asked.headers).map(([name, value]) => [name.toLowerCase(), value]))
  const sent = { accept: "*/*", "user-agent": "hermes", ...given, ...login, host: url.host }
  const reply = await client
    .request({ path: origin + url.pathname + url.search, method, headers: sent, body, signal })
    .catch((error) => Promise.reject(faultIn(error)))
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(reply.headers))
    for (const value of [values].flat().slice(0, singleValued.test(name) ? 1 : undefined)) headers.append(name, value)
  return { status: reply.statusCode, headers, body: streamOf(reply.body, headers.get("content-encoding") ?? "") }
}
