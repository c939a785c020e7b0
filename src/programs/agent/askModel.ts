/** One reply of the model, streamed, with the retries that a server's faults call for. */

import type { AiError } from "@effect/ai/AiError"
import * as Prompt from "@effect/ai/Prompt"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Usage } from "../../domain/agent/budget.js"
import { charactersPerToken, fitHistory } from "../../domain/agent/history.js"
import type { Message, Reasoning, ToolCall } from "../../domain/agent/Message.js"
import { ModelFailed, mapTexts } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import { isOverflow } from "../../domain/agent/overflow.js"
import { refusesPictures } from "../../domain/agent/vision.js"
import type { Redactor } from "../../domain/config/secrets/redact.js"
import type { Picture } from "../../domain/media/Picture.js"
import { keptWith } from "../../domain/text/keptWith.js"
import type { Model, ReplyEnd } from "../../services/agent/Models.js"
import { describeModelError } from "../approvals/describeModelError.js"
import type { OfferedTool } from "../tools/Tool.js"
import { thinkerOf, toPromptMessage } from "./toPrompt.js"

export interface Question {
  readonly model: Model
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

const lengthOfTool = keptWith((tool: OfferedTool) => JSON.stringify(tool).length + 1)

/** In characters of JSON. */
export const lengthOfTools = (tools: ReadonlyArray<OfferedTool>): number =>
  tools.reduce((sum, tool) => sum + lengthOfTool(tool), 1)

const mostAttempts = 6
const longestWaitSeconds = 120
const silenceSeconds = 600

/** The server runs on real time, whatever clock the caller has. */
const clock: Clock.Clock = Clock.make()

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

const unknownTool: Fault = {
  reason: "The model called a tool that does not exist, or with arguments that are not JSON.",
  remedy: "correct"
}

interface Silence {
  /** The time that `delivery` takes is not the model's. */
  readonly brokenBy: (delivery: Effect.Effect<void>) => Effect.Effect<void>
  readonly tooLong: Effect.Effect<never, Fault>
}

/** One timer for the whole reply, since one for each delta costs more than the delta. */
const watchSilence = (): Silence => {
  let since: number | undefined = performance.now()
  const millisLeft = (): number => silenceSeconds * 1000 - (since === undefined ? 0 : performance.now() - since)
  return {
    brokenBy: (delivery) => {
      since = undefined
      return Effect.map(delivery, () => {
        since = performance.now()
      })
    },
    tooLong: Effect.gen(function* () {
      while (millisLeft() > 0) yield* clock.sleep(Duration.millis(millisLeft()))
      return yield* Effect.fail<Fault>({ reason: `The model said nothing for ${silenceSeconds} s.`, remedy: "none" })
    })
  }
}

const attempt = Effect.fnUntraced(function* (
  question: Question,
  extra: ReadonlyArray<Message>
): Effect.fn.Return<Reply, Fault> {
  const { model, spec, system, tools, budget, redact, onText } = question
  const messages = [...fitHistory(mapTexts(question.messages, redact), budget.characters), ...extra]
  const request = messages.findLast((each) => each.role === "user" && !extra.includes(each))
  const prompt = Prompt.fromMessages([
    Prompt.systemMessage({ content: redact(system) }),
    ...messages.map((each) =>
      toPromptMessage(each, spec, budget.withThoughts, each === request ? question.pictures : [])
    )
  ])
  let text = ""
  let end: ReplyEnd | undefined
  // Where the server gives no count, a budget must still hold.
  const count = Effect.sync(() => {
    if (text === "" && end === undefined) return
    const estimate = (sent: Array<unknown>, more = 0): number =>
      Math.ceil((JSON.stringify(sent).length + more) / charactersPerToken)
    const { inputTokens = 0, outputTokens = 0 } = end?.finish.usage ?? {}
    question.onUsage({
      inputTokens: inputTokens > 0 ? Math.ceil(inputTokens) : estimate([system, messages], 1 + lengthOfTools(tools)),
      outputTokens: outputTokens > 0 ? Math.ceil(outputTokens) : estimate([text, end?.calls ?? [], end?.thoughts ?? []])
    })
  })
  const silence = watchSilence()
  const { calls, thoughts, finish } = yield* model
    .streamReply(prompt, tools, (delta) => {
      text += delta
      return silence.brokenBy(onText(delta))
    })
    .pipe(
      Effect.mapError((error) => faultOf(error, question, Date.now())),
      Effect.raceFirst(silence.tooLong),
      Effect.tap((whole) => {
        end = whole
      }),
      Effect.ensuring(count)
    )
  if (!calls.every(({ name }) => tools.some((tool) => tool.name === name))) return yield* Effect.fail(unknownTool)
  if (finish.metadata?.server?.reason === "model_context_window_exceeded") return yield* Effect.fail(windowFull)
  if (finish.reason === "error") return yield* Effect.fail(cutShort)
  return {
    text,
    // The filter may have stopped the reply in the middle of a call.
    calls: finish.reason === "content-filter" ? [] : calls,
    reasoning: thoughts.length > 0 ? { by: thinkerOf(spec), thoughts } : undefined,
    ending: finish.reason === "length" ? "length" : finish.reason === "content-filter" ? "filter" : "done"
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
      yield* clock.sleep(Duration.seconds(seconds))
    }
  })
