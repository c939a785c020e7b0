import { serverName } from "../Agent.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import type { GuardedAgent } from "../GuardedAgent.js"
import { patch } from "../patchActions.js"
import { pluginWire } from "../plugin/wire.js"

export const amp: GuardedAgent = {
  ...pluginWire,
  tools: toolTable({
    shell_command: taking("command workdir", shell),
    Bash: taking("command=cmd cwd", shell),
    Read: read,
    look_at: read,
    view_media: read,
    create_file: write,
    edit_file: edit,
    undo_edit: edit,
    apply_patch: taking("patch=patchText,patch,input", patch),
    Grep: taking(
      "pattern path glob fixed_strings=literal",
      grep(() => true)
    ),
    glob: taking("pattern=filePattern", list),
    read_web_page: fetchUrl,
    web_search: taking("query=objective,query search_term=search_queries", searchWeb)
  }),
  userFile: ({ XDG_CONFIG_HOME }) => `${XDG_CONFIG_HOME || "~/.config"}/amp/plugins/hermes-guard.ts`,
  server: {
    file: ".amp/settings.json",
    comments: true,
    key: "amp.mcpServers",
    terminalTool: `mcp__${serverName}__terminal`,
    step: "Approve the MCP server with `amp mcp approve hermes`."
  }
}
