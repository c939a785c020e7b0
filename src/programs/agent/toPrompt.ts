/** Our messages and tools as `@effect/ai` takes them. */

import type * as Prompt from "@effect/ai/Prompt"
import * as AiTool from "@effect/ai/Tool"
import { isRecord } from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { Message } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Picture } from "../../domain/media/Picture.js"
import type { OfferedTool } from "../tools/Tool.js"

/** A model's reasoning means nothing to another, which may refuse it. */
export const thinkerOf = ({ baseUrl, model }: ModelSpec): string => `${new URL(baseUrl).host} ${model}`

/** Anthropic refuses the ids that some other servers make, such as `functions.terminal:0`. */
const idFor = ({ protocol }: ModelSpec, id: string): string =>
  protocol === "anthropic-messages" ? id.replace(/[^\w-]/g, "_") : id

export const toPromptMessage = (
  message: Message,
  spec: ModelSpec,
  withThoughts: boolean,
  pictures: ReadonlyArray<Picture> = []
): Prompt.MessageEncoded => {
  if (message.role === "user") {
    const files = pictures.map(({ mediaType, bytes }) => ({ type: "file" as const, mediaType, data: bytes }))
    return { role: "user", content: [{ type: "text", text: message.text }, ...files] }
  }
  if (message.role === "tool") {
    const { id, name, result } = message
    const isFailure = isRecord(result) && "error" in result
    return {
      role: "tool",
      content: [{ type: "tool-result", id: idFor(spec, id), name, result, isFailure, providerExecuted: false }]
    }
  }
  const { text, calls, reasoning } = message
  const thoughts = withThoughts && reasoning?.by === thinkerOf(spec) ? reasoning.thoughts : []
  return {
    role: "assistant",
    content: [
      ...thoughts.map((thought) => ({ type: "reasoning" as const, ...thought })),
      ...(text.trim() === "" ? [] : [{ type: "text" as const, text }]),
      // Servers reject a history that holds the malformed arguments which they sent themselves.
      ...calls.map(({ id, name, input }) => ({
        type: "tool-call" as const,
        id: idFor(spec, id),
        name,
        params: isRecord(input) ? input : {}
      }))
    ]
  }
}

/** Any arguments pass here, so that the tool itself can tell the model what is wrong with them. */
export const toAiTool = ({ name, description, inputSchema }: OfferedTool): AiTool.Any =>
  AiTool.make(name, { description }).setParameters(Schema.Unknown.annotations({ jsonSchema: inputSchema }) as never)
