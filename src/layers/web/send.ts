import * as Effect from "effect/Effect"
import { WebFailed } from "../../domain/web/errors.js"
import { isRedirect } from "../../domain/web/redirect.js"
import type { WebRequest, WebResponse } from "../../domain/web/WebRequest.js"
import { methodOf } from "../../domain/web/WebRequest.js"
import { codeOf, messageOf } from "../os/systemError.js"
import { readBody } from "./body.js"
import type { Exchange } from "./exchange.js"
import { exchange, headersOf } from "./exchange.js"

const describeFailure = (error: unknown, { host }: URL): WebFailed => {
  if (error instanceof WebFailed) return error
  const cause = codeOf(error) ?? messageOf(error)
  const fix = /CERT|SIGNATURE|ISSUER/.test(cause)
    ? "Its certificate is not trusted here."
    : "Check the URL, or try again later."
  return new WebFailed({ reason: `The request to ${host} failed (${cause}). ${fix}` })
}

export const send = (
  route: Pick<Exchange, "network" | "outbound" | "addresses">,
  request: WebRequest
): Effect.Effect<WebResponse, WebFailed> => {
  const { body, maxBytes = 5 * 1024 * 1024 } = request
  const url = new URL(request.url)
  const headers = { accept: "*/*", ...request.headers, "accept-encoding": "gzip, br" }
  return Effect.tryPromise({
    try: async (signal) => {
      const message = await exchange({ ...route, url, method: methodOf(request), headers, body, signal })
      try {
        const [status, given] = [message.statusCode ?? 0, headersOf(message)]
        // Node reads a header as Latin-1, and servers write this one in UTF-8.
        const location = given.location && Buffer.from(given.location, "latin1").toString()
        const content = isRedirect(status) ? new Uint8Array() : await readBody(message, maxBytes)
        return { url: url.href, status, headers: { ...given, location }, body: content }
      } finally {
        message.destroy()
      }
    },
    catch: (error) => describeFailure(error, url)
  })
}
