/** Passes on a request that came in the clear. Bodies stream, and each request is judged and dialled on its own. */

import type { ClientRequest, IncomingMessage, ServerResponse } from "node:http"
import { request as httpRequest } from "node:http"
import type { Duplex } from "node:stream"
import type { Destination } from "../../../domain/network/Destination.js"
import { parseAuthority } from "../../../domain/network/Destination.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import type { Injection, Reply } from "../credentials/Injection.js"
import { hangUp, join, limitHalfClose } from "./join.js"
import { errorReply, headOf, respondWithError } from "./replies.js"
import type { Upstream } from "./upstream.js"

export const mostHeaderBytes: number = 64 * 1024

export interface Origin {
  readonly to: Destination
  readonly protocol: "http" | "https"
}

export interface Target extends Origin {
  readonly path: string
}

export interface Reached extends Upstream {
  /** Absent where the host has no credentials. */
  readonly injection: Injection | undefined
  /** Absent where the connection ends with this request. */
  readonly reuse: "first" | "again" | undefined
}

/** Inside a tunnel to `origin`, a request names only a path. */
export const targetOf = (url = "", origin?: Origin): Target | undefined => {
  if (origin !== undefined) return /^(\/|\*$)/.test(url) ? { ...origin, path: url } : undefined
  const [, scheme = "", authority = "", rest = ""] = /^(https?):\/\/(?:[^/?#@]*@)?([^/?#]*)([^#]*)/i.exec(url) ?? []
  const protocol = scheme.length === 5 ? "https" : "http"
  const to = parseAuthority(/:\d+$/.test(authority) ? authority : `${authority}:${protocol === "http" ? 80 : 443}`)
  return to && { to, protocol, path: rest.startsWith("/") ? rest : `/${rest}` }
}

const hopByHop: RegExp = /^(connection|keep-alive|proxy-(connection|authorization|authenticate)|te|upgrade|expect)$/

/** As pairs in one list. Those that frame the body stay whatever `Connection` names, or the two ends would disagree. */
const endToEnd = ({ rawHeaders, headers }: IncomingMessage, replaced: string): Array<string> => {
  const named = (headers.connection ?? "").toLowerCase().split(/\s*,\s*/)
  const isDropped = (name: string): boolean =>
    name === replaced ||
    hopByHop.test(name) ||
    (named.includes(name) && !/^(content-length|transfer-encoding)$/.test(name))
  return rawHeaders.filter((_, at) => !isDropped((rawHeaders[at - (at % 2)] ?? "").toLowerCase()))
}

/** `Host` is that of the URL which was judged, whatever the client wrote. */
const send = (
  incoming: IncomingMessage,
  { to, protocol, path }: Target,
  { socket, proxyHeaders, injection }: Reached,
  connection: ReadonlyArray<string>
): ClientRequest => {
  const host = to.port === (protocol === "http" ? 80 : 443) ? to.host : `${to.host}:${to.port}`
  const own = endToEnd(incoming, "host")
  return httpRequest({
    createConnection: () => socket,
    method: incoming.method,
    path: proxyHeaders === undefined ? path : `http://${host}${path}`,
    headers: [
      "Host",
      host,
      ...(injection?.request(own) ?? own),
      ...Object.entries(proxyHeaders ?? {}).flat(),
      ...connection
    ],
    maxHeaderSize: mostHeaderBytes
  })
}

const replyFor = ({ method }: IncomingMessage, reply: IncomingMessage, { injection }: Reached): Reply => {
  const headers = endToEnd(reply, "transfer-encoding")
  return injection?.reply(reply, headers, method) ?? { statusMessage: reply.statusMessage, headers, body: reply }
}

/** The head of the same request as an ordinary one. */
export const withoutUpgrade = (incoming: IncomingMessage): Buffer => {
  const lines = endToEnd(incoming, "upgrade").map((part, at) => part + (at % 2 === 0 ? ": " : "\r\n"))
  return Buffer.from(
    `${incoming.method} ${incoming.url} HTTP/1.1\r\n${lines.join("")}Connection: close\r\n\r\n`,
    "latin1"
  )
}

const whyFailed = ({ to }: Target, error: unknown): string =>
  `${to.host} gave no usable answer (${codeOf(error) ?? messageOf(error)}).`

export const forwardRequest = (
  incoming: IncomingMessage,
  response: ServerResponse,
  target: Target,
  upstream: Reached
): void => {
  const fail = (error: unknown): void =>
    response.headersSent ? void response.destroy() : respondWithError(response, 502, whyFailed(target, error))
  const outgoing = send(incoming, target, upstream, ["Connection", upstream.reuse ? "keep-alive" : "close"])
  outgoing.shouldKeepAlive = upstream.reuse !== undefined
  if (upstream.reuse !== "again") limitHalfClose(incoming.socket, upstream.socket)
  let isAnswered = false
  // A server may answer and close before it has read the whole body. Its answer still counts.
  outgoing.on("error", (error) => {
    // Where it has closed an idle connection, the client sees the same, and knows whether to retry.
    if (!isAnswered && upstream.reuse === "again") response.destroy()
    else if (!isAnswered) fail(error)
  })
  outgoing.once("response", (reply) => {
    isAnswered = true
    try {
      const { statusMessage, headers, body } = replyFor(incoming, reply, upstream)
      body.on("error", fail)
      response.sendDate = false
      response.writeHead(reply.statusCode ?? 502, statusMessage, headers)
      // The client of an event stream waits for the headers, long before the first event.
      if (reply.headers["content-length"] === undefined) response.flushHeaders()
      body.pipe(response)
    } catch (error) {
      response.statusMessage = ""
      fail(error)
    }
  })
  incoming.pipe(outgoing)
  response.once("finish", () => incoming.unpipe(outgoing).resume())
}

/** A WebSocket, or another protocol that takes the connection over. */
export const forwardUpgrade = (incoming: IncomingMessage, client: Duplex, target: Target, upstream: Reached): void => {
  const outgoing = send(incoming, target, upstream, [
    "Connection",
    "Upgrade",
    "Upgrade",
    incoming.headers.upgrade ?? ""
  ])
  const fail = (error: unknown): void =>
    client.writable ? hangUp(client, errorReply(502, whyFailed(target, error))) : undefined
  outgoing.on("error", fail)
  outgoing.once("upgrade", (reply, socket, head) => {
    const { injection } = upstream
    const accepted = headOf(101, reply.statusMessage, reply.rawHeaders)
    client.write(injection?.scrub(accepted) ?? accepted, "latin1")
    if (head.length > 0) socket.unshift(head)
    join(client, injection?.webSocket(socket) ?? socket)
  })
  outgoing.once("response", (reply) => {
    try {
      const { statusMessage, headers, body } = replyFor(incoming, reply, upstream)
      client.write(headOf(reply.statusCode ?? 502, statusMessage, [...headers, "Connection", "close"]), "latin1")
      body.on("error", () => client.destroy()).pipe(client.resume())
    } catch (error) {
      fail(error)
    }
  })
  outgoing.end()
}
