import type * as Response from "@effect/ai/Response"
import type { ReasoningBlock } from "../../../domain/agent/Message.js"
import type { Assembler, Json, WholeCall } from "../Protocol.js"
import { count } from "../Protocol.js"
import type { Event, Part } from "./Event.js"

interface Block {
  readonly start: Part
  thinking: string
  signature: string | undefined
  json: string
}

const finishReasons: ReadonlyMap<string | undefined, Response.FinishReason> = new Map([
  [undefined, "unknown"],
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["tool_use", "tool-calls"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["refusal", "content-filter"]
])

const thoughtIn = ({ start: { type, data }, thinking, signature }: Block): Array<ReasoningBlock> => {
  if (type === "redacted_thinking") return [{ text: "", options: { anthropic: { type, redactedData: data } } }]
  return type === "thinking" ? [{ text: thinking, options: { anthropic: { type, signature } } }] : []
}

export class MessageAssembler implements Assembler<Event> {
  hasEnded = false
  private stopReason: string | undefined
  private usage: Json = {}
  private readonly blocks: Array<Block> = []
  private readonly byIndex = new Map<number | undefined, Block>()

  add({ type, index, message, content_block, delta, content = [], stop_reason, usage }: Event): string {
    this.usage = { ...this.usage, ...message?.usage, ...usage }
    this.stopReason = stop_reason ?? delta?.stop_reason ?? this.stopReason
    this.hasEnded ||= type === "message_stop" || this.stopReason !== undefined
    const started = content_block === undefined ? content : [content_block]
    for (const start of started) {
      const block = { start, thinking: start.thinking ?? "", signature: start.signature, json: "" }
      this.blocks.push(block)
      this.byIndex.set(index, block)
    }
    const open = this.byIndex.get(index)
    if (open !== undefined && delta !== undefined) {
      open.thinking += delta.thinking ?? ""
      open.json += delta.partial_json ?? ""
      if (delta.signature !== undefined) open.signature = (open.signature ?? "") + delta.signature
    }
    return [...started, delta].map((part) => (/^text(_delta)?$/.test(part?.type ?? "") ? part?.text : "")).join("")
  }

  get calls(): Array<WholeCall> {
    return this.blocks.flatMap(({ start: { type, id, name = "", input = {} }, json }) =>
      type === "tool_use" ? [{ id, name, arguments: json || JSON.stringify(input) }] : []
    )
  }

  get thoughts(): Array<ReasoningBlock> {
    return this.blocks.flatMap(thoughtIn)
  }

  get finish(): Response.FinishPartEncoded {
    const [fresh, outputTokens] = [count(this.usage.input_tokens), count(this.usage.output_tokens)]
    // This API counts cached input apart.
    const cached =
      (count(this.usage.cache_read_input_tokens) ?? 0) + (count(this.usage.cache_creation_input_tokens) ?? 0)
    const inputTokens = fresh === undefined ? undefined : fresh + cached
    return {
      type: "finish",
      reason: finishReasons.get(this.stopReason) ?? "other",
      usage: { inputTokens, outputTokens, totalTokens: (inputTokens ?? 0) + (outputTokens ?? 0) },
      metadata: { server: { reason: this.stopReason } }
    }
  }
}
