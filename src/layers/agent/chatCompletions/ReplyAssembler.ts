import type * as Response from "@effect/ai/Response"
import type { ReasoningBlock } from "../../../domain/agent/Message.js"
import type { Assembler, WholeCall } from "../Protocol.js"
import type { Reply, ToolCall } from "./Reply.js"
import { finishPart, textIn } from "./Reply.js"
import type { Reasoning } from "./reasoning.js"
import { addReasoning, toMetadata } from "./reasoning.js"

interface Call extends WholeCall {
  extra?: unknown
}

export class ReplyAssembler implements Assembler<Reply> {
  readonly calls: Array<Call> = []
  private finishReason: unknown
  private usage: Reply["usage"]
  private readonly reasoningFields: Reasoning["fields"] = {}
  private readonly byIndex = new Map<number | undefined, Call>()

  add({ choices, usage }: Reply): string {
    const choice = choices?.[0]
    const message = choice?.delta ?? choice?.message ?? {}
    this.usage = usage ?? this.usage
    this.finishReason = choice?.finish_reason || this.finishReason
    for (const piece of message.tool_calls ?? []) {
      this.addToCall(choice?.delta === undefined ? this.startCall(piece) : this.callOf(piece), piece)
    }
    addReasoning(this.reasoningFields, message)
    return textIn(message)
  }

  get thoughts(): Array<ReasoningBlock> {
    const options = toMetadata({ fields: this.reasoningFields, extras: this.calls.map(({ extra }) => extra) })
    return options === undefined ? [] : [{ text: "", options }]
  }

  get hasEnded(): boolean {
    return this.finishReason !== undefined
  }

  get finish(): Response.FinishPartEncoded {
    return finishPart(this.finishReason, this.usage)
  }

  private startCall({ index, id }: ToolCall): Call {
    const call = { id: id || undefined, name: "", arguments: "" }
    this.calls.push(call)
    this.byIndex.set(index, call)
    return call
  }

  /** Some servers give every call the same index, or none. A new id then marks the next call. */
  private callOf(piece: ToolCall): Call {
    const open = this.byIndex.get(piece.index)
    return open === undefined || (piece.id && piece.id !== open.id) ? this.startCall(piece) : open
  }

  private addToCall(call: Call, { function: piece, extra_content }: ToolCall): void {
    call.extra ??= extra_content
    const text = piece?.arguments ?? ""
    call.name ||= piece?.name ?? ""
    call.arguments += typeof text === "string" ? text : JSON.stringify(text)
  }
}
