/** Opens one connection, direct or through a company's proxy. It has no timer. */
import { once } from "node:events"
import type { Socket } from "node:net"
import { isIP } from "node:net"
import { unescape as percentDecode } from "node:querystring"
import { addAbortSignal } from "node:stream"
import { connect } from "node:tls"
import * as Redacted from "effect/Redacted"
import type { Client } from "undici"
import type { Outbound, ProxySetting } from "../../domain/web/Outbound.js"
import { portOf } from "../../domain/web/proxyFor.js"
import { codeOf, messageOf } from "../os/systemError.js"
import type { Network } from "./Network.js"
import { tlsOptions } from "./trust.js"

export interface Route {
  readonly network: Network
  readonly outbound: Outbound
  readonly url: URL
  /** Where a direct connection goes. Absent means wherever the host resolves to. */
  readonly addresses?: ReadonlyArray<string>
  /** Closes the connection, at whatever stage. */
  readonly signal: AbortSignal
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

/** Starts TLS if the URL asks for it. */
export const secure = async (socket: Socket, { network, outbound, url, signal }: Route): Promise<Socket> => {
  if (url.protocol !== "https:") return socket
  const host = bareHost(url).replace(/\.$/, "")
  const name = isIP(host) === 0 ? { servername: host } : {}
  return whenReady(connect({ socket, host, ...name, ...tlsOptions(network, outbound) }), "secureConnect", signal)
}

export const openPlain = async (route: Route): Promise<Socket> => {
  const { network, url, signal } = route
  const addresses = route.addresses ?? (await addressesOf(network, url))
  signal.throwIfAborted()
  return whenReady(network.dial(addresses, portOf(url)), "connect", signal)
}

let undici: typeof import("undici") | undefined

export const clientOn = async (
  dial: () => Promise<Socket>,
  url: URL,
  options: Client.Options = {}
): Promise<Client> => {
  undici ??= await import("undici")
  return new undici.Client(url.origin, {
    connect: (_, done) =>
      void dial().then(
        (socket) => done(null, socket),
        (error) => done(error, null)
      ),
    pipelining: 0,
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: 64 * 1024,
    ...options
  })
}

const proxyUrl = ({ name, address }: ProxySetting): URL => {
  const text = Redacted.value(address).replace(/^(?!\w+:\/\/)/, "http://")
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text)
  throw new Error(`${name} is not an http or https proxy; write it like http://proxy:3128`)
}

export const proxyLogin = (proxy: ProxySetting): Record<string, string> => {
  const { username, password } = proxyUrl(proxy)
  const login = Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString("base64")
  return username === "" && password === "" ? {} : { "proxy-authorization": `Basic ${login}` }
}

const blaming =
  ({ name }: ProxySetting) =>
  (error: unknown): never => {
    throw new Error(`the proxy in ${name}: ${codeOf(error) ?? messageOf(error)}`)
  }

/** What a provider's settings say of its own certificate does not hold for the proxy's. */
const dialProxy = async (url: URL, { network, outbound, signal }: Route): Promise<Socket> => {
  const route = { network, signal, url, outbound: { extraCaFile: outbound.extraCaFile } }
  return secure(await openPlain(route), route)
}

/** A connection to the proxy itself, which is handed a plain HTTP request. */
export const openProxy = (proxy: ProxySetting, route: Route): Promise<Socket> =>
  dialProxy(proxyUrl(proxy), route).catch(blaming(proxy))

/** The proxy looks the host up itself. */
export const tunnelThrough = async (proxy: ProxySetting, route: Route): Promise<Socket> => {
  const path = `${route.url.hostname}:${portOf(route.url)}`
  const tunnel = { origin: proxyUrl(proxy).origin, path, headers: { host: path, ...proxyLogin(proxy) } }
  const client = await clientOn(() => dialProxy(proxyUrl(proxy), route), route.url)
  const { statusCode, socket } = await client.connect(tunnel).catch(blaming(proxy))
  if (statusCode === 200) return socket as Socket
  socket.destroy()
  return blaming(proxy)(`status ${statusCode}`)
}
