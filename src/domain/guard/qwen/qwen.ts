import { serverName } from "../Agent.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import { claude } from "../claude/claude.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"
import { blankedForBash, hookName } from "../gemini/gemini.js"

export const qwenHome = ({ QWEN_HOME }: Readonly<Record<string, string | undefined>>): string => QWEN_HOME || "~/.qwen"

export const qwen: JsonHookedAgent = {
  toolEvent: "PreToolUse",
  tools: toolTable({
    run_shell_command: taking("command directory", shell),
    monitor: taking("command directory", shell),
    read_file: read,
    zoom_image: read,
    write_file: write,
    edit,
    notebook_edit: edit,
    grep_search: grep(() => true),
    glob: list,
    list_directory: list,
    web_fetch: fetchUrl,
    web_search: searchWeb
  }),
  // With nobody to ask, it denies.
  canAsk: () => true,
  objection: claude.objection,
  // With no output, it reads stderr.
  noOpinion: "{}\n",
  notice: (systemMessage) => ({ systemMessage }),
  userFile: (environment) => `${qwenHome(environment)}/settings.json`,
  systemFile: { name: "settings.json", variable: "QWEN_CODE_SYSTEM_SETTINGS_PATH" },
  json: { comments: true },
  hookEntries: (command, tools, seconds) => {
    // Every version reads a timeout of 1000 or more as milliseconds.
    const hook = { name: hookName, type: "command", command, timeout: seconds * 1000, env: blankedForBash }
    return { PreToolUse: { matcher: `^(${tools.join("|")})$`, hooks: [hook] } }
  },
  expandsVariables: true,
  server: {
    file: ".qwen/settings.json",
    comments: true,
    terminalTool: `mcp__${serverName}__terminal`,
    step: "Approve the MCP server `hermes` when it asks."
  }
}
