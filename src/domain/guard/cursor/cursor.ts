import { edit, fetchUrl, grep, list, read, searchWeb, shell, toolTable, write } from "../agentTools.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"

export const cursor: JsonHookedAgent = {
  toolEvent: "preToolUse",
  tools: toolTable({
    Shell: shell,
    Read: read,
    Write: write,
    Delete: write,
    Edit: edit,
    StrReplace: edit,
    EditNotebook: edit,
    Grep: grep((input) => (input.output_mode ?? "content") === "content"),
    Glob: list,
    List: list,
    WebFetch: fetchUrl,
    WebSearch: searchWeb
  }),
  ownEvents: new Map([
    ["beforeShellExecution", ["Shell", shell]],
    ["beforeReadFile", ["Read", read]],
    ["beforeTabFileRead", ["TabRead", read]],
    ["beforeMCPExecution", ["MCP", () => []]]
  ]),
  canAsk: (fields) => fields.hook_event_name === "beforeShellExecution",
  objection: (permission, reason) => ({ permission, user_message: reason, agent_message: reason }),
  // With no output, it counts a failure.
  noOpinion: "{}\n",
  userFile: () => "~/.cursor/hooks.json",
  systemFile: { name: "hooks.json" },
  json: { comments: true, version: 1 },
  hookEntries: (command, tools, seconds) => {
    const hook = { command, timeout: seconds, failClosed: true }
    const matcher = `^(${tools.filter((tool) => tool !== "Shell" && tool !== "Read").join("|")})$`
    return { beforeShellExecution: hook, beforeReadFile: hook, preToolUse: { ...hook, matcher } }
  },
  server: {
    file: ".cursor/mcp.json",
    comments: true,
    terminalTool: "terminal",
    step: "Enable the MCP server `hermes` in its settings."
  }
}
