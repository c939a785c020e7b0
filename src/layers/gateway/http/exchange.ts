/** One request and its response, under the server's limits. */
import type { IncomingMessage, ServerResponse } from "node:http"
import * as Effect from "effect/Effect"
import { busyResponse, errorResponse } from "../../../domain/gateway/http.js"
import type { HttpRequest, HttpResponse } from "../../../services/gateway/Listeners.js"
import type { ServerLimiter } from "./ServerLimiter.js"
import { freeBodyBytes, mostBodyBytes } from "./ServerLimiter.js"

export interface Exchange {
  readonly request: HttpRequest
  /** Only the first counts. */
  readonly respond: (response: HttpResponse) => void
}

export const tooLarge: HttpResponse = errorResponse(413, "request_too_large", "The limit for a request is 10 MiB.")

const tooMany = (limit: string, seconds: number): HttpResponse =>
  errorResponse(429, "rate_limit_exceeded", `The limit is ${limit} a minute. Try again in ${seconds} s.`, {
    "retry-after": String(seconds)
  })

const always = { "cache-control": "no-store", "x-content-type-options": "nosniff" }

export const openExchange = (
  guard: ServerLimiter,
  url: URL,
  incoming: IncomingMessage,
  outgoing: ServerResponse
): Exchange => {
  const { limits } = guard
  const address = incoming.socket.remoteAddress ?? ""
  let isAdmitted = false
  let heldBytes = 0
  const hold = (bytes: number): void => {
    guard.strangerBytes += bytes - heldBytes
    heldBytes = bytes
  }
  outgoing.once("close", () => hold(0))

  const flooding = (cost: 0 | 1): HttpResponse | undefined => {
    const wait = guard.refusals(address, limits.refusalsPerMinute, performance.now(), cost)
    return wait === 0 ? undefined : tooMany(`${limits.refusalsPerMinute} refused requests`, wait)
  }

  // Node discards the unread body. To close the connection instead would lose the answer for a client that still sends.
  const respond = (response: HttpResponse): void => {
    if (outgoing.writableEnded || outgoing.destroyed) return
    const { status, headers, body } = (!isAdmitted && response.status >= 400 && flooding(1)) || response
    const last = outgoing.headersSent && status >= 400 ? `data: ${body}\n\n` : body
    if (!outgoing.headersSent) outgoing.writeHead(status, { ...always, ...headers })
    outgoing.setTimeout(limits.transferMillis).end(last)
  }

  const refuse = (response: HttpResponse): Effect.Effect<never> =>
    Effect.andThen(
      Effect.sync(() => respond(response)),
      Effect.interrupt
    )

  const objectionTo = (size: number): HttpResponse | undefined => {
    if (size > mostBodyBytes) return tooLarge
    if (isAdmitted || size <= freeBodyBytes) return undefined
    hold(size)
    return guard.strangerBytes > limits.strangerBytes
      ? busyResponse("Too many large requests are arriving. Try again.")
      : flooding(0)
  }

  let read: Uint8Array | undefined
  const body = Effect.async<Uint8Array>((resume) => {
    if (read !== undefined) return resume(Effect.succeed(read))
    const chunks: Array<Buffer> = []
    let size = 0
    const stop = (): void => void incoming.off("data", onData).off("end", onEnd)
    const onData = (chunk: Buffer): void => {
      size += chunk.length
      const objection = objectionTo(size)
      if (objection === undefined) return void chunks.push(chunk)
      stop()
      resume(refuse(objection))
    }
    const onEnd = (): void => {
      read = Buffer.concat(chunks.splice(0))
      resume(Effect.succeed(read))
    }
    if (/^100-continue$/i.test(incoming.headers.expect ?? "")) outgoing.writeContinue()
    incoming.on("data", onData).once("end", onEnd)
    return Effect.sync(stop)
  })

  const admit: HttpRequest["admit"] = (client, perMinute) =>
    Effect.suspend(() => {
      isAdmitted = true
      guard.strangers.delete(incoming.socket)
      hold(0)
      const wait = guard.clients(client, perMinute, performance.now())
      return wait === 0 ? Effect.void : refuse(tooMany(`${perMinute} requests`, wait))
    })

  const stream: HttpRequest["stream"] = (text) =>
    Effect.async((resume) => {
      if (outgoing.writableEnded || outgoing.destroyed) return resume(Effect.interrupt)
      if (!outgoing.headersSent)
        outgoing.writeHead(200, { ...always, "content-type": "text/event-stream", "x-accel-buffering": "no" })
      if (outgoing.write(text)) return resume(Effect.void)
      const stalled = setTimeout(() => outgoing.destroy(), limits.transferMillis)
      outgoing.once("drain", () => {
        clearTimeout(stalled)
        resume(Effect.void)
      })
      return Effect.sync(() => clearTimeout(stalled))
    })

  const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]))
  return { request: { method: incoming.method ?? "GET", url, headers, body, admit, stream }, respond }
}
