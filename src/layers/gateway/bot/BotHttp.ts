/** One bot's HTTP. Its connections are its own, and a request ends with its caller or with the bot's scope. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Egress } from "../../../domain/gateway/bot/settings.js"
import { toOutbound } from "../../../domain/gateway/bot/settings.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { causeOf, codeOf } from "../../os/systemError.js"
import type { Answer, Sent } from "../../web/exchange.js"
import { toReply, toResponse } from "../../web/exchange.js"
import type { Request } from "../../web/KeptConnections.js"
import { keepConnections } from "../../web/KeptConnections.js"
import { systemNetwork } from "../../web/Network.js"
import type { Sockets } from "./openSockets.js"
import { openSockets } from "./openSockets.js"

/** It follows no redirect, and does not heed a library's own signal. */
export type Fetch = (
  url: string | URL,
  init?: { readonly method?: string | undefined; readonly headers?: unknown; readonly body?: unknown }
) => Promise<Response>

/** The same without a `Response`, for the caller that needs none. */
export type Send = (...request: Parameters<Fetch>) => Promise<Answer>

/** The platform refused a request for now, and says for how long. */
export class Throttled {
  constructor(readonly seconds: number) {}
}

export interface Attempt<A> {
  readonly run: (fetch: Fetch, send: Send) => Promise<A>
  /** What an error means. `undefined` makes it an outage. */
  readonly explain?: (error: unknown) => PlatformFailed | Throttled | undefined
  readonly seconds?: number | undefined
}

export interface BotHttp {
  /** Only a request that was throttled is made again: after any other fault, a message may have arrived. */
  readonly attempt: <A>(attempt: Attempt<A>) => Effect.Effect<A, PlatformFailed>
  /** Takes the tokens out of `reason`. */
  readonly failed: (reason: string, isLasting?: boolean) => PlatformFailed
  readonly outage: (error: unknown) => PlatformFailed
  /** For WebSockets, by the same proxy and certificates. They end with the scope that this is given. */
  readonly sockets: Effect.Effect<Sockets, never, Scope.Scope>
  /** Fails when the scope closes. */
  readonly stopped: Effect.Effect<never, PlatformFailed>
}

export const transferSeconds = 600

const [maxWaits, maxWaitSeconds] = [5, 120]

const toSent = async ({ method = "GET", headers: given, body }: Parameters<Fetch>[1] = {}): Promise<Sent> => {
  const headers = Object.fromEntries(new Headers(given as Record<string, string> | undefined))
  delete headers.connection
  if (body === undefined || body === null) return { method, headers, body: undefined }
  if (typeof body === "string" && "content-type" in headers) return { method, headers, body }
  // This turns a form or a stream into bytes, and names a form's boundary.
  const encoded = new Response(body as string)
  const type = encoded.headers.get("content-type")
  if (type !== null) headers["content-type"] ??= type
  return { method, headers, body: new Uint8Array(await encoded.arrayBuffer()) }
}

export const openBotHttp = (
  platform: string,
  egress: Egress,
  tokens: ReadonlyArray<string>
): Effect.Effect<BotHttp, never, Scope.Scope> =>
  Effect.gen(function* () {
    const connections = keepConnections(systemNetwork, toOutbound(egress))
    const secrets = tokens.flatMap((token) => [token, encodeURIComponent(token)])
    const failed: BotHttp["failed"] = (reason, isLasting = false) => {
      const safe = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), reason)
      return new PlatformFailed({ platform, reason: safe.replace(/\p{Cc}+/gu, " ").slice(0, 400), isLasting })
    }
    const passing = (text: string): PlatformFailed =>
      new PlatformFailed({ platform, reason: failed(text).reason, isLasting: false, isPassing: true })
    const outage: BotHttp["outage"] = (error) => {
      // A parser's message quotes a part of the answer, which may repeat a part of the token.
      const isGarbled = error instanceof SyntaxError && error.message.includes("JSON")
      const cause = isGarbled ? "the answer is not JSON" : (codeOf(error) ?? causeOf(error))
      return passing(`the service cannot be reached (${cause}). Check the network and platforms.${platform}.base_url.`)
    }
    const closed = yield* Deferred.make<never, PlatformFailed>()
    const running = new Set<(outcome: Effect.Effect<never, PlatformFailed>) => void>()
    let isClosed = false
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        const stopped = Effect.fail(passing("the bot has stopped."))
        isClosed = true
        Deferred.unsafeDone(closed, stopped)
        for (const end of running) end(stopped)
        connections.close()
      })
    )

    /** Its timer and the bot's end stop it even where a finalizer is the caller. */
    const once = <A>({ run, explain, seconds = 30 }: Attempt<A>): Effect.Effect<A, PlatformFailed | Throttled> =>
      Effect.async((resume) => {
        if (isClosed) return resume(Deferred.await(closed))
        const requests: Array<Request> = []
        const end = (outcome: Effect.Effect<A, PlatformFailed | Throttled>): void => {
          if (!running.delete(end)) return
          clearTimeout(timer)
          for (const request of requests) request.end()
          resume(outcome)
        }
        const timer = setTimeout(() => end(Effect.fail(outage(`no answer in ${seconds} s`))), seconds * 1000)
        const send: Send = async (url, init) => {
          const sent = await toSent(init)
          if (!running.has(end)) throw new Error("the request is over")
          const request = connections.request(new URL(url), sent)
          requests.push(request)
          return request.answer
        }
        const fetch: Fetch = async (url, init) => toResponse(toReply(await send(url, init)))
        const faultOf = (error: unknown): PlatformFailed | Throttled =>
          error instanceof PlatformFailed || error instanceof Throttled ? error : (explain?.(error) ?? outage(error))
        running.add(end)
        new Promise<A>((resolve) => resolve(run(fetch, send))).then(
          (value) => end(Effect.succeed(value)),
          (error) => end(Effect.failSync(() => faultOf(error)))
        )
        return Effect.sync(() => end(Effect.interrupt))
      })

    // The race can end its loser even where a finalizer is the caller.
    const wait = (seconds: number): Effect.Effect<void, PlatformFailed> =>
      Effect.raceFirst(Effect.interruptible(Effect.sleep(seconds * 1000)), Effect.interruptible(Deferred.await(closed)))

    const patiently = <A>(attempt: Attempt<A>, waits: number): Effect.Effect<A, PlatformFailed> =>
      Effect.catchAll(once(attempt), (fault) => {
        if (!(fault instanceof Throttled)) return Effect.fail(fault)
        const seconds = fault.seconds >= 0 ? fault.seconds : 1
        return waits < maxWaits && seconds <= maxWaitSeconds
          ? Effect.zipRight(wait(seconds), patiently(attempt, waits + 1))
          : Effect.fail(passing(`the bot is over its rate limit. Try again in ${Math.ceil(seconds)} s.`))
      })

    const attempt: BotHttp["attempt"] = (asked) => patiently(asked, 0)
    return { attempt, failed, outage, sockets: openSockets(toOutbound(egress)), stopped: Deferred.await(closed) }
  })
