/** What the proxy says in HTTP when it carries nothing. */
import type { ServerResponse } from "node:http"
import { STATUS_CODES } from "node:http"
import type { Refusal } from "../../../services/network/ConnectionGate.js"

const bodyOf = (reason: string): string => `hermes: ${reason}\n`

const headersFor = (reason: string): Record<string, string> => ({
  "Content-Type": "text/plain; charset=utf-8",
  "Content-Length": String(Buffer.byteLength(bodyOf(reason))),
  Connection: "close"
})

export const headOf = (status: number, text: string | undefined, headers: ReadonlyArray<string>): string =>
  `HTTP/1.1 ${status} ${text}\r\n${headers.map((part, at) => part + (at % 2 === 0 ? ": " : "\r\n")).join("")}\r\n`

export const errorReply = (status: number, reason: string): string =>
  headOf(status, STATUS_CODES[status], Object.entries(headersFor(reason)).flat()) + bodyOf(reason)

export const respondWithError = (response: ServerResponse, status: number, reason: string): void =>
  void response.writeHead(status, headersFor(reason)).end(bodyOf(reason))

/** A name that does not resolve is no fault of the policy's. */
export const statusOf = ({ rule }: Refusal): number => (rule === "network.dns" ? 502 : 403)
