/** The HTTP of one model. Its errors are `@effect/ai`'s, and hold no key. */
import * as AiError from "@effect/ai/AiError"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Inspectable from "effect/Inspectable"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Answer } from "../web/exchange.js"
import type { Request } from "../web/KeptConnections.js"
import { keepConnections } from "../web/KeptConnections.js"
import type { Network } from "../web/Network.js"
import type { Json } from "./Protocol.js"

type Asking<A> = Effect.Effect<A, AiError.AiError>

/** One whose status is a success. */
export interface ModelResponse {
  readonly isJson: boolean
  readonly text: Asking<string>
  /** `undefined` at the end. */
  readonly nextChunk: Asking<Uint8Array | undefined>
}

/** It follows no redirect, which would carry the key and the prompt to an address that the user never chose. */
export type ModelServer = <A>(
  path: string,
  headers: Readonly<Record<string, string>>,
  body: Json,
  read: (response: ModelResponse) => Asking<A>
) => Asking<A>

export const origin = { module: "Model", method: "request" }

const keyHeaders = ({ protocol, apiKey }: ModelSpec): Record<string, string> => {
  if (apiKey === undefined) return {}
  const key = Redacted.value(apiKey)
  // A login's access token is not an API key, and has a header of its own.
  if (protocol === "anthropic-messages" && key.startsWith("sk-ant-oat"))
    return { authorization: `Bearer ${key}`, "anthropic-beta": "oauth-2025-04-20" }
  return protocol === "anthropic-messages" ? { "x-api-key": key } : { authorization: `Bearer ${key}` }
}

const requestTo = (url: string): AiError.HttpRequestError["request"] => ({
  method: "POST",
  url,
  urlParams: [],
  hash: Option.none(),
  headers: {}
})

const unchecked = { disableValidation: true }

const unreached = (url: string, cause: unknown): AiError.AiError =>
  new AiError.HttpRequestError({ ...origin, reason: "Transport", request: requestTo(url), cause }, unchecked)

const badResponse = (url: string, answer: Answer, reason: "StatusCode" | "Decode", body?: string): AiError.AiError => {
  const { "set-cookie": _, ...headers } = answer.headers
  const response = { status: answer.status, headers }
  return new AiError.HttpResponseError({ ...origin, reason, request: requestTo(url), response, body }, unchecked)
}

const responseOf = (url: string, answer: Answer): ModelResponse => {
  const reading = <A>(read: () => Promise<A>): Asking<A> =>
    Effect.async((resume) => {
      read().then(
        (value) => resume(Effect.succeed(value)),
        () => resume(Effect.fail(badResponse(url, answer, "Decode")))
      )
    })
  return {
    isJson: answer.headers["content-type"]?.includes("application/json") === true,
    text: reading(answer.text),
    nextChunk: reading(answer.nextChunk)
  }
}

/** It quotes the server only if that wrote text. */
const refusal = (url: string, answer: Answer): Asking<never> => {
  const { isJson, text } = responseOf(url, answer)
  const parsed = (words: string): unknown =>
    isJson
      ? Either.getOrElse(
          Either.try(() => JSON.parse(words)),
          () => words
        )
      : words
  const said =
    isJson || /text\/|urlencoded/.test(answer.headers["content-type"] ?? "")
      ? Effect.match(text, { onSuccess: (words) => Inspectable.format(parsed(words)), onFailure: () => undefined })
      : Effect.succeed(undefined)
  return Effect.flatMap(said, (body) => Effect.fail(badResponse(url, answer, "StatusCode", body)))
}

const lingerMillis = 1000
/** Most tool calls end within it. A request that meets a closing connection is sent again. */
const idleMillis = 30_000

/** The end of the body may come just behind a stream's last event, and the connection can be used again after it. */
const endSoon = ({ answer, end }: Request): void => {
  const timer = setTimeout(end, lingerMillis).unref()
  const stop = (): void => {
    clearTimeout(timer)
    end()
  }
  answer.then(({ isRead, nextChunk }) => (isRead() ? undefined : nextChunk())).then(stop, stop)
}

export const modelServer = (spec: ModelSpec, network: Network): ModelServer => {
  const connections = keepConnections(network, spec.outbound ?? {}, idleMillis)
  const own = { "content-type": "application/json", ...keyHeaders(spec) }
  return (path, headers, json, read) => {
    const url = spec.baseUrl + path
    const sent = { method: "POST", headers: { ...headers, ...own }, body: JSON.stringify(json) }
    return Effect.acquireUseRelease(
      Effect.try({ try: () => connections.request(new URL(url), sent, true), catch: (error) => unreached(url, error) }),
      (request) =>
        Effect.flatMap(
          Effect.tryPromise({ try: () => request.answer, catch: (error) => unreached(url, error) }),
          (answer) =>
            answer.status >= 200 && answer.status < 300 ? read(responseOf(url, answer)) : refusal(url, answer)
        ),
      (request, exit) => Effect.sync(() => (exit._tag === "Success" ? endSoon(request) : request.end()))
    )
  }
}
