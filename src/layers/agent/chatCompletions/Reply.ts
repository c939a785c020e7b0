/** A Chat Completions reply, whole or one event of a stream. Servers differ in what they leave out, so all is optional. */
import type * as Response from "@effect/ai/Response"
import * as Schema from "effect/Schema"
import { count, maybe } from "../Protocol.js"

const ToolCall = Schema.Struct({
  index: maybe(Schema.Number),
  id: maybe(Schema.String),
  // The arguments are JSON text, but some servers send the object itself.
  function: maybe(Schema.Struct({ name: maybe(Schema.String), arguments: maybe(Schema.Unknown) })),
  extra_content: maybe(Schema.Unknown)
})

const Block = Schema.Struct({ type: maybe(Schema.String), text: maybe(Schema.String) })

const Message = Schema.Struct({
  content: maybe(Schema.Union(Schema.String, Schema.Array(Block))),
  tool_calls: maybe(Schema.Array(ToolCall)),
  reasoning_content: maybe(Schema.Unknown),
  reasoning_details: maybe(Schema.Unknown)
})

const Choice = Schema.Struct({ message: maybe(Message), delta: maybe(Message), finish_reason: maybe(Schema.Unknown) })

export const Reply = Schema.Struct({
  choices: maybe(Schema.Array(Choice)),
  usage: maybe(Schema.Record({ key: Schema.String, value: Schema.Unknown })),
  /** Gateways report a failure upstream here, under status 200. */
  error: maybe(Schema.Unknown)
})

export type Reply = typeof Reply.Type
export type Message = typeof Message.Type
export type ToolCall = typeof ToolCall.Type

export const textIn = ({ content = "" }: Message): string =>
  typeof content === "string"
    ? content
    : content.map(({ type = "text", text = "" }) => (type === "text" ? text : "")).join("")

const finishReasons: ReadonlyMap<unknown, Response.FinishReason> = new Map([
  [undefined, "unknown"],
  ["stop", "stop"],
  ["length", "length"],
  ["model_context_window_exceeded", "length"],
  ["content_filter", "content-filter"],
  ["tool_calls", "tool-calls"],
  ["error", "error"]
])

export const finishPart = (reason: unknown, usage: Reply["usage"]): Response.FinishPartEncoded => ({
  type: "finish",
  reason: finishReasons.get(reason) ?? "other",
  usage: {
    inputTokens: count(usage?.prompt_tokens),
    outputTokens: count(usage?.completion_tokens),
    totalTokens: count(usage?.total_tokens)
  },
  metadata: { server: { reason } }
})
