import { serverName } from "../Agent.js"
import { edit, grep, list, read, shell, taking, toolTable, write } from "../agentTools.js"
import type { GuardedAgent } from "../GuardedAgent.js"
import { pluginWire } from "../plugin/wire.js"

export const piHome = ({ PI_CODING_AGENT_DIR }: Readonly<Record<string, string | undefined>>): string =>
  PI_CODING_AGENT_DIR || "~/.pi/agent"

export const pi: GuardedAgent = {
  ...pluginWire,
  tools: toolTable({
    bash: taking("command", shell),
    powershell: taking("command", shell),
    read,
    write,
    edit,
    grep: taking(
      "pattern path glob fixed_strings=literal",
      grep(() => true)
    ),
    find: list,
    ls: list
  }),
  userFile: (environment) => `${piHome(environment)}/extensions/hermes-guard.js`,
  server: {
    file: ".pi/mcp.json",
    terminalTool: `mcp__${serverName}__terminal`,
    step: "It loads the MCP server only in a trusted project."
  }
}
