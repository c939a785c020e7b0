/** One request to a host that has credentials: values go into its headers, and come out of its reply. */

import type { IncomingMessage } from "node:http"
import type { Readable, Transform } from "node:stream"
import { Duplex, pipeline } from "node:stream"
import { constants, createBrotliDecompress, createUnzip } from "node:zlib"
import * as Redacted from "effect/Redacted"
import type { BoundCredential } from "../../../domain/network/BoundCredential.js"
import { credentialsFor, isLoopback } from "../../../domain/network/credentialsFor.js"
import type { Permit } from "../../../services/network/ConnectionGate.js"
import type { Swap } from "./Scrubber.js"
import { asBytes, Scrubber, swapsFor } from "./Scrubber.js"
import { scrubFrames } from "./scrubFrames.js"

/** Names and values in turn. */
type Headers = ReadonlyArray<string>

export interface Reply {
  readonly statusMessage: string | undefined
  readonly headers: Array<string>
  readonly body: Readable
}

/** Servers store or repeat these, often changed so that the value would not be found again. */
const neverInjected: RegExp =
  /^(user-agent|referer|origin|from|via|range|slug|link|destination|(accept|content|if|access-control)(-.*)?|sec-websocket-(key|version)|x-.*-meta-.*)$/

/** These can send a request on to another host, or make a reply that cannot be searched. */
const withheld: RegExp =
  /^(forwarded|x-(forwarded-(host|server)|(original-)?host|http-host-override|(original|rewrite)-url)|accept-encoding|sec-websocket-extensions)$/

const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })

const decoders: ReadonlyMap<string, () => Transform> = new Map([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })]
])

const pairsOf = (headers: Headers): Array<readonly [name: string, value: string]> =>
  headers.flatMap((name, at) => (at % 2 === 0 ? [[name, headers[at + 1] ?? ""] as const] : []))

const wordsOf = (list: string): Array<string> => list.toLowerCase().match(/[^\s,]+/g) ?? []

/** In the order in which they are undone. */
const codingsOf = ({ headers }: IncomingMessage): Array<string> =>
  wordsOf(`${headers["content-encoding"] ?? ""},${headers["transfer-encoding"] ?? ""}`)
    .filter((coding) => coding !== "identity" && coding !== "chunked")
    .reverse()

export class Injection {
  private readonly swaps: Array<Swap>

  /** Without `sendsValues`, placeholders go out as they are. Replies are searched in any case. */
  constructor(
    private readonly credentials: ReadonlyArray<BoundCredential>,
    private readonly sendsValues: boolean
  ) {
    this.swaps = credentials.flatMap(({ value, placeholder }) => swapsFor(Redacted.value(value), placeholder))
  }

  request(headers: Headers): Array<string> {
    const pairs = pairsOf(headers)
    const accepted = pairs.find(([name]) => name.toLowerCase() === "accept-encoding")?.[1] ?? ""
    const kept = pairs
      .filter(([name]) => !withheld.test(name.toLowerCase()))
      .flatMap(([name, text]) => [
        name,
        this.sendsValues && !neverInjected.test(name.toLowerCase()) ? this.intoHeader(text) : text
      ])
    // A part of a compressed body cannot be decoded.
    const compresses = wordsOf(accepted).includes("gzip") && !pairs.some(([name]) => name.toLowerCase() === "range")
    return [...kept, "Accept-Encoding", compresses ? "gzip" : "identity"]
  }

  /** Its body is decoded. It throws for one that cannot be. */
  reply(reply: IncomingMessage, headers: Headers, method: string | undefined): Reply {
    const scrubber = new Scrubber(this.swaps)
    const hasBody = method !== "HEAD" && reply.statusCode !== 204 && reply.statusCode !== 304
    const stages = (hasBody ? codingsOf(reply) : []).map((coding, at) => {
      const decoder = decoders.get(coding)
      if (decoder === undefined || at > 2) throw new Error("it is encoded in a way that could hide a credential")
      return decoder
    })
    const isResized = stages.length > 0 || (hasBody && !scrubber.keepsLength)
    const stale = stages.length > 0 ? /^content-(length|encoding)$/i : /^content-length$/i
    const body = scrubber.stream()
    pipeline([reply, ...stages.map((open) => open()), body], () => {})
    return {
      statusMessage: scrubber.whole(reply.statusMessage ?? ""),
      headers: pairsOf(headers)
        .filter(([name]) => !(isResized && stale.test(name)))
        .flat()
        .map(scrubber.whole),
      body
    }
  }

  /** For the head of a reply that switches to WebSocket. */
  scrub(text: string): string {
    return new Scrubber(this.swaps).whole(text)
  }

  /** The server's side of a WebSocket. */
  webSocket(server: Duplex): Duplex {
    const frames = scrubFrames(new Scrubber(this.swaps))
    server.on("error", (error) => frames.destroy(error)).pipe(frames)
    return Duplex.from({ readable: frames, writable: server }).once("close", () => server.destroy())
  }

  private fill(text: string): string {
    return this.credentials.reduce(
      (rest, { value, placeholder }) => rest.replaceAll(placeholder, () => asBytes(Redacted.value(value))),
      text
    )
  }

  private intoHeader(text: string): string {
    const [, scheme, sent] = /^(basic +)([a-z\d+/]+=*)$/i.exec(text) ?? []
    const login = Buffer.from(sent ?? "", "base64").toString("latin1")
    const filled = this.fill(login)
    if (sent === undefined || filled === login) return this.fill(text)
    const encoded = Buffer.from(filled, "latin1").toString("base64")
    this.swaps.push([encoded, sent])
    return scheme + encoded
  }
}

/** Absent where the host has no credentials. A value travels only over TLS, or to this machine. */
export const injectionFor = ({ to, policy }: Permit, protocol: string): Injection | undefined => {
  const credentials = credentialsFor(policy.network.credentials, to)
  return credentials.length === 0 ? undefined : new Injection(credentials, protocol === "https" || isLoopback(to))
}
