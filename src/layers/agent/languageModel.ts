/**
 * A model that speaks one protocol over HTTP. A stream does not go through `@effect/ai`, which would build a schema of
 * every tool for each request, and decode each delta a second time.
 */

import * as AiError from "@effect/ai/AiError"
import { defaultIdGenerator } from "@effect/ai/IdGenerator"
import * as LanguageModel from "@effect/ai/LanguageModel"
import type { Part } from "@effect/ai/Prompt"
import type * as Response from "@effect/ai/Response"
import * as Tool from "@effect/ai/Tool"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { ToolCall } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Model, ReplyEnd, ToolSpec } from "../../services/agent/Models.js"
import type { ModelResponse, ModelServer } from "./ModelServer.js"
import { origin } from "./ModelServer.js"
import type { Assembler, Json, ModelRequest, Protocol, RequestPatch, WholeCall } from "./Protocol.js"

type AnyPiece = { readonly error?: unknown }

const malformed = (description: string): AiError.MalformedOutput =>
  new AiError.MalformedOutput({ ...origin, description })

const decode = <P extends AnyPiece, I>({ Piece }: Protocol<P, I>, text: string): Either.Either<P, AiError.AiError> =>
  Either.try(() => Schema.decodeUnknownSync(Piece)(JSON.parse(text))).pipe(
    Either.mapLeft(() => malformed("The reply is not in the protocol's form.")),
    Either.filterOrLeft(
      ({ error }) => !error,
      ({ error }) => new AiError.UnknownError({ ...origin, description: JSON.stringify(error) })
    )
  )

const toToolCall = ({ id, name, arguments: text }: WholeCall): Effect.Effect<ToolCall> =>
  Effect.map(id === undefined ? defaultIdGenerator.generateId() : Effect.succeed(id), (id) => ({
    id,
    name,
    // Text that is not JSON is passed on as it is, so that the model can be told so in the call's result.
    input: Either.getOrElse(
      Either.try(() => Tool.unsafeSecureJsonParse(text.trim() || "{}")),
      () => text
    )
  }))

const endOf = <P>({ calls, thoughts, finish }: Assembler<P>): Effect.Effect<ReplyEnd> =>
  Effect.map(Effect.forEach(calls, toToolCall), (calls) => ({ calls, thoughts, finish }))

const readWhole = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: ModelResponse
): Effect.Effect<P, AiError.AiError> =>
  response.text.pipe(
    Effect.flatMap((text) => decode(protocol, text)),
    Effect.filterOrFail(protocol.isWhole, () => malformed("The reply holds no message."))
  )

type OnText = (text: string) => Effect.Effect<void>

/** A stream that just stops may have lost the end of a tool call, so it fails. */
const readEvents = Effect.fnUntraced(function* <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: ModelResponse,
  reply: Assembler<P>,
  onText: OnText
): Effect.fn.Return<void, AiError.AiError> {
  const decoder = new TextDecoder()
  let [unfinished, isDone] = ["", false]
  const take = (arrived: string): Effect.Effect<void, AiError.AiError> => {
    const lines = arrived.split(/[\r\n]/)
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() ?? ""
    let text = ""
    const pass = Effect.suspend(() => (text === "" ? Effect.void : onText(text)))
    for (const line of lines) {
      const data = line.startsWith("data:") ? line.slice("data:".length).trim() : ""
      isDone = data === "[DONE]"
      if (isDone) break
      if (data === "") continue
      const piece = decode(protocol, data)
      if (Either.isLeft(piece)) return Effect.zipRight(pass, Effect.fail(piece.left))
      text += reply.add(piece.right)
    }
    return pass
  }
  while (!isDone) {
    const bytes = yield* response.nextChunk
    if (bytes === undefined) break
    yield* take(decoder.decode(bytes, { stream: true }))
  }
  if (!isDone) yield* take("\n")
  if (!isDone && !reply.hasEnded) return yield* malformed("The reply ended early.")
})

const readStreamed = Effect.fnUntraced(function* <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: ModelResponse,
  onText: OnText
): Effect.fn.Return<ReplyEnd, AiError.AiError> {
  const reply = protocol.assembler()
  // A server that cannot stream answers with the whole reply.
  if (response.isJson) {
    const text = reply.add(yield* readWhole(protocol, response))
    if (text !== "") yield* onText(text)
  } else yield* readEvents(protocol, response, reply, onText)
  return yield* endOf(reply)
})

const wholeParts = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  response: ModelResponse
): Effect.Effect<Array<Response.PartEncoded>, AiError.AiError> =>
  Effect.gen(function* () {
    const reply = protocol.assembler()
    const text = reply.add(yield* readWhole(protocol, response))
    const { calls, finish } = yield* endOf(reply)
    return [
      ...(text === "" ? [] : [{ type: "text" as const, text }]),
      ...calls.map(({ id, name, input }) => ({ type: "tool-call" as const, id, name, params: input })),
      finish
    ]
  })

const toToolSpec = ({ name, description, parametersSchema: { ast } }: Tool.Any): ToolSpec => ({
  name,
  description: description ?? Tool.getDescriptionFromSchemaAst(ast),
  inputSchema: Tool.getJsonSchemaFromSchemaAst(ast)
})

const cannotSend = (what: string): Effect.Effect<never, AiError.AiError> =>
  Effect.fail(new AiError.MalformedInput({ ...origin, description: `This client cannot send ${what}.` }))

const hasOtherFile = ({ prompt }: ModelRequest): boolean => {
  const isOtherFile = (part: Part): boolean =>
    part.type === "file" && !(part.mediaType.startsWith("image/") && part.data instanceof Uint8Array)
  return prompt.content.some(({ content }) => typeof content !== "string" && content.some(isOtherFile))
}

const mostAmendmentsAtOnce = 3

export const languageModel = <P extends AnyPiece, I>(
  protocol: Protocol<P, I>,
  spec: ModelSpec,
  server: ModelServer
): Model => {
  type Read<A> = (response: ModelResponse) => Effect.Effect<A, AiError.AiError>
  // What the server has asked for holds for this model's later requests too.
  const amendments: Array<RequestPatch> = []
  const post = <A>(asked: Json, read: Read<A>, triesLeft: number): Effect.Effect<A, AiError.AiError> => {
    const body = amendments.reduce((each, amend) => amend(each), asked)
    return Effect.catchTag(server(protocol.path, protocol.headers, body, read), "HttpResponseError", (error) => {
      const isRefusal = triesLeft > 0 && [400, 422].includes(error.response.status)
      const amend = isRefusal ? protocol.amendmentFor(error.body ?? "", body) : undefined
      if (amend === undefined || amendments.includes(amend)) return Effect.fail(error)
      amendments.push(amend)
      return post(asked, read, triesLeft - 1)
    })
  }
  const send = <A>(request: ModelRequest, streams: boolean, read: Read<A>): Effect.Effect<A, AiError.AiError> =>
    hasOtherFile(request)
      ? cannotSend("a file that is not a picture's bytes")
      : post(protocol.toRequest(spec.model, request, streams), read, mostAmendmentsAtOnce)
  const unstreamed = LanguageModel.make({
    generateText: (options) =>
      options.tools.some(Tool.isProviderDefined)
        ? cannotSend("a provider's own tool")
        : send({ ...options, tools: options.tools.map(toToolSpec) }, false, (response) =>
            wholeParts(protocol, response)
          ),
    streamText: () => Stream.empty
  })
  return {
    generateText: (options) => Effect.flatMap(unstreamed, (model) => model.generateText(options)),
    generateObject: (options) => Effect.flatMap(unstreamed, (model) => model.generateObject(options)),
    streamReply: (prompt, tools, onText) =>
      send({ prompt, tools, toolChoice: "auto", responseFormat: { type: "text" } }, true, (response) =>
        readStreamed(protocol, response, onText)
      )
  }
}
