/** One sandbox's proxy: HTTP, CONNECT and SOCKS5 on one port. It decides nothing, and dials only what a caller admits. */

import type { IncomingMessage, Server, ServerResponse } from "node:http"
import { createServer } from "node:http"
import type { Duplex } from "node:stream"
import type { Destination } from "../../../domain/network/Destination.js"
import { parseAuthority } from "../../../domain/network/Destination.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import type { ServerIdentity } from "../credentials/Authority.js"
import { injectionFor } from "../credentials/Injection.js"
import { endTls, protocolOf } from "../credentials/intercept.js"
import type { Caller } from "./Caller.js"
import type { Origin, Reached } from "./forward.js"
import { forwardRequest, forwardUpgrade, mostHeaderBytes, targetOf, withoutUpgrade } from "./forward.js"
import { hangUp, join } from "./join.js"
import { errorReply, respondWithError, statusOf } from "./replies.js"
import { SpareConnection } from "./SpareConnection.js"
import type { Splicers } from "./Splicers.js"
import { readSocksRequest, socksReply, socksVersion } from "./socks.js"
import type { Dial, Protocol } from "./upstream.js"

export const mostConnections = 1024

const tooMany: string = `the sandbox has ${mostConnections} connections open, which is the limit. Close some.`

const noProxyRequest = "this is a proxy. Send it an absolute URL, or CONNECT with a host and a port."

const distrusted = ({ host }: Destination): string =>
  `a program broke off TLS with ${host}, which has a credential. It must speak HTTP/1.1 and trust $SSL_CERT_FILE.`

/** Requests that one connection may send ahead of their answers. apt sends ten. */
const mostPipelined = 32

interface Client {
  readonly caller: Caller
  /** Runs until its first request is whole. */
  readonly deadline?: NodeJS.Timeout
  /** Set where the proxy reads the requests inside a tunnel. All of them go there. */
  origin?: Origin
  spare?: SpareConnection
  requests: number
}

/** How a tunnel's client is told the outcome. */
interface Handshake {
  readonly connected: string | Uint8Array
  readonly failed: (status: number, reason: string) => string | Uint8Array
}

const connectHandshake: Handshake = { connected: "HTTP/1.1 200 Connection established\r\n\r\n", failed: errorReply }

const socksHandshake: Handshake = {
  connected: socksReply("connected"),
  failed: (status) => socksReply(status === 403 ? "refused" : "unreachable")
}

const noHandshake: Handshake = { connected: "", failed: () => "" }

interface Failure {
  readonly status: number
  readonly reason: string
}

export interface ProxyParts {
  readonly dial: Dial
  readonly splicers: Splicers
  /** A certificate that the sandbox trusts, for a host that has credentials. */
  readonly identityFor: (host: string) => Promise<ServerIdentity>
  /** How long a new connection may take to say what it wants. */
  readonly greetingMillis?: number
}

export class EgressProxy {
  private readonly clients = new Map<Duplex, Client>()
  /** The same clients, by the TLS inside their tunnels. */
  private readonly secured = new WeakMap<Duplex, Client>()
  private readonly server: Server = createServer({ maxHeaderSize: mostHeaderBytes, requireHostHeader: false })

  constructor(private readonly parts: ProxyParts) {
    // Otherwise a client that closes its side after its request would get no answer.
    Object.assign(this.server, { httpAllowHalfOpen: true, keepAliveTimeout: 120_000 })
    this.server
      .on("request", (incoming, response) => this.queueRequest(incoming, response))
      .on("connect", (incoming, socket, head) => this.onConnect(incoming, socket, head))
      .on("upgrade", (incoming, socket, head) => this.guard(socket, this.onUpgrade(incoming, socket, head)))
      .on("clientError", (error, socket) => this.onUnreadable(error, socket))
  }

  /** A connection to the proxy's port. */
  accept(socket: Duplex, caller: Caller): void {
    if (!this.hasRoomFor(socket, caller, errorReply(503, tooMany))) return
    const deadline = setTimeout(() => socket.destroy(), this.parts.greetingMillis ?? 30_000).unref()
    this.track(socket, { caller, deadline, requests: 0 })
    const onSilence = (): void => void socket.destroy()
    socket.once("end", onSilence).once("data", (first: Buffer) => {
      socket.off("end", onSilence).pause().unshift(first)
      if (first[0] === socksVersion) return this.guard(socket, this.onSocks(socket))
      this.readRequests(socket)
    })
  }

  /** A connection from a program that knows of no proxy, to an address that stands for `to`. */
  acceptDirect(socket: Duplex, caller: Caller, to: Destination): void {
    if (!this.hasRoomFor(socket, caller, "")) return
    this.track(socket, { caller, requests: 0 })
    this.guard(socket, this.tunnel(socket, to, noHandshake))
  }

  close(): void {
    for (const socket of this.clients.keys()) socket.destroy()
    this.parts.splicers.close()
  }

  private hasRoomFor(socket: Duplex, caller: Caller, refusal: string): boolean {
    socket.on("error", () => {})
    if (this.clients.size + this.parts.splicers.count < mostConnections) return true
    caller.report(tooMany)
    socket.write(refusal)
    socket.destroy()
    return false
  }

  private track(socket: Duplex, client: Client): void {
    this.clients.set(socket, client)
    socket.once("close", () => {
      clearTimeout(client.deadline)
      this.clients.delete(socket)
    })
  }

  private clientOf(socket: Duplex): Client | undefined {
    return this.clients.get(socket) ?? this.secured.get(socket)
  }

  private readRequests(socket: Duplex): void {
    this.server.emit("connection", socket)
    socket.resume()
  }

  /** Nothing that a client sends may end the process. */
  private guard(socket: Duplex, work: Promise<void>): void {
    work.catch(() => socket.destroy())
  }

  /** The only way out. The connection is closed when `user` closes. */
  private async reach(
    socket: Duplex,
    to: Destination,
    protocol: Protocol,
    user: Duplex | ServerResponse = socket
  ): Promise<Reached | Failure> {
    const client = this.clientOf(socket)
    if (client === undefined) throw new Error("the client has gone")
    clearTimeout(client.deadline)
    const stop = new AbortController()
    const abort = (): void => stop.abort(null)
    user.once("close", abort)
    const permit = await client.caller.admit(to)
    if (permit._tag === "Refusal") return { status: statusOf(permit), reason: permit.reason }
    try {
      const { spare } = client
      const kept = stop.signal.aborted ? undefined : spare?.take(permit.policy)
      if (kept !== undefined) stop.signal.addEventListener("abort", () => kept.destroy())
      const upstream = kept === undefined ? await this.parts.dial(permit, protocol, stop.signal) : { socket: kept }
      // Node says so once a request and its reply are complete, and the server keeps the connection.
      upstream.socket.once("free", () => {
        user.off("close", abort)
        if (spare === undefined || socket.destroyed) upstream.socket.destroy()
        else spare.keep(upstream.socket, permit.policy)
      })
      // `join` lets a tunnel's last bytes through before it closes the other side.
      if (protocol === "tunnel") user.off("close", abort)
      return { ...upstream, injection: injectionFor(permit, protocol), reuse: spare && (kept ? "again" : "first") }
    } catch (error) {
      if (!stop.signal.aborted) client.caller.report(messageOf(error))
      return { status: 502, reason: messageOf(error) }
    }
  }

  private async tunnel(socket: Duplex, to: Destination, { connected, failed }: Handshake): Promise<void> {
    const reached = await this.reach(socket, to, "tunnel")
    if ("status" in reached) return hangUp(socket, failed(reached.status, reached.reason))
    if (connected.length > 0) socket.write(connected)
    const protocol = reached.injection && (await protocolOf(socket, reached.socket))
    if (protocol === undefined) return join(socket, reached.socket, this.parts.splicers.watch(socket, reached.socket))
    reached.socket.destroy()
    await this.intercept(socket, { to, protocol })
  }

  /** Each request in the tunnel is then judged on its own. */
  private async intercept(socket: Duplex, origin: Origin): Promise<void> {
    const client = this.clients.get(socket)
    if (client === undefined) return
    client.origin = origin
    if (origin.protocol === "http") return this.readRequests(socket)
    const secured = await endTls(socket, await this.parts.identityFor(origin.to.host))
    if (secured === undefined) return client.caller.report(distrusted(origin.to))
    client.spare = new SpareConnection()
    secured.once("close", client.spare.close)
    this.secured.set(secured, client)
    this.readRequests(secured)
  }

  private async onSocks(socket: Duplex): Promise<void> {
    const to = await readSocksRequest(socket)
    if (to !== undefined) await this.tunnel(socket, to, socksHandshake)
  }

  private onConnect({ url = "" }: IncomingMessage, socket: Duplex, head: Buffer): void {
    const to = this.clientOf(socket)?.origin === undefined ? parseAuthority(url) : undefined
    if (head.length > 0) socket.unshift(head)
    if (to === undefined) hangUp(socket, errorReply(400, noProxyRequest))
    else this.guard(socket, this.tunnel(socket, to, connectHandshake))
  }

  private async onUpgrade(incoming: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const target = targetOf(incoming.url, this.clientOf(socket)?.origin)
    if (target === undefined) return hangUp(socket, errorReply(400, noProxyRequest))
    if (head.length > 0) socket.unshift(head)
    const reached = await this.reach(socket, target.to, target.protocol)
    if ("status" in reached) return hangUp(socket, errorReply(reached.status, reached.reason))
    if (reached.injection === undefined || /^websocket$/i.test(incoming.headers.upgrade ?? ""))
      return forwardUpgrade(incoming, socket, target, reached)
    // No other protocol could be searched for the value, and a client must do without its upgrade.
    reached.socket.destroy()
    socket.unshift(withoutUpgrade(incoming))
    this.readRequests(socket)
  }

  /** One at a time, so that a connection in the sandbox never holds more than one on the host. */
  private queueRequest(incoming: IncomingMessage, response: ServerResponse): void {
    const { socket } = incoming
    const client = this.clientOf(socket)
    if (client === undefined || ++client.requests > mostPipelined) return void socket.destroy()
    response.once("close", () => client.requests--)
    const start = (): void => this.guard(socket, this.onRequest(incoming, response))
    if (response.socket === null) response.once("socket", start)
    else start()
  }

  private async onRequest(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const target = targetOf(incoming.url, this.clientOf(incoming.socket)?.origin)
    if (target === undefined) return respondWithError(response, 400, noProxyRequest)
    const reached = await this.reach(incoming.socket, target.to, target.protocol, response)
    if ("status" in reached) respondWithError(response, reached.status, reached.reason)
    else forwardRequest(incoming, response, target, reached)
  }

  private onUnreadable(error: Error, socket: Duplex): void {
    if (socket.writableEnded) return
    const isLarge = codeOf(error) === "HPE_HEADER_OVERFLOW"
    const reason = isLarge ? "the request's headers are over the limit of 64 KiB." : noProxyRequest
    if (!socket.writable || this.clientOf(socket)?.requests !== 0) socket.destroy()
    else hangUp(socket, errorReply(isLarge ? 431 : 400, reason))
  }
}
