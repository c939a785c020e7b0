/** Reads what an agent sends its hook. */

import * as Either from "effect/Either"
import type { Agent } from "./Agent.js"
import type { Fields } from "./agentTools.js"
import { isFields } from "./agentTools.js"
import { guardedAgents } from "./kinds.js"
import type { ToolCall } from "./ToolCall.js"

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined)

/** The failure completes "the hook's input …". It never quotes the input. */
export const readFields = (text: string): Either.Either<Fields, string> => {
  if (text.trim() === "") return Either.left("is empty")
  return Either.filterOrLeft(
    Either.try({ try: (): unknown => JSON.parse(text.trim()), catch: () => "is not JSON" }),
    isFields,
    () => "is not a JSON object"
  )
}

/** `doctor` marks its samples with this field, beside the tool's arguments, where no model can put one. */
export const sampleField = "hermes_sample"

export const senderOf = (agent: Agent, fields: Fields): Agent => guardedAgents[agent].senderOf?.(fields) ?? agent

export const readCall = (agent: Agent, sent: Fields): Either.Either<ToolCall, string> => {
  const { toolEvent, tools, ownEvents, isOfAServer, canAsk, usualFields } = guardedAgents[agent]
  const fields = usualFields?.(sent) ?? sent
  const event = fields.hook_event_name ?? toolEvent
  const special = ownEvents?.get(event)
  if (special === undefined && event !== toolEvent) return Either.left(`is not a ${toolEvent} event`)
  const tool = special?.[0] ?? textOf(fields.tool_name)
  if (tool === undefined) return Either.left("names no tool")
  if (typeof (fields.cwd ?? "") !== "string") return Either.left("has a cwd that is not text")
  const reader = special?.[1] ?? (isOfAServer?.(fields) ? undefined : tools.get(tool))
  const input = special === undefined ? fields.tool_input : { ...fields, cwd: undefined }
  const actions = reader === undefined ? [] : isFields(input) ? reader(input) : undefined
  if (actions === undefined)
    return Either.left(`lacks the arguments of ${tool}, or has some of the wrong type or length`)
  const roots = [fields.workspace_roots].flat().flatMap((root) => textOf(root) ?? [])
  return Either.right({
    tool,
    actions,
    // Cursor leaves it empty for the workspace, and starts hooks in its own directory.
    cwd: textOf(fields.cwd) ?? roots[0],
    roots,
    session: textOf(fields.session_id) ?? textOf(fields.conversation_id),
    canAsk: canAsk(fields)
  })
}
