import type { AiError } from "@effect/ai/AiError"
import type * as LanguageModel from "@effect/ai/LanguageModel"
import type { Prompt } from "@effect/ai/Prompt"
import type { FinishPartEncoded } from "@effect/ai/Response"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { ReasoningBlock, ToolCall } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"

export interface ToolSpec {
  readonly name: string
  readonly description: string | undefined
  readonly inputSchema: object
}

/** What a reply holds besides its text. A call may name any tool, and its input is text if that is not JSON. */
export interface ReplyEnd {
  readonly calls: ReadonlyArray<ToolCall>
  readonly thoughts: ReadonlyArray<ReasoningBlock>
  readonly finish: FinishPartEncoded
}

export interface Model extends Pick<LanguageModel.Service, "generateText" | "generateObject"> {
  /** `onText` gets the deltas that arrived together as one. No more is read until it returns. */
  readonly streamReply: (
    prompt: Prompt,
    tools: ReadonlyArray<ToolSpec>,
    onText: (text: string) => Effect.Effect<void>
  ) => Effect.Effect<ReplyEnd, AiError>
}

/** Speaks to model servers. It holds no key and reads no setting: the spec brings all the authority. */
export class Models extends Context.Tag("hermes/Models")<
  Models,
  {
    /** Loads the protocol's code on first use, and sends nothing. */
    readonly open: (spec: ModelSpec) => Effect.Effect<Model>
  }
>() {}
