import type { Outbound } from "../../domain/web/Outbound.js"
import { exchange, toResponse } from "./exchange.js"
import type { Network } from "./Network.js"

/**
 * A `fetch` for a server that the operator chose, with the profile's proxy and certificates and no guard. Node's own
 * takes neither, and gives up after 300 s of silence. This one follows no redirect, and sends only text or bytes.
 */
export const fetchWith =
  (network: Network, outbound: Outbound): typeof fetch =>
  async (input, init = {}) => {
    const { body = null, method = "GET" } = init
    if (input instanceof Request || !(body === null || typeof body === "string" || body instanceof Uint8Array)) {
      throw new TypeError("Only a URL, with a body of text or bytes, can be sent.")
    }
    const reply = await exchange({
      network,
      outbound,
      url: new URL(input),
      method,
      headers: Object.fromEntries(new Headers(init.headers)),
      body: body ?? undefined,
      signal: init.signal ?? new AbortController().signal
    })
    return toResponse(reply)
  }
