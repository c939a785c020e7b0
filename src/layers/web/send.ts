import * as Effect from "effect/Effect"
import { WebFailed } from "../../domain/web/errors.js"
import { isRedirect } from "../../domain/web/redirect.js"
import type { WebRequest, WebResponse } from "../../domain/web/WebRequest.js"
import { methodOf } from "../../domain/web/WebRequest.js"
import { codeOf, messageOf } from "../os/systemError.js"
import type { Exchange, Reply } from "./exchange.js"
import { exchange } from "./exchange.js"

const tooLarge = (maxBytes: number): WebFailed =>
  new WebFailed({ fault: "too large", reason: `The response is larger than the limit of ${maxBytes} bytes.` })

const badlyCompressed = (): WebFailed =>
  new WebFailed({ fault: "unreadable", reason: "The response is compressed in a way that cannot be read." })

/** The whole body, decompressed. Reading stops at `maxBytes`. */
const readBody = async ({ headers, body }: Reply, maxBytes: number): Promise<Uint8Array> => {
  if (Number(headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes)
  if (!/^(|identity|none|utf-?8|(x-)?gzip|br|deflate)$/i.test(headers.get("content-encoding") ?? ""))
    throw badlyCompressed()
  const chunks: Array<Uint8Array> = []
  let size = 0
  for await (const chunk of body) {
    size += chunk.length
    if (size > maxBytes) throw tooLarge(maxBytes)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

const describeFailure = (error: unknown, { host }: URL, maxBytes: number): WebFailed => {
  if (error instanceof WebFailed) return error
  const cause = codeOf(error) ?? messageOf(error)
  if (cause === "UND_ERR_RES_EXCEEDED_MAX_SIZE") return tooLarge(maxBytes)
  if (/^(Z_|ERR__ERROR_FORMAT)/.test(cause)) return badlyCompressed()
  const fix = /CERT|SIGNATURE|ISSUER/.test(cause)
    ? "Its certificate is not trusted here."
    : "Check the URL, or try again later."
  return new WebFailed({ fault: "no answer", reason: `The request to ${host} failed (${cause}). ${fix}` })
}

export const send = (
  route: Pick<Exchange, "network" | "outbound" | "addresses">,
  request: WebRequest
): Effect.Effect<WebResponse, WebFailed> => {
  const { body, maxBytes = 5 * 1024 * 1024 } = request
  const url = new URL(request.url)
  const headers = { ...request.headers, "accept-encoding": "gzip, br" }
  return Effect.tryPromise({
    try: async (signal) => {
      const response = await exchange({ ...route, url, method: methodOf(request), headers, body, maxBytes, signal })
      try {
        const [status, given] = [response.status, Object.fromEntries(response.headers)]
        // A header is read as Latin-1, and servers write this one in UTF-8.
        const location = given.location && Buffer.from(given.location, "latin1").toString()
        const content = isRedirect(status) ? new Uint8Array() : await readBody(response, maxBytes)
        return { url: url.href, status, headers: { ...given, location }, body: content }
      } finally {
        await response.body.cancel().catch(() => {})
      }
    },
    catch: (error) => describeFailure(error, url, maxBytes)
  })
}
