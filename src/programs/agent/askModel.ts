/** One reply of the model, streamed, with the retries that a server's faults call for. */

import type { AiError } from "@effect/ai/AiError"
import type * as LanguageModel from "@effect/ai/LanguageModel"
import type { AnyPart } from "@effect/ai/Response"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as ParseResult from "effect/ParseResult"
import * as Stream from "effect/Stream"
import type { Usage } from "../../domain/agent/budget.js"
import { charactersPerToken, fitHistory } from "../../domain/agent/history.js"
import type { Message, Reasoning, ReasoningBlock, ToolCall } from "../../domain/agent/Message.js"
import { ModelFailed, mapTexts } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import { isOverflow } from "../../domain/agent/overflow.js"
import { refusesPictures } from "../../domain/agent/vision.js"
import type { Redactor } from "../../domain/config/secrets/redact.js"
import type { Picture } from "../../domain/media/Picture.js"
import { describeModelError } from "../approvals/describeModelError.js"
import type { OfferedTool } from "../tools/Tool.js"
import { thinkerOf, toAiTool, toPromptMessage } from "./toPrompt.js"

export interface Question {
  readonly model: LanguageModel.Service
  readonly spec: ModelSpec
  readonly system: string
  readonly messages: ReadonlyArray<Message>
  /** They go with the last message of the user. */
  readonly pictures?: ReadonlyArray<Picture>
  readonly tools: ReadonlyArray<OfferedTool>
  /** What the server takes: so many characters of messages, and its reasoning back. A refusal lowers it, for later questions too. */
  readonly budget: { characters: number; withThoughts: boolean }
  readonly redact: Redactor
  readonly onText: (delta: string) => Effect.Effect<void>
  /** The text so far is void. */
  readonly onRetry: (reason: string, seconds: number) => Effect.Effect<void>
  /** Called for each request that the model worked on, also one that broke off. */
  readonly onUsage: (usage: Usage) => void
}

export interface Reply {
  readonly text: string
  readonly calls: ReadonlyArray<ToolCall>
  readonly reasoning: Reasoning | undefined
  /** Whether the model ran out of room, or its provider stopped it. */
  readonly ending: "done" | "length" | "filter"
}

interface Fault {
  readonly reason: string
  readonly remedy: "none" | "wait" | "shorten" | "correct" | "forget" | "no pictures"
  /** What the server asked for. */
  readonly seconds?: number | undefined
}

const mostAttempts = 6
const longestWaitSeconds = 120
const silenceSeconds = 600

const retryAfter = (headers: Readonly<Record<string, unknown>>, now: number): number | undefined => {
  const [millis, text] = [Number(headers["retry-after-ms"]), String(headers["retry-after"] ?? "")]
  const seconds =
    millis >= 0 ? millis / 1000 : /^\s*[\d.]+\s*$/.test(text) ? Number(text) : (Date.parse(text) - now) / 1000
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds)
}

const aboutReasoning = /reasoning|thinking|signature|extra_content/i

const faultOf = (error: AiError, { spec, redact, budget, messages, pictures = [] }: Question, now: number): Fault => {
  const reason = describeModelError(error, spec, redact)
  if (error._tag === "HttpResponseError" && error.reason === "StatusCode") {
    const { status, headers } = error.response
    if (pictures.length > 0 && (status === 413 || refusesPictures(status, error.body ?? "")))
      return { reason, remedy: "no pictures" }
    if (status === 413 || ([400, 422].includes(status) && isOverflow(error.body ?? "")))
      return { reason, remedy: "shorten" }
    // Some servers refuse the reasoning that they sent, or find it stale once the history was cut.
    const hasThoughts = budget.withThoughts && messages.some((each) => each.role === "assistant" && each.reasoning)
    if ([400, 422].includes(status) && hasThoughts && aboutReasoning.test(error.body ?? ""))
      return { reason, remedy: "forget" }
    const passes = status >= 500 || [408, 409, 429].includes(status)
    return {
      reason,
      remedy: passes && !/insufficient_quota/.test(error.body ?? "") ? "wait" : "none",
      seconds: retryAfter(headers, now)
    }
  }
  if (error._tag === "UnknownError" && isOverflow(error.description ?? "")) return { reason, remedy: "shorten" }
  if (
    error._tag === "MalformedOutput" &&
    (ParseResult.isParseError(error.cause) || /tool call/.test(error.description ?? ""))
  )
    return {
      reason: "The model called a tool that does not exist, or with arguments that are not JSON.",
      remedy: "correct"
    }
  if (error._tag === "MalformedInput" || /ENOTFOUND|CERT|ECONNREFUSED/.test(reason)) return { reason, remedy: "none" }
  const isCut = error._tag === "HttpResponseError" || /ended early/.test(error.description ?? "")
  return { reason: isCut ? cutShort.reason : reason, remedy: "wait" }
}

const cutShort: Fault = { reason: "The model's reply was cut short. Try again.", remedy: "wait" }

const windowFull: Fault = { reason: "The model's context window filled up.", remedy: "shorten" }

const correction: Message = {
  role: "user",
  text: "[Your last tool call named a tool that does not exist, or its arguments were not valid JSON. Nothing was run. Try again.]"
}

const attempt = Effect.fnUntraced(function* (
  question: Question,
  extra: ReadonlyArray<Message>
): Effect.fn.Return<Reply, Fault> {
  const { model, spec, system, tools, budget, redact, onText } = question
  const messages = [...fitHistory(mapTexts(question.messages, redact), budget.characters), ...extra]
  const toolkit = {
    tools: Object.fromEntries(tools.map((tool) => [tool.name, toAiTool(tool)])),
    handle: () => Effect.never
  }
  const request = messages.findLast((each) => each.role === "user" && !extra.includes(each))
  const prompt = [
    { role: "system" as const, content: redact(system) },
    ...messages.map((each) =>
      toPromptMessage(each, spec, budget.withThoughts, each === request ? question.pictures : [])
    )
  ]
  const calls: Array<ToolCall> = []
  const thoughts = new Map<string, ReasoningBlock>()
  let text = ""
  let finish: string | undefined
  let reported: { readonly [Key in keyof Usage]?: number | undefined } | undefined
  // Where the server gives no count, a budget must still hold.
  const count = Effect.sync(() => {
    if (reported === undefined) return
    const estimate = (...sent: Array<unknown>): number => Math.ceil(JSON.stringify(sent).length / charactersPerToken)
    const { inputTokens = 0, outputTokens = 0 } = reported
    question.onUsage({
      inputTokens: inputTokens > 0 ? Math.ceil(inputTokens) : estimate(system, messages, tools),
      outputTokens: outputTokens > 0 ? Math.ceil(outputTokens) : estimate(text, calls, [...thoughts.values()])
    })
  })
  const parts = model.streamText({ prompt, toolkit, disableToolCallResolution: true }) as Stream.Stream<
    AnyPart,
    AiError
  >
  yield* parts.pipe(
    Stream.catchAll((error) =>
      Stream.fromEffect(Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.fail(faultOf(error, question, now))))
    ),
    Stream.timeoutFail(
      (): Fault => ({ reason: `The model said nothing for ${silenceSeconds} s.`, remedy: "none" }),
      silenceSeconds * 1000
    ),
    Stream.runForEach((part) => {
      reported = part.type === "finish" ? part.usage : (reported ?? {})
      if (part.type === "tool-call") calls.push({ id: part.id, name: part.name, input: part.params })
      if (part.type === "reasoning-start") thoughts.set(part.id, { text: "", options: part.metadata })
      if (part.type === "reasoning-delta") {
        const { text = "", options } = thoughts.get(part.id) ?? {}
        thoughts.set(part.id, { text: text + part.delta, options: { ...options, ...part.metadata } })
      }
      if (part.type === "finish") {
        finish = part.reason
        if (part.metadata.server?.reason === "model_context_window_exceeded") return Effect.fail(windowFull)
      }
      if (part.type !== "text-delta") return Effect.void
      text += part.delta
      return onText(part.delta)
    }),
    Effect.tapError(({ remedy }) =>
      Effect.sync(() => {
        if (remedy === "correct") reported ??= {}
      })
    ),
    Effect.ensuring(count)
  )
  if (finish === undefined || finish === "error") return yield* Effect.fail(cutShort)
  const reasoning = thoughts.size > 0 ? { by: thinkerOf(spec), thoughts: [...thoughts.values()] } : undefined
  return {
    text,
    // The filter may have stopped the reply in the middle of a call.
    calls: finish === "content-filter" ? [] : calls,
    reasoning,
    ending: finish === "length" ? "length" : finish === "content-filter" ? "filter" : "done"
  }
})

/** No tool runs before a reply is whole, so asking again repeats nothing. */
export const askModel = (question: Question): Effect.Effect<Reply, ModelFailed> =>
  Effect.gen(function* () {
    let extra: ReadonlyArray<Message> = []
    for (let count = 1; ; count++) {
      const result = yield* Effect.either(attempt(question, extra))
      if (result._tag === "Right") return result.right
      const { reason, remedy, seconds = remedy === "wait" ? 2 ** (count - 2) : 0 } = result.left
      if (seconds > longestWaitSeconds)
        return yield* new ModelFailed({
          fault: "rate limited",
          reason: `${reason} It asks for a wait of ${Math.ceil(seconds)} s.`
        })
      if (remedy === "no pictures") return yield* new ModelFailed({ fault: remedy, reason })
      if (remedy === "none" || count === mostAttempts) return yield* new ModelFailed({ fault: "no answer", reason })
      if (remedy === "correct") extra = [correction]
      if (remedy === "forget") question.budget.withThoughts = false
      if (remedy === "shorten")
        question.budget.characters = Math.min(question.budget.characters, JSON.stringify(question.messages).length) / 2
      yield* question.onRetry(reason, seconds)
      yield* Effect.sleep(seconds * 1000)
    }
    // The server runs on real time, whatever clock the caller has.
  }).pipe(Effect.withClock(Clock.make()))
