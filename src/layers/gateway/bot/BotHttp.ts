/** One bot's HTTP. Each request has a connection of its own, which ends with its caller or with the bot's scope. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Egress } from "../../../domain/gateway/bot/settings.js"
import { toOutbound } from "../../../domain/gateway/bot/settings.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { causeOf, codeOf } from "../../os/systemError.js"
import { fetchWith } from "../../web/fetchWith.js"
import { systemNetwork } from "../../web/Network.js"
import type { Sockets } from "./openSockets.js"
import { openSockets } from "./openSockets.js"

/** It follows no redirect, and does not heed a library's own signal. */
export type Fetch = (
  url: string | URL,
  init?: { readonly method?: string | undefined; readonly headers?: unknown; readonly body?: unknown }
) => Promise<Response>

/** The platform refused a request for now, and says for how long. */
export class Throttled {
  constructor(readonly seconds: number) {}
}

export interface Attempt<A> {
  readonly run: (fetch: Fetch) => Promise<A>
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

/** With no reason, each abort would make an error with a stack trace. */
const requestOver = new Error("the request is over")

const fetchUntil =
  (send: typeof fetch, signal: AbortSignal): Fetch =>
  async (url, { method = "GET", headers: given, body } = {}) => {
    const headers = new Headers(given as Record<string, string> | undefined)
    if (body === undefined || body === null) return send(url, { method, headers, signal })
    // This turns a form or a stream into bytes, and names a form's boundary.
    const encoded = new Response(body as string)
    const type = headers.get("content-type") ?? encoded.headers.get("content-type")
    if (type !== null) headers.set("content-type", type)
    headers.delete("connection")
    return send(url, { method, headers, signal, body: new Uint8Array(await encoded.arrayBuffer()) })
  }

export const openBotHttp = (
  platform: string,
  egress: Egress,
  tokens: ReadonlyArray<string>
): Effect.Effect<BotHttp, never, Scope.Scope> =>
  Effect.gen(function* () {
    const send = fetchWith(systemNetwork, toOutbound(egress))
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
    const closed = yield* Effect.acquireRelease(Deferred.make<never, PlatformFailed>(), (deferred) =>
      Deferred.fail(deferred, passing("the bot has stopped."))
    )

    const once = <A>({ run, explain, seconds = 30 }: Attempt<A>): Effect.Effect<A, PlatformFailed | Throttled> =>
      Effect.acquireUseRelease(
        Effect.sync(() => new AbortController()),
        ({ signal }) =>
          Effect.tryPromise({
            try: () => run(fetchUntil(send, signal)),
            catch: (error) =>
              error instanceof PlatformFailed || error instanceof Throttled
                ? error
                : (explain?.(error) ?? outage(error))
          }),
        // Also after a success, since nobody may have read the body.
        (controller) => Effect.sync(() => controller.abort(requestOver))
      ).pipe(Effect.timeoutFail({ duration: seconds * 1000, onTimeout: () => outage(`no answer in ${seconds} s`) }))

    const patiently = <A>(attempt: Attempt<A>, waits: number): Effect.Effect<A, PlatformFailed> =>
      Effect.catchAll(once(attempt), (fault) => {
        if (!(fault instanceof Throttled)) return Effect.fail(fault)
        const seconds = fault.seconds >= 0 ? fault.seconds : 1
        return waits < maxWaits && seconds <= maxWaitSeconds
          ? Effect.delay(patiently(attempt, waits + 1), seconds * 1000)
          : Effect.fail(passing(`the bot is over its rate limit. Try again in ${Math.ceil(seconds)} s.`))
      })

    // The race can end its loser even where a finalizer is the caller.
    const attempt: BotHttp["attempt"] = (asked) =>
      Effect.if(Deferred.isDone(closed), {
        onTrue: () => Deferred.await(closed),
        onFalse: () =>
          Effect.raceFirst(Effect.interruptible(patiently(asked, 0)), Effect.interruptible(Deferred.await(closed)))
      })
    return { attempt, failed, outage, sockets: openSockets(toOutbound(egress)), stopped: Deferred.await(closed) }
  })
