import { serverName } from "../Agent.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import { claude } from "../claude/claude.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"
import { patch } from "../patchActions.js"

export const droidHome = ({ FACTORY_HOME_OVERRIDE }: Readonly<Record<string, string | undefined>>): string =>
  `${FACTORY_HOME_OVERRIDE || "~"}/.factory`

export const droid: JsonHookedAgent = {
  toolEvent: "PreToolUse",
  tools: toolTable({
    Execute: taking("command", shell),
    Read: read,
    Create: write,
    Edit: edit,
    MultiEdit: edit,
    ApplyPatch: patch,
    Grep: taking(
      "pattern path glob=glob_pattern output_mode fixed_strings=fixed_string",
      grep(({ output_mode }) => output_mode === "content")
    ),
    Glob: taking("pattern=patterns path=folder", list),
    LS: taking("path=directory_path", list),
    FetchUrl: fetchUrl,
    WebSearch: searchWeb
  }),
  // With its prompts switched off it takes `ask` for a yes, and the hook is not told that they are.
  canAsk: () => false,
  objection: claude.objection,
  noOpinion: "",
  notice: (systemMessage) => ({ systemMessage }),
  userFile: (environment) => `${droidHome(environment)}/hooks.json`,
  fallbackFiles: ["hooks/hooks.json", "settings.json"],
  systemFile: { name: "settings.json" },
  json: { comments: true },
  hookEntries: (command, tools, seconds) => claude.hookEntries(command, [`^(${tools.join("|")})$`], seconds),
  server: {
    file: ".factory/mcp.json",
    terminalTool: `${serverName}___terminal`,
    step: "`/mcp` shows the MCP server."
  }
}
