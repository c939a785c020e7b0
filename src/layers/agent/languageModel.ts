/** An `@effect/ai` provider that speaks one protocol over HTTP. */

import * as AiError from "@effect/ai/AiError"
import { IdGenerator } from "@effect/ai/IdGenerator"
import * as LanguageModel from "@effect/ai/LanguageModel"
import type { Part } from "@effect/ai/Prompt"
import type * as Response from "@effect/ai/Response"
import * as Tool from "@effect/ai/Tool"
import * as HttpClient from "@effect/platform/HttpClient"
import type { HttpClientError } from "@effect/platform/HttpClientError"
import * as HttpClientRequest from "@effect/platform/HttpClientRequest"
import type { HttpClientResponse } from "@effect/platform/HttpClientResponse"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Assembler, Json, Protocol, RequestPatch, WholeCall } from "./Protocol.js"

type AnyPiece = { readonly error?: unknown }
type Ending = Array<Response.ToolCallPartEncoded | Response.FinishPartEncoded>

const origin = { module: "Model", method: "request" }

const malformed = (description: string): AiError.MalformedOutput =>
  new AiError.MalformedOutput({ ...origin, description })

const failHttp = (error: HttpClientError): Effect.Effect<never, AiError.AiError> =>
  error._tag === "RequestError"
    ? Effect.fail(AiError.HttpRequestError.fromRequestError({ ...origin, error }))
    : AiError.HttpResponseError.fromResponseError({ ...origin, error })

const decode = <P extends AnyPiece, I>({ Piece }: Protocol<P, I>, text: string): Effect.Effect<P, AiError.AiError> =>
  Schema.decode(Schema.parseJson(Piece))(text).pipe(
    Effect.mapError(() => malformed("The reply is not in the protocol's form.")),
    Effect.filterOrFail(
      ({ error }) => !error,
      ({ error }) => new AiError.UnknownError({ ...origin, description: JSON.stringify(error) })
    )
  )

const toolCallPart = (call: WholeCall): Effect.Effect<Response.ToolCallPartEncoded, AiError.AiError, IdGenerator> =>
  Effect.gen(function* () {
    // Text that is not JSON is passed on as it is, so that the model can be told so in the call's result.
    const params = yield* Effect.try(() => Tool.unsafeSecureJsonParse(call.arguments.trim() || "{}")).pipe(
      Effect.orElseSucceed(() => call.arguments)
    )
    return { type: "tool-call", id: call.id ?? (yield* (yield* IdGenerator).generateId()), name: call.name, params }
  })

const ending = <P>(reply: Assembler<P>): Effect.Effect<Ending, AiError.AiError, IdGenerator> =>
  Effect.map(Effect.forEach(reply.calls, toolCallPart), (calls) => [...calls, reply.finish])

const readWhole = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: HttpClientResponse
): Effect.Effect<P, AiError.AiError> =>
  response.text.pipe(
    Effect.catchAll(failHttp),
    Effect.flatMap((text) => decode(protocol, text)),
    Effect.filterOrFail(protocol.isWhole, () => malformed("The reply holds no message."))
  )

/** A stream that just stops may have lost the end of a tool call, so it fails. */
const readEvents = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: HttpClientResponse,
  reply: Assembler<P>
): Stream.Stream<P, AiError.AiError> => {
  let done = false
  const checkEnd = Effect.suspend(() => (done || reply.hasEnded ? Effect.void : malformed("The reply ended early.")))
  return response.stream.pipe(
    Stream.catchAll(failHttp),
    Stream.decodeText(),
    Stream.splitLines,
    Stream.map((line) => (line.startsWith("data:") ? line.slice("data:".length).trim() : "")),
    Stream.filter((data) => data !== ""),
    Stream.takeWhile((data) => {
      done = data === "[DONE]"
      return !done
    }),
    Stream.mapEffect((text) => decode(protocol, text)),
    Stream.concat(Stream.execute(checkEnd))
  )
}

const reasoningParts = <P>({ thoughts }: Assembler<P>): Array<Response.StreamPartEncoded> =>
  thoughts.flatMap(({ text, options }, at): Array<Response.StreamPartEncoded> => {
    const id = `reasoning-${at}`
    return [
      { type: "reasoning-start", id, metadata: options },
      { type: "reasoning-delta", id, delta: text },
      { type: "reasoning-end", id }
    ]
  })

const streamParts = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: HttpClientResponse
): Stream.Stream<Response.StreamPartEncoded, AiError.AiError, IdGenerator> => {
  const reply = protocol.assembler()
  const id = "text"
  let started = false
  const textParts = (piece: P): Array<Response.StreamPartEncoded> => {
    const delta = reply.add(piece)
    if (delta === "") return []
    const start: Array<Response.StreamPartEncoded> = started ? [] : [{ type: "text-start", id }]
    started = true
    return [...start, { type: "text-delta", id, delta }]
  }
  const lastParts = Effect.suspend(() =>
    Effect.map(
      ending(reply),
      (parts): Array<Response.StreamPartEncoded> => [
        ...(started ? [{ type: "text-end" as const, id }] : []),
        ...reasoningParts(reply),
        ...parts
      ]
    )
  )
  // A server that cannot stream answers with the whole reply.
  const isWhole = response.headers["content-type"]?.includes("application/json") === true
  const pieces = isWhole ? Stream.fromEffect(readWhole(protocol, response)) : readEvents(protocol, response, reply)
  return pieces.pipe(Stream.mapConcat(textParts), Stream.concat(Stream.fromIterableEffect(lastParts)))
}

const wholeParts = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: HttpClientResponse
): Effect.Effect<Array<Response.PartEncoded>, AiError.AiError, IdGenerator> =>
  Effect.gen(function* () {
    const reply = protocol.assembler()
    const text = reply.add(yield* readWhole(protocol, response))
    const parts = yield* ending(reply)
    return text === "" ? parts : [{ type: "text", text }, ...parts]
  })

/** What the request holds that no protocol here can send. */
const unsupportedIn = ({ prompt, tools }: LanguageModel.ProviderOptions): string | undefined => {
  if (tools.some(Tool.isProviderDefined)) return "a provider's own tool"
  const isOtherFile = (part: Part): boolean =>
    part.type === "file" && !(part.mediaType.startsWith("image/") && part.data instanceof Uint8Array)
  const hasFile = prompt.content.some(({ content }) => typeof content !== "string" && content.some(isOtherFile))
  return hasFile ? "a file that is not a picture's bytes" : undefined
}

const mostAmendmentsAtOnce = 3

/** The HTTP client adds the key. */
export const languageModel = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  spec: ModelSpec
): Effect.Effect<LanguageModel.Service, never, HttpClient.HttpClient> =>
  Effect.flatMap(HttpClient.HttpClient, (client) => {
    // What the server has asked for holds for this model's later requests too.
    const amendments: Array<RequestPatch> = []
    const post = (asked: Json, triesLeft: number): Effect.Effect<HttpClientResponse, AiError.AiError> => {
      const body = amendments.reduce((each, amend) => amend(each), asked)
      return HttpClientRequest.post(spec.baseUrl + protocol.path, { headers: protocol.headers }).pipe(
        HttpClientRequest.bodyUnsafeJson(body),
        HttpClient.filterStatusOk(client).execute,
        Effect.catchAll(failHttp),
        Effect.catchTag("HttpResponseError", (error) => {
          const isRefusal = triesLeft > 0 && [400, 422].includes(error.response.status)
          const amend = isRefusal ? protocol.amendmentFor(error.body ?? "", body) : undefined
          if (amend === undefined || amendments.includes(amend)) return Effect.fail(error)
          amendments.push(amend)
          return post(asked, triesLeft - 1)
        })
      )
    }
    const send = (
      options: LanguageModel.ProviderOptions,
      streams: boolean
    ): Effect.Effect<HttpClientResponse, AiError.AiError> => {
      const unsupported = unsupportedIn(options)
      return unsupported === undefined
        ? post(protocol.toRequest(spec.model, options, streams), mostAmendmentsAtOnce)
        : Effect.fail(new AiError.MalformedInput({ ...origin, description: `This client cannot send ${unsupported}.` }))
    }
    return LanguageModel.make({
      generateText: (options) => Effect.flatMap(send(options, false), (response) => wholeParts(protocol, response)),
      streamText: (options) =>
        Stream.unwrap(Effect.map(send(options, true), (response) => streamParts(protocol, response)))
    })
  })
