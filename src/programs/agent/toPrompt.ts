/** Our messages as `@effect/ai` takes them. */

import * as Prompt from "@effect/ai/Prompt"
import { isRecord } from "effect/Predicate"
import type { Message } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Picture } from "../../domain/media/Picture.js"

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
): Prompt.Message => {
  if (message.role === "user") {
    const files = pictures.map(({ mediaType, bytes }) => Prompt.filePart({ mediaType, data: bytes }))
    return Prompt.userMessage({ content: [Prompt.textPart({ text: message.text }), ...files] })
  }
  if (message.role === "tool") {
    const { id, name, result } = message
    const isFailure = isRecord(result) && "error" in result
    return Prompt.toolMessage({
      content: [Prompt.toolResultPart({ id: idFor(spec, id), name, result, isFailure, providerExecuted: false })]
    })
  }
  const { text, calls, reasoning } = message
  const thoughts = withThoughts && reasoning?.by === thinkerOf(spec) ? reasoning.thoughts : []
  return Prompt.assistantMessage({
    content: [
      ...thoughts.map((thought) => Prompt.reasoningPart(thought)),
      ...(text.trim() === "" ? [] : [Prompt.textPart({ text })]),
      // Servers reject a history that holds the malformed arguments which they sent themselves.
      ...calls.map(({ id, name, input }) =>
        Prompt.toolCallPart({
          id: idFor(spec, id),
          name,
          params: isRecord(input) ? input : {},
          providerExecuted: false
        })
      )
    ]
  })
}
