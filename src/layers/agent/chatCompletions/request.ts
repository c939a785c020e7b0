/** The body of a Chat Completions request. It holds only what was asked for, since servers reject different extras. */

import type * as Prompt from "@effect/ai/Prompt"
import * as Tool from "@effect/ai/Tool"
import type { ToolSpec } from "../../../services/agent/Models.js"
import type { Json, ModelRequest } from "../Protocol.js"
import { base64Of } from "../Protocol.js"
import { reasoningIn } from "./reasoning.js"

const textOf = (parts: ReadonlyArray<Prompt.Part>): string =>
  parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")

const toolCallsOf = (parts: ReadonlyArray<Prompt.Part>): Array<Json> =>
  parts.flatMap((part) =>
    part.type === "tool-call"
      ? [{ id: part.id, type: "function", function: { name: part.name, arguments: JSON.stringify(part.params) } }]
      : []
  )

const toMessages = (message: Prompt.Message): Array<Json> => {
  switch (message.role) {
    case "system":
      return [{ role: "system", content: message.content }]
    case "user": {
      const text = textOf(message.content)
      const images = message.content.flatMap((part) =>
        part.type === "file"
          ? [{ type: "image_url", image_url: { url: `data:${part.mediaType};base64,${base64Of(part)}` } }]
          : []
      )
      return [{ role: "user", content: images.length === 0 ? text : [{ type: "text", text }, ...images] }]
    }
    case "assistant": {
      const { fields, extras = [] } = reasoningIn(message.content) ?? {}
      const calls = toolCallsOf(message.content).map((call, at) => ({
        ...call,
        extra_content: extras[at] ?? undefined
      }))
      const content = textOf(message.content)
      return [
        {
          role: "assistant",
          ...fields,
          ...(calls.length === 0 ? { content } : { content: content || null, tool_calls: calls })
        }
      ]
    }
    case "tool":
      return message.content.map(({ id, result }) => ({
        role: "tool",
        tool_call_id: id,
        content: typeof result === "string" ? result : JSON.stringify(result ?? null)
      }))
  }
}

const toTool = ({ name, description, inputSchema }: ToolSpec): Json => ({
  type: "function",
  function: { name, description, parameters: inputSchema }
})

const toToolChoice = (choice: ModelRequest["toolChoice"]): Json | string => {
  if (typeof choice === "string") return choice
  return "tool" in choice ? { type: "function", function: { name: choice.tool } } : (choice.mode ?? "auto")
}

export const toRequest = (model: string, { prompt, tools, toolChoice, responseFormat }: ModelRequest): Json => ({
  model,
  messages: prompt.content.flatMap(toMessages),
  ...(tools.length > 0 && { tools: tools.map(toTool), tool_choice: toToolChoice(toolChoice) }),
  ...(responseFormat.type === "json" && {
    response_format: {
      type: "json_schema",
      json_schema: {
        name: responseFormat.objectName,
        schema: Tool.getJsonSchemaFromSchemaAst(responseFormat.schema.ast)
      }
    }
  })
})
