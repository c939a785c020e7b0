/** Reads what an agent sends its hook. */
import * as Either from "effect/Either"
import type { Agent } from "./Agent.js"
import type { Fields, Reader } from "./agentTools.js"
import { agentTools, isFields, read, shell } from "./agentTools.js"
import type { ToolCall } from "./ToolCall.js"

export const toolEvents: Readonly<Record<Agent, string>> = {
  claude: "PreToolUse",
  codex: "PreToolUse",
  gemini: "BeforeTool",
  cursor: "preToolUse"
}

/** Cursor has events of its own for some tools, with the arguments at the top. */
const cursorEvents = new Map<unknown, readonly [tool: string, reader: Reader]>([
  ["beforeShellExecution", ["Shell", shell]],
  ["beforeReadFile", ["Read", read]],
  ["beforeTabFileRead", ["TabRead", read]],
  ["beforeMCPExecution", ["MCP", () => []]]
])

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined)

/** The others take `ask` for a yes, or may: Codex always, and Gemini CLI documents no such answer. */
const canAsk = (agent: Agent, fields: Fields): boolean =>
  agent === "claude"
    ? fields.permission_mode !== "bypassPermissions" && fields.permission_mode !== "dontAsk"
    : agent === "cursor" && fields.hook_event_name === "beforeShellExecution"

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

/** Cursor also runs the hooks in Claude Code's settings, with its own input. */
export const senderOf = (agent: Agent, fields: Fields): Agent =>
  agent === "claude" && typeof fields.cursor_version === "string" ? "cursor" : agent

export const readCall = (agent: Agent, fields: Fields): Either.Either<ToolCall, string> => {
  const event = fields.hook_event_name ?? toolEvents[agent]
  const special = agent === "cursor" ? cursorEvents.get(event) : undefined
  if (special === undefined && event !== toolEvents[agent]) return Either.left(`is not a ${toolEvents[agent]} event`)
  const tool = special?.[0] ?? textOf(fields.tool_name)
  if (tool === undefined) return Either.left("names no tool")
  if (typeof (fields.cwd ?? "") !== "string") return Either.left("has a cwd that is not text")
  // Gemini CLI has given servers' tools their bare names, and ours has a `read_file` too.
  const isOfAServer = agent === "gemini" && isFields(fields.mcp_context)
  const reader = special?.[1] ?? (isOfAServer ? undefined : agentTools[agent].get(tool))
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
    canAsk: canAsk(agent, fields)
  })
}
