import { serverName } from "../Agent.js"
import type { Reader } from "../agentTools.js"
import {
  arePaths,
  edit,
  fetchUrl,
  given,
  grep,
  isFields,
  list,
  onTheWeb,
  read,
  searchWeb,
  shell,
  toolTable,
  write
} from "../agentTools.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"
import type { Action, FileAction } from "../ToolCall.js"

/** Of ripgrep's file types, only these have a secret file's name among them. */
const grepTool = grep(
  ({ output_mode, type }) => output_mode === "content" && /^(all|sh|json|toml|txt|)$/.test(`${type ?? ""}`)
)

const filesIn = (access: FileAction["access"], paths: ReadonlyArray<unknown>): Array<Action> | undefined =>
  arePaths(paths) ? paths.map((path) => ({ kind: "file", access, path })) : undefined

/** A tool that uploads the files in these arguments, and may be called with none. */
const send =
  (names: string): Reader =>
  (input) =>
    filesIn("deliver", given(input, names))

/** `files` lists the sources, or maps each published path to one. They start at `root`. */
const artifact: Reader = (input) => {
  const { files, root } = input
  const sources = (isFields(files) ? Object.values(files) : [files].flat())
    .map((entry) => (isFields(entry) ? (entry.from ?? entry.path) : entry))
    .filter((source) => source !== undefined && source !== null)
  const named = [...given(input, "file_path file_paths"), ...sources]
  const rooted =
    typeof root === "string" ? named.map((path) => (/^[/~]/.test(`${path}`) ? path : `${root}/${path}`)) : []
  const [sent, saved] = [filesIn("deliver", [...named, ...rooted]), filesIn("write", given(input, "out_dir"))]
  return sent && saved && [...sent, ...saved]
}

/** It watches a command or a WebSocket, which starts as an HTTP request. */
const monitor: Reader = (input) => {
  if (input.command !== undefined || !isFields(input.ws)) return shell(input)
  return typeof input.ws.url === "string" ? onTheWeb("url", [input.ws.url.trim().replace(/^ws/i, "http")]) : undefined
}

export const claude: JsonHookedAgent = {
  toolEvent: "PreToolUse",
  tools: toolTable({
    Bash: shell,
    PowerShell: shell,
    Monitor: monitor,
    Read: read,
    NotebookRead: read,
    Write: write,
    Edit: edit,
    MultiEdit: edit,
    NotebookEdit: edit,
    Grep: grepTool,
    Glob: list,
    LS: list,
    WebFetch: fetchUrl,
    WebSearch: searchWeb,
    SendUserFile: send("files file_path"),
    SendUserMessage: send("attachments"),
    SendFile: send("files"),
    Artifact: artifact,
    ArtifactData: send("file_path"),
    Projects: send("local_path")
  }),
  // Cursor also runs the hooks in Claude Code's settings, with its own input.
  senderOf: (fields) => (typeof fields.cursor_version === "string" ? "cursor" : undefined),
  canAsk: ({ permission_mode: mode }) => mode !== "bypassPermissions" && mode !== "dontAsk",
  objection: (permissionDecision, permissionDecisionReason) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason }
  }),
  noOpinion: "",
  notice: (systemMessage) => ({ systemMessage }),
  userFile: ({ CLAUDE_CONFIG_DIR }) => `${CLAUDE_CONFIG_DIR || "~/.claude"}/settings.json`,
  systemFile: { name: "managed-settings.json" },
  json: { comments: false },
  hookEntries: (command, tools, seconds) => ({
    PreToolUse: { matcher: tools.join("|"), hooks: [{ type: "command", command, timeout: seconds }] }
  }),
  server: {
    file: ".mcp.json",
    terminalTool: `mcp__${serverName}__terminal`,
    step: "Approve the MCP server `hermes` when it asks."
  }
}
