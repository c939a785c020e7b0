import { serverName } from "../Agent.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import type { GuardedAgent } from "../GuardedAgent.js"
import { patch } from "../patchActions.js"
import { pluginWire } from "../plugin/wire.js"

export const opencode: GuardedAgent = {
  ...pluginWire,
  tools: toolTable({
    bash: taking("command workdir", shell),
    read: taking("path=filePath,path", read),
    write: taking("path=filePath,path", write),
    edit: taking("path=filePath,path", edit),
    multiedit: taking("path=filePath,path", edit),
    apply_patch: taking("patch=patchText", patch),
    lsp: taking("path=filePath,path", read),
    grep: taking(
      "pattern path include",
      grep(() => true)
    ),
    glob: list,
    list,
    webfetch: fetchUrl,
    websearch: searchWeb,
    codesearch: searchWeb
  }),
  // A plugin cannot open its prompt.
  canAsk: () => false,
  userFile: ({ XDG_CONFIG_HOME }) => `${XDG_CONFIG_HOME || "~/.config"}/opencode/plugins/hermes-guard.js`,
  server: {
    file: "opencode.json",
    comments: true,
    key: "mcp",
    hasCommandList: true,
    terminalTool: `${serverName}_terminal`,
    step: "`opencode mcp list` shows the MCP server."
  }
}
