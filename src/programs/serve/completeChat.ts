/** One request of `/v1/chat/completions`: a turn in a session of its own, with nobody to ask. */
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { hasProperty } from "effect/Predicate"
import { totalOf } from "../../domain/agent/budget.js"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import { ModelFailed } from "../../domain/agent/Message.js"
import { errorResponse, jsonResponse } from "../../domain/gateway/http.js"
import type { ChatRequest } from "../../domain/serve/ChatRequest.js"
import type { Release } from "../../domain/serve/makeRelay.js"
import { makeRelay } from "../../domain/serve/makeRelay.js"
import type { Approver } from "../../services/approvals/Approver.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { HttpRequest, HttpResponse } from "../../services/gateway/Listeners.js"
import type { Session } from "../../services/terminal/Session.js"
import type { TurnEvent, TurnServices } from "../agent/runTurn.js"
import { currentModel, runTurn } from "../agent/runTurn.js"
import { makeTokenMeter } from "../agent/TokenMeter.js"
import { withHistory } from "../agent/withHistory.js"
import { resolveMedia } from "../media/resolveMedia.js"
import { withSession } from "../terminal/withSession.js"
import { placeUpload, presentFiles } from "./files.js"

export type ChatServices = Exclude<TurnServices, Session | Approver>

interface Answer {
  /** The last reply without its tags. It is not redacted. */
  readonly text: string
  /** What we add below it. */
  readonly notes: string
  readonly finish: "stop" | "length" | "content_filter"
  readonly usage: Readonly<Record<"prompt_tokens" | "completion_tokens" | "total_tokens", number>>
}

type Answering<A> = Effect.Effect<A, ModelFailed | ConversationsFailed, TurnServices>

type Head = { readonly id: string; readonly created: number; readonly model: string }

const keepAliveSeconds = 10

const voided = new ModelFailed({
  fault: "withdrawn",
  reason: "The model's reply broke off, so the text that was streamed is void. Send the request again."
})

const answer = (chat: ChatRequest, onEvent: (event: TurnEvent) => Effect.Effect<void>): Answering<Answer> =>
  Effect.gen(function* () {
    const sent: Array<{ readonly path: string; readonly source: string }> = []
    const watch = (event: TurnEvent): Effect.Effect<void> => {
      if (event.type === "result" && event.call.name === "send_file" && typeof event.result.path === "string")
        sent.push({
          path: event.result.path,
          source: hasProperty(event.call.input, "path") ? String(event.call.input.path) : event.result.path
        })
      return onEvent(event)
    }
    const text = [chat.text, ...(yield* Effect.forEach(chat.uploads, placeUpload))].join("\n")
    const turn = yield* withHistory(chat.history)(runTurn("api", text, watch, chat.instructions))
    const { reply, ending, notice, footer, usage } = turn
    const { attachments, refused, text: shown } = yield* resolveMedia(reply)
    const files = new Map([...sent, ...attachments].map((file) => [file.source, file]))
    const notes = [
      ...(yield* presentFiles([...files.values()])),
      ...refused.map(({ reason }) => `Not delivered: ${reason}`),
      ...[ending === "budget" ? notice : undefined, footer].filter((note) => note !== undefined)
    ]
    return {
      text: shown,
      notes: notes.map((note) => `\n\n${note}`).join(""),
      finish: ending === "done" ? "stop" : ending === "filter" ? "content_filter" : "length",
      usage: { prompt_tokens: usage.inputTokens, completion_tokens: usage.outputTokens, total_tokens: totalOf(usage) }
    }
  })

const atOnce = (head: Head, chat: ChatRequest): Answering<HttpResponse> =>
  Effect.gen(function* () {
    const { text, notes, finish, usage } = yield* answer(chat, () => Effect.void)
    const { redact } = yield* (yield* ProfileConfig).resolution
    const message = { role: "assistant", content: text === "" ? notes.trim() : redact(text) + notes, refusal: null }
    const choices = [{ index: 0, message, logprobs: null, finish_reason: finish }]
    return jsonResponse(200, { ...head, object: "chat.completion", choices, usage })
  })

const streaming = (head: Head, chat: ChatRequest, stream: HttpRequest["stream"]): Answering<HttpResponse> =>
  Effect.gen(function* () {
    const frame = (fields: object): string =>
      `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`
    const chunk = (delta: object, finish_reason: string | null = null): string =>
      frame({ choices: [{ index: 0, delta, finish_reason }], ...(chat.streamsUsage && { usage: null }) })
    const config = yield* ProfileConfig
    // A secret that is added during the turn counts from the next step on.
    let known = yield* config.resolution
    const relay = makeRelay({
      redact: (text) => known.redact(text),
      settledLength: (text) => known.settledLength(text)
    })
    const broken = yield* Deferred.make<never, ModelFailed>()
    const send = (content: Release): Effect.Effect<void> =>
      content === undefined
        ? Effect.andThen(Deferred.fail(broken, voided), Effect.never)
        : content === ""
          ? Effect.void
          : stream(chunk({ content }))
    const onEvent = (event: TurnEvent): Effect.Effect<void> =>
      Effect.gen(function* () {
        if (event.type === "text") yield* send(relay.add(event.delta))
        else if (event.type === "call") yield* send(relay.end())
        else if (event.type === "retry") relay.retry()
        else known = yield* config.resolution
      })
    const speak = Effect.gen(function* () {
      const { text, notes, finish, usage } = yield* answer(chat, onEvent)
      yield* send(relay.end(text))
      yield* send(notes)
      const counted = chat.streamsUsage ? frame({ choices: [], usage }) : ""
      return { status: 200, body: `${chunk({}, finish)}${counted}data: [DONE]\n\n` }
    })
    const keepAlive = Effect.forever(Effect.delay(stream(": keepalive\n\n"), keepAliveSeconds * 1000))
    yield* stream(chunk({ role: "assistant", content: "" }))
    return yield* speak.pipe(Effect.raceFirst(Deferred.await(broken)), Effect.raceFirst(keepAlive))
  })

export const completeChat = (
  chat: ChatRequest,
  model: string,
  stream: HttpRequest["stream"]
): Effect.Effect<HttpResponse, never, ChatServices> =>
  Effect.gen(function* () {
    // Before a stream starts, this can still be an HTTP status.
    yield* currentModel
    const refusal = yield* makeTokenMeter().refusal
    if (refusal !== undefined) return errorResponse(429, "insufficient_quota", refusal, { "x-should-retry": "false" })
    const created = Math.floor((yield* Clock.currentTimeMillis) / 1000)
    const head = { id: `chatcmpl-${crypto.randomUUID().replaceAll("-", "")}`, created, model: chat.model ?? model }
    return yield* chat.streams ? streaming(head, chat, stream) : atOnce(head, chat)
  }).pipe(
    withSession({ surface: "api", user: "api" }),
    // OpenAI's clients repeat a request that gets a 5xx, and its commands would then run twice.
    Effect.catchAll(({ message }) =>
      Effect.succeed(errorResponse(502, "model_failed", message, { "x-should-retry": "false" }))
    )
  )
