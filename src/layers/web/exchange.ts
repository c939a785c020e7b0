/**
 * One HTTP request on a connection of its own, direct or through a proxy. It has no timer and follows no redirect.
 * `undici` speaks HTTP, but only on sockets that are opened here, so it never looks up or dials a host.
 * Its `ProxyAgent` is not used: it tunnels plain HTTP through a TLS proxy, and most proxies tunnel only to port 443.
 * Nor is its `fetch`, which acts as a browser: it repeats a request after a 421, hides a 407, and accepts cut-off gzip.
 */
import { once } from "node:events"
import type { Socket } from "node:net"
import { isIP } from "node:net"
import { unescape as percentDecode } from "node:querystring"
import type { Readable, Transform } from "node:stream"
import { addAbortSignal, pipeline } from "node:stream"
import { connect } from "node:tls"
import { createBrotliDecompress, createInflateRaw, createUnzip } from "node:zlib"
import * as Redacted from "effect/Redacted"
import type { Client } from "undici"
import type { Outbound, ProxySetting } from "../../domain/web/Outbound.js"
import { portOf, proxyFor } from "../../domain/web/proxyFor.js"
import { codeOf, messageOf } from "../os/systemError.js"
import type { Network } from "./Network.js"
import { tlsOptions } from "./trust.js"

export interface Exchange {
  readonly network: Network
  readonly outbound: Outbound
  readonly url: URL
  /** Where a direct connection goes. Absent means wherever the host resolves to. */
  readonly addresses?: ReadonlyArray<string>
  readonly method: string
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | Uint8Array | undefined
  /** Limits the body before decompression. Absent means no limit. */
  readonly maxBytes?: number
  /** Closes the connection, at whatever stage. */
  readonly signal: AbortSignal
}

export interface Reply {
  readonly status: number
  readonly headers: Headers
  /** Decompressed. Cancelling it closes the connection. */
  readonly body: ReadableStream<Uint8Array>
}

const bareHost = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, "")

export const addressesOf = async (network: Network, url: URL): Promise<ReadonlyArray<string>> =>
  isIP(bareHost(url)) === 0 ? network.resolve(url.hostname) : [bareHost(url)]

const whenReady = async (socket: Socket, event: string, signal: AbortSignal): Promise<Socket> => {
  // Whoever reads the socket hears of an error. Between two readers, it must not end the process.
  await once(
    addAbortSignal(signal, socket).on("error", () => {}),
    event
  )
  return socket
}

const secure = async (socket: Socket, { network, outbound, url, signal }: Exchange): Promise<Socket> => {
  if (url.protocol !== "https:") return socket
  const host = bareHost(url).replace(/\.$/, "")
  const name = isIP(host) === 0 ? { servername: host } : {}
  return whenReady(connect({ socket, host, ...name, ...tlsOptions(network, outbound) }), "secureConnect", signal)
}

const open = async (exchange: Exchange): Promise<Socket> => {
  const { network, url, signal } = exchange
  const addresses = exchange.addresses ?? (await addressesOf(network, url))
  signal.throwIfAborted()
  return secure(await whenReady(network.dial(addresses, portOf(url)), "connect", signal), exchange)
}

const clientOn = async (dial: () => Promise<Socket>, { url, maxBytes = -1 }: Exchange): Promise<Client> =>
  new (await import("undici")).Client(url.origin, {
    connect: (_, done) =>
      void dial().then(
        (socket) => done(null, socket),
        (error) => done(error, null)
      ),
    pipelining: 0,
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: 64 * 1024,
    maxResponseSize: maxBytes
  })

const proxyUrl = ({ name, address }: ProxySetting): URL => {
  const text = Redacted.value(address).replace(/^(?!\w+:\/\/)/, "http://")
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text)
  throw new Error(`${name} is not an http or https proxy; write it like http://proxy:3128`)
}

const loginOf = ({ username, password }: URL): Record<string, string> => {
  const login = Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString("base64")
  return username === "" && password === "" ? {} : { "proxy-authorization": `Basic ${login}` }
}

/** For HTTPS, a tunnel to the host. For plain HTTP, a connection to the proxy, which is handed the request. */
const throughProxy = async (proxy: ProxySetting, exchange: Exchange): Promise<Socket> => {
  const { addresses, ...rest } = exchange
  const { url, outbound } = exchange
  const address = proxyUrl(proxy)
  const failed = (error: unknown): never => {
    throw new Error(`the proxy in ${proxy.name}: ${codeOf(error) ?? messageOf(error)}`)
  }
  // What a provider's settings say of its own certificate does not hold for the proxy's.
  const dial = (): Promise<Socket> => open({ ...rest, url: address, outbound: { extraCaFile: outbound.extraCaFile } })
  if (url.protocol === "http:") return dial().catch(failed)
  const path = `${url.hostname}:${portOf(url)}`
  const tunnel = { origin: address.origin, path, headers: { host: path, ...loginOf(address) } }
  const { statusCode, socket } = await (await clientOn(dial, exchange)).connect(tunnel).catch(failed)
  if (statusCode === 200) return secure(socket as Socket, exchange)
  socket.destroy()
  return failed(`status ${statusCode}`)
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
  const [origin, login] =
    proxy !== undefined && url.protocol === "http:" ? [url.origin, loginOf(proxyUrl(proxy))] : [""]
  const client = await clientOn(() => (proxy === undefined ? open(asked) : throughProxy(proxy, asked)), asked)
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
