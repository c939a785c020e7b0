/** One HTTP request on a connection of its own, direct or through a proxy. It has no timer and follows no redirect. */
import { once } from "node:events"
import type { IncomingMessage, RequestOptions } from "node:http"
import { request } from "node:http"
import type { Socket } from "node:net"
import { isIP } from "node:net"
import { unescape as percentDecode } from "node:querystring"
import { connect } from "node:tls"
import * as Redacted from "effect/Redacted"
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
  /** Closes the connection, at whatever stage. */
  readonly signal: AbortSignal
}

const bareHost = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, "")

export const addressesOf = async (network: Network, url: URL): Promise<ReadonlyArray<string>> =>
  isIP(bareHost(url)) === 0 ? network.resolve(url.hostname) : [bareHost(url)]

const whenReady = async (socket: Socket, event: string, signal: AbortSignal): Promise<Socket> => {
  const close = (): void => void socket.destroy()
  signal.addEventListener("abort", close, { once: true })
  // Whoever reads the socket hears of an error. Between two readers, it must not end the process.
  socket.on("error", close).once("close", () => signal.removeEventListener("abort", close))
  if (signal.aborted) close()
  await once(socket, event, { signal })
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

const send = (socket: Socket, options: RequestOptions, body?: Exchange["body"]): Promise<IncomingMessage> =>
  new Promise((resolve, reject) => {
    request({ ...options, createConnection: () => socket, maxHeaderSize: 64 * 1024 })
      .on("response", resolve)
      .on("connect", resolve)
      .on("error", reject)
      .on("close", () => reject(new Error("the connection closed without an answer")))
      .end(body)
  }).catch((error) => {
    socket.destroy()
    throw error
  }) as Promise<IncomingMessage>

const proxyUrl = ({ name, address }: ProxySetting): URL => {
  const text = Redacted.value(address).replace(/^(?!\w+:\/\/)/, "http://")
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text)
  throw new Error(`${name} is not an http or https proxy; write it like http://proxy:3128`)
}

const loginOf = ({ username, password }: URL): Record<string, string> => {
  const login = Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString("base64")
  return username === "" && password === "" ? {} : { "proxy-authorization": `Basic ${login}` }
}

/** A connection that the request can be written to, and what the proxy needs in that request. */
const throughProxy = async (proxy: ProxySetting, exchange: Exchange): Promise<readonly [Socket, string, object]> => {
  const { addresses, ...rest } = exchange
  const { url, outbound } = exchange
  const address = proxyUrl(proxy)
  const failed = (error: unknown): never => {
    throw new Error(`the proxy in ${proxy.name}: ${codeOf(error) ?? messageOf(error)}`)
  }
  // What a provider's settings say of its own certificate does not hold for the proxy's.
  const socket = await open({ ...rest, url: address, outbound: { extraCaFile: outbound.extraCaFile } }).catch(failed)
  // Most proxies tunnel only to port 443, so plain HTTP is handed over as a request.
  if (url.protocol === "http:") return [socket, url.origin, loginOf(address)]
  const target = `${url.hostname}:${portOf(url)}`
  const headers = { host: target, connection: "keep-alive", ...loginOf(address) }
  const { statusCode } = await send(socket, { method: "CONNECT", path: target, headers }).catch(failed)
  if (statusCode === 200) return [await secure(socket, exchange), "", {}]
  socket.destroy()
  return failed(`status ${statusCode}`)
}

/** Resolves when the headers are in. Destroying the message closes the connection. */
export const exchange = async (asked: Exchange): Promise<IncomingMessage> => {
  const { outbound, url, method, body } = asked
  const proxy = proxyFor(outbound, url)
  const [socket, origin, login] = proxy === undefined ? [await open(asked), "", {}] : await throughProxy(proxy, asked)
  const headers = { "user-agent": "hermes", ...asked.headers, ...login, host: url.host }
  return send(socket, { method, path: origin + url.pathname + url.search, headers }, body)
}

export const headersOf = ({ headers }: IncomingMessage): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]))
