/** The connection from the host to a destination that was allowed. */
import type { Socket } from "node:net"
import { authorityOf } from "../../../domain/network/Destination.js"
import { classOfHost } from "../../../domain/web/addresses.js"
import type { ProxySetting } from "../../../domain/web/Outbound.js"
import { proxyFor } from "../../../domain/web/proxyFor.js"
import type { Permit } from "../../../services/network/ConnectionGate.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import type { Route } from "../../web/connections.js"
import { openPlain, openProxy, proxyLogin, secure, tunnelThrough } from "../../web/connections.js"
import type { Network } from "../../web/Network.js"

/** `tunnel` carries any bytes. The other two carry a request that the proxy writes itself. */
export type Protocol = "tunnel" | "http" | "https"

export interface Upstream {
  readonly socket: Socket
  /** Set where it leads to the company's proxy, which takes the whole URL and these headers. */
  readonly proxyHeaders?: Readonly<Record<string, string>>
}

export type Dial = (permit: Permit, protocol: Protocol, signal: AbortSignal) => Promise<Upstream>

const dialSeconds = 60

const companyProxy = ({ to, policy }: Permit, url: URL): ProxySetting | undefined =>
  to.addresses?.some((address) => classOfHost(address) === "loopback")
    ? undefined
    : proxyFor(policy.network.outbound, url)

const open = async (permit: Permit, protocol: Protocol, route: Route): Promise<Upstream> => {
  const proxy = companyProxy(permit, route.url)
  if (proxy !== undefined && protocol === "http")
    return { socket: await openProxy(proxy, route), proxyHeaders: proxyLogin(proxy) }
  if (proxy === undefined && route.addresses?.length === 0) throw new Error("its name cannot be looked up")
  const socket = await (proxy === undefined ? openPlain(route) : tunnelThrough(proxy, route))
  return { socket: protocol === "https" ? await secure(socket, route) : socket }
}

/** It rejects with a message for the user. Aborting `signal` closes the connection, at whatever stage. */
export const dialOn =
  (network: Network): Dial =>
  async (permit, protocol, signal) => {
    const { to, policy } = permit
    const url = new URL(`${protocol === "http" ? "http" : "https"}://${authorityOf(to)}`)
    const stop = new AbortController()
    const timer = setTimeout(() => stop.abort(new Error(`no answer in ${dialSeconds} s`)), dialSeconds * 1000)
    if (signal.aborted) stop.abort()
    signal.addEventListener("abort", () => stop.abort(), { once: true })
    // An empty list, unlike an absent one, is never looked up again.
    const route = {
      network,
      outbound: policy.network.outbound,
      url,
      addresses: to.addresses ?? [],
      signal: stop.signal
    }
    try {
      const upstream = await open(permit, protocol, route)
      upstream.socket.allowHalfOpen = true
      return upstream
    } catch (error) {
      const cause = stop.signal.aborted ? stop.signal.reason : error
      throw new Error(`the host could not connect to ${authorityOf(to)} (${codeOf(cause) ?? messageOf(cause)}).`)
    } finally {
      clearTimeout(timer)
    }
  }
