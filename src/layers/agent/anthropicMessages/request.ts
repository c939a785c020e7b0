/** The body of a Messages request. */

import type * as Prompt from "@effect/ai/Prompt"
import * as Tool from "@effect/ai/Tool"
import type { ToolSpec } from "../../../services/agent/Models.js"
import type { Json, ModelRequest } from "../Protocol.js"
import { base64Of } from "../Protocol.js"

interface Turn {
  readonly role: "user" | "assistant"
  readonly content: Array<Json>
}

/** It goes back as it came: MiniMax sends no signature, and wants its thinking back all the same. */
const toThinking = ({ text, options }: Prompt.ReasoningPart): Json => {
  const { type, signature, redactedData } = (options.anthropic ?? {}) as Json
  return type === "redacted_thinking" ? { type, data: redactedData } : { type: "thinking", thinking: text, signature }
}

const toBlocks = (part: Prompt.Part): Array<Json> => {
  switch (part.type) {
    case "text":
      return part.text.trim() === "" ? [] : [{ type: "text", text: part.text }]
    case "reasoning":
      return [toThinking(part)]
    case "tool-call":
      return [{ type: "tool_use", id: part.id, name: part.name, input: part.params }]
    case "tool-result": {
      const content = JSON.stringify(part.result ?? null)
      return [{ type: "tool_result", tool_use_id: part.id, content, is_error: part.isFailure }]
    }
    case "file":
      return [{ type: "image", source: { type: "base64", media_type: part.mediaType, data: base64Of(part) } }]
  }
}

/** The results of one reply's calls must be in one message. */
const toTurns = (messages: ReadonlyArray<Prompt.Message>): Array<Turn> => {
  const turns: Array<Turn> = []
  for (const message of messages) {
    if (message.role === "system") continue
    const role = message.role === "assistant" ? "assistant" : "user"
    const [last, content] = [turns.at(-1), message.content.flatMap(toBlocks)]
    if (last?.role === role) last.content.push(...content)
    else if (content.length > 0) turns.push({ role, content })
  }
  return turns
}

const toTool = ({ name, description, inputSchema }: ToolSpec): Json => ({
  name,
  description,
  input_schema: inputSchema
})

const toToolChoice = (choice: ModelRequest["toolChoice"]): Json => {
  if (typeof choice !== "string" && "tool" in choice) return { type: "tool", name: choice.tool }
  const mode = typeof choice === "string" ? choice : (choice.mode ?? "auto")
  return { type: mode === "required" ? "any" : mode }
}

export const toRequest = ({ prompt, tools, toolChoice, responseFormat }: ModelRequest): Json => {
  const system = prompt.content.flatMap(({ role, content }) =>
    role === "system" ? [{ type: "text", text: content }] : []
  )
  return {
    ...(system.length > 0 && { system }),
    messages: toTurns(prompt.content),
    ...(tools.length > 0 && { tools: tools.map(toTool), tool_choice: toToolChoice(toolChoice) }),
    ...(responseFormat.type === "json" && {
      output_config: {
        format: { type: "json_schema", schema: Tool.getJsonSchemaFromSchemaAst(responseFormat.schema.ast) }
      }
    })
  }
}
