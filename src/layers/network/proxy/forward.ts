/** Passes on a request that came in the clear. Bodies stream, and each request is judged and dialled on its own. */
import type { ClientRequest, IncomingMessage, ServerResponse } from "node:http"
import { request as httpRequest } from "node:http"
import type { Duplex } from "node:stream"
import type { Destination } from "../../../domain/network/Destination.js"
import { parseAuthority } from "../../../domain/network/Destination.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import { hangUp, join, limitHalfClose } from "./join.js"
import { errorReply, headOf, respondWithError } from "./replies.js"
import type { Upstream } from "./upstream.js"

export const mostHeaderBytes: number = 64 * 1024

export interface Target {
  readonly to: Destination
  readonly protocol: "http" | "https"
  readonly path: string
}

export const targetOf = (url = ""): Target | undefined => {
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
  { socket, proxyHeaders }: Upstream,
  connection: ReadonlyArray<string>
): ClientRequest => {
  const host = to.port === (protocol === "http" ? 80 : 443) ? to.host : `${to.host}:${to.port}`
  return httpRequest({
    createConnection: () => socket,
    method: incoming.method,
    path: proxyHeaders === undefined ? path : `http://${host}${path}`,
    headers: ["Host", host, ...endToEnd(incoming, "host"), ...Object.entries(proxyHeaders ?? {}).flat(), ...connection],
    maxHeaderSize: mostHeaderBytes
  })
}

const whyFailed = ({ to }: Target, error: unknown): string =>
  `${to.host} gave no usable answer (${codeOf(error) ?? messageOf(error)}).`

export const forwardRequest = (
  incoming: IncomingMessage,
  response: ServerResponse,
  target: Target,
  upstream: Upstream
): void => {
  const fail = (error: unknown): void =>
    response.headersSent ? void response.destroy() : respondWithError(response, 502, whyFailed(target, error))
  const outgoing = send(incoming, target, upstream, ["Connection", "close"])
  limitHalfClose(incoming.socket, upstream.socket)
  let isAnswered = false
  // A server may answer and close before it has read the whole body. Its answer still counts.
  outgoing.on("error", (error) => isAnswered || fail(error))
  outgoing.once("response", (reply) => {
    isAnswered = true
    try {
      response.sendDate = false
      response.writeHead(reply.statusCode ?? 502, reply.statusMessage, endToEnd(reply, "transfer-encoding"))
    } catch (error) {
      response.statusMessage = ""
      return fail(error)
    }
    // The client of an event stream waits for the headers, long before the first event.
    if (reply.headers["content-length"] === undefined) response.flushHeaders()
    reply.on("error", fail).pipe(response)
  })
  incoming.pipe(outgoing)
  response.once("finish", () => incoming.unpipe(outgoing).resume())
}

/** A WebSocket, or another protocol that takes the connection over. */
export const forwardUpgrade = (incoming: IncomingMessage, client: Duplex, target: Target, upstream: Upstream): void => {
  const outgoing = send(incoming, target, upstream, [
    "Connection",
    "Upgrade",
    "Upgrade",
    incoming.headers.upgrade ?? ""
  ])
  outgoing.on("error", (error) =>
    client.writable ? hangUp(client, errorReply(502, whyFailed(target, error))) : undefined
  )
  outgoing.once("upgrade", (reply, socket, head) => {
    client.write(headOf(101, reply.statusMessage, reply.rawHeaders), "latin1")
    client.write(head)
    join(client, socket)
  })
  outgoing.once("response", (reply) => {
    const headers = [...endToEnd(reply, "transfer-encoding"), "Connection", "close"]
    client.write(headOf(reply.statusCode ?? 502, reply.statusMessage, headers), "latin1")
    reply.on("error", () => client.destroy()).pipe(client.resume())
  })
  outgoing.end()
}
