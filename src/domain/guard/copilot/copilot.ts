import * as Either from "effect/Either"
import { serverName } from "../Agent.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"
import { patch } from "../patchActions.js"

const grepTool = taking(
  "pattern path=paths,path glob output_mode",
  grep(({ output_mode }) => output_mode === "content")
)

/** Older versions send the arguments as JSON text, and a patch is plain text. */
const argumentsOf = (sent: unknown): unknown =>
  typeof sent === "string"
    ? Either.getOrElse(
        Either.try((): unknown => JSON.parse(sent)),
        () => ({ patch: sent })
      )
    : sent

export const copilotHome = ({ COPILOT_HOME }: Readonly<Record<string, string | undefined>>): string =>
  COPILOT_HOME || "~/.copilot"

export const copilot: JsonHookedAgent = {
  toolEvent: "preToolUse",
  usualFields: (fields) =>
    fields.toolName === undefined
      ? fields
      : {
          ...fields,
          tool_name: fields.toolName,
          tool_input: argumentsOf(fields.toolArgs),
          session_id: fields.sessionId
        },
  tools: toolTable({
    bash: taking("command", shell),
    powershell: taking("command", shell),
    view: read,
    create: write,
    edit,
    str_replace_editor: (input) => (input.command === "view" ? read : edit)(input),
    apply_patch: taking("patch=patch,input", patch),
    grep: grepTool,
    rg: grepTool,
    glob: taking("pattern path=paths,path", list),
    web_fetch: fetchUrl,
    web_search: searchWeb
  }),
  // With nobody to ask, it denies.
  canAsk: () => true,
  objection: (permissionDecision, permissionDecisionReason) => ({ permissionDecision, permissionDecisionReason }),
  noOpinion: "",
  notice: (message) => ({ type: "progress", message }),
  userFile: (environment) => `${copilotHome(environment)}/hooks/hermes-guard.json`,
  systemFile: { name: "policy.d/hermes-guard.json" },
  json: { comments: false, version: 1 },
  hookEntries: (command, tools, timeoutSec) => ({
    preToolUse: { type: "command", matcher: tools.join("|"), command, timeoutSec }
  }),
  server: {
    file: ".github/mcp.json",
    terminalTool: `${serverName}-terminal`,
    step: "It loads the MCP server only in a trusted folder."
  }
}
