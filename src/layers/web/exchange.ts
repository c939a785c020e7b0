/**
 * One HTTP request, direct or through a proxy. It has no timer and follows no redirect.
 * `undici` speaks HTTP, but only on sockets that are opened here, so it never looks up or dials a host.
 * Its `ProxyAgent` is not used: it tunnels plain HTTP through a TLS proxy, and most proxies tunnel only to port 443.
 * Nor is its `fetch`, which acts as a browser: it repeats a request after a 421, hides a 407, and accepts cut-off gzip.
 */

import type { Socket } from "node:net"
import type { Readable, Transform } from "node:stream"
import { pipeline } from "node:stream"
import { text } from "node:stream/consumers"
import { createBrotliDecompress, createInflateRaw, createUnzip } from "node:zlib"
import type { Client, Dispatcher } from "undici"
import type { ProxySetting } from "../../domain/web/Outbound.js"
import { proxyFor } from "../../domain/web/proxyFor.js"
import { codeOf, messageOf } from "../os/systemError.js"
import type { Route } from "./connections.js"
import { clientOn, openPlain, openProxy, proxyLogin, secure, tunnelThrough } from "./connections.js"

export interface Sent {
  readonly method: string
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | Uint8Array | undefined
  readonly signal?: AbortSignal
}

/** A reply without the web's streams and headers, which cost more than the request. */
export interface Answer {
  readonly status: number
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>
  /** The body is read by one of these two, decompressed. A chunk is `undefined` at its end. */
  readonly nextChunk: () => Promise<Uint8Array | undefined>
  readonly text: () => Promise<string>
  readonly isRead: () => boolean
  /** Closes the connection, unless the body has arrived. */
  readonly cancel: () => void
}

export interface Exchange extends Route, Omit<Sent, "signal"> {
  /** Limits the body before decompression. Absent means no limit. */
  readonly maxBytes?: number
}

export interface Reply {
  readonly status: number
  readonly headers: Headers
  /** Decompressed. Cancelling it closes the connection. */
  readonly body: ReadableStream<Uint8Array>
}

export const openFor = async (route: Route, proxy: ProxySetting | undefined): Promise<Socket> => {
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
const isCompressed = (encoding: string): boolean => /^((x-)?gzip|br|deflate)$/.test(encoding)

async function* decompressed(body: Readable, encoding: string): AsyncGenerator<Uint8Array> {
  const rest = body[Symbol.asyncIterator]()
  const { done, value } = await rest.next()
  if (done === true) return
  const inflater = inflaterFor(encoding, value)
  inflater.write(value)
  // The pipeline hands an error on to the reader of its last stream.
  yield* pipeline(rest, inflater, () => {})
}

const rethrow = (error: unknown): Promise<never> => Promise.reject(faultIn(error))

const contentOf = (body: Dispatcher.ResponseData["body"], encoding: string): Pick<Answer, "nextChunk" | "text"> => {
  let chunks: AsyncIterator<Uint8Array> | undefined
  return {
    nextChunk: () => {
      chunks ??= isCompressed(encoding) ? decompressed(body, encoding) : body[Symbol.asyncIterator]()
      return chunks.next().then(({ value }) => value, rethrow)
    },
    text: () => (isCompressed(encoding) ? text(decompressed(body, encoding)) : body.text()).catch(rethrow)
  }
}

/** These are no lists, so of a repeated one the first counts. */
const singleValued = /^(location|content-type|retry-after)$/

/** Resolves when the headers are in. */
export const requestOn = async (
  client: Client,
  url: URL,
  { method, body: content, headers: given, signal }: Sent,
  proxy: ProxySetting | undefined
): Promise<Answer> => {
  const [origin, login] = proxy !== undefined && url.protocol === "http:" ? [url.origin, proxyLogin(proxy)] : [""]
  const sent: Record<string, string> = { accept: "*/*", "user-agent": "hermes" }
  for (const [name, value] of Object.entries({ ...given, ...login })) sent[name.toLowerCase()] = value
  sent.host = url.host
  const reply = await client
    .request({ path: origin + url.pathname + url.search, method, headers: sent, body: content ?? null, signal })
    .catch(rethrow)
  const headers: Record<string, string> = {}
  for (const [name, values = ""] of Object.entries(reply.headers))
    headers[name] =
      typeof values === "string" ? values : values.slice(0, singleValued.test(name) ? 1 : undefined).join(", ")
  const body = reply.body.on("error", () => {})
  return {
    status: reply.statusCode,
    headers,
    ...contentOf(body, headers["content-encoding"]?.toLowerCase() ?? ""),
    isRead: () => body.readableEnded,
    cancel: () => void body.destroy()
  }
}

export const toReply = ({ status, headers, nextChunk, cancel }: Answer): Reply => ({
  status,
  headers: new Headers(headers),
  body: new ReadableStream({
    pull: async (controller) => {
      const chunk = await nextChunk()
      if (chunk === undefined) controller.close()
      else controller.enqueue(chunk)
    },
    cancel
  })
})

export const toResponse = (reply: Reply): Response =>
  new Response([204, 205, 304].includes(reply.status) ? null : reply.body, reply)

/** On a connection of its own. */
export const exchange = async (asked: Exchange): Promise<Reply> => {
  const { outbound, url, maxBytes = -1 } = asked
  const proxy = proxyFor(outbound, url)
  const client = await clientOn(() => openFor(asked, proxy), url, { maxResponseSize: maxBytes })
  return toReply(await requestOn(client, url, asked, proxy))
}
