import { serverName } from "../Agent.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import { claude } from "../claude/claude.js"
import type { GuardedAgent } from "../GuardedAgent.js"

export const kimiHome = ({ KIMI_CODE_HOME }: Readonly<Record<string, string | undefined>>): string =>
  KIMI_CODE_HOME || "~/.kimi-code"

/** With a longer timeout it drops every hook. */
export const mostHookSeconds = 600

export const kimi: GuardedAgent = {
  toolEvent: "PreToolUse",
  tools: toolTable({
    Bash: taking("command cwd", shell),
    Read: read,
    ReadMediaFile: read,
    Write: write,
    Edit: edit,
    Grep: taking(
      "pattern path glob output_mode no_ignore=include_ignored",
      grep(({ output_mode }) => output_mode === "content")
    ),
    Glob: list,
    FetchURL: fetchUrl,
    WebSearch: searchWeb
  }),
  // It takes anything but `deny` for a yes.
  canAsk: () => false,
  objection: claude.objection,
  noOpinion: "",
  mostHookSeconds,
  userFile: (environment) => `${kimiHome(environment)}/config.toml`,
  matchesByPatternOnly: true,
  server: {
    file: ".kimi-code/mcp.json",
    terminalTool: `mcp__${serverName}__terminal`,
    step: "It loads the MCP server only in a trusted folder."
  }
}
