import { serverName } from "../Agent.js"
import { read, shell, toolTable } from "../agentTools.js"
import { claude } from "../claude/claude.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"
import { patch } from "../patchActions.js"

export const codex: JsonHookedAgent = {
  toolEvent: "PreToolUse",
  tools: toolTable({ Bash: shell, apply_patch: patch, view_image: read }),
  // It takes `ask` for a yes.
  canAsk: () => false,
  objection: claude.objection,
  noOpinion: "",
  notice: (systemMessage) => ({ systemMessage }),
  hidesDirectory: true,
  userFile: ({ CODEX_HOME }) => `${CODEX_HOME || "~/.codex"}/hooks.json`,
  systemFile: { name: "hooks.json" },
  json: { comments: false },
  hookEntries: (command, tools, seconds) => claude.hookEntries(command, [`^(${tools.join("|")})$`], seconds),
  trustStep: "It skips the hook until you trust it under /hooks.",
  server: {
    file: ".codex/config.toml",
    terminalTool: `mcp__${serverName}__terminal`,
    step: "It loads the MCP server only in a trusted project."
  }
}
