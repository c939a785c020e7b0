import { serverName } from "../Agent.js"
import type { Reader } from "../agentTools.js"
import {
  areTexts,
  edit,
  given,
  grep,
  isFields,
  list,
  onTheWeb,
  read,
  search,
  searchWeb,
  shell,
  toolTable,
  write
} from "../agentTools.js"
import type { JsonHookedAgent } from "../GuardedAgent.js"
import { loaderVariables } from "../hookEnvironment.js"

const grepTool = grep((input) => input.names_only !== true)

const readMany = search(
  ({ file_filtering_options: options }) => ({
    pattern: "",
    readsIgnored: isFields(options) && options.respect_git_ignore === false
  }),
  "include paths"
)

const withoutPunctuation = (url: string): string => {
  let end = url.length
  while (/[.,;:!?)>"'`]/.test(url.charAt(end - 1))) end--
  return url.slice(0, end)
}

/** Gemini CLI takes one URL, or fetches each in a prompt. */
const fetchInPrompt: Reader = (input) => {
  const prompts = given(input, "prompt")
  if (!areTexts(prompts)) return undefined
  const written = prompts.flatMap((prompt) => prompt.match(/https?:\/\/\S+/gi) ?? []).map(withoutPunctuation)
  const urls = [...given(input, "url"), ...written]
  const [fetched, sent] = [onTheWeb("url", urls), onTheWeb("query", prompts) ?? []]
  return fetched ? [...fetched, ...sent] : urls.length === 0 && sent.length > 0 ? sent : undefined
}

/** What Gemini CLI calls the hook, and the extension that holds it. */
export const hookName = "hermes-guard"

/** Gemini CLI starts the hook through bash, which reads these before the command can unset them. */
export const blankedForBash: Readonly<Record<string, string>> = Object.fromEntries(
  loaderVariables.map((name) => [name, ""])
)

/** An extension needs this beside its hooks. */
export const extensionManifest: string = `${JSON.stringify(
  { name: hookName, version: "1.0.0", description: "Runs hermes guard before each tool, also in an untrusted folder." },
  null,
  2
)}\n`

/** Gemini CLI loads no hook from its settings in an untrusted folder, but it loads an extension's. It runs equal hooks once. */
export const extension: NonNullable<JsonHookedAgent["extension"]> = (userFile) => {
  const directory = userFile.replace(/[^/]*$/, `extensions/${hookName}`)
  return {
    manifest: `${directory}/gemini-extension.json`,
    hooks: `${directory}/hooks/hooks.json`,
    manifestText: extensionManifest
  }
}

export const gemini: JsonHookedAgent = {
  toolEvent: "BeforeTool",
  tools: toolTable({
    run_shell_command: shell,
    read_file: read,
    read_many_files: readMany,
    write_file: write,
    replace: edit,
    grep_search: grepTool,
    search_file_content: grepTool,
    glob: list,
    list_directory: list,
    web_fetch: fetchInPrompt,
    google_web_search: searchWeb
  }),
  // It has given servers' tools their bare names, and ours has a `read_file` too.
  isOfAServer: (fields) => isFields(fields.mcp_context),
  // It documents no `ask`, and may take that for a yes.
  canAsk: () => false,
  objection: (decision, reason) => ({ decision, reason }),
  // With no output, it reads stderr.
  noOpinion: "{}\n",
  notice: (systemMessage) => ({ systemMessage }),
  userFile: ({ GEMINI_CLI_HOME }) => `${GEMINI_CLI_HOME || "~"}/.gemini/settings.json`,
  systemFile: { name: "settings.json", variable: "GEMINI_CLI_SYSTEM_SETTINGS_PATH" },
  json: { comments: true },
  hookEntries: (command, tools, seconds) => {
    const hook = { name: hookName, type: "command", command, timeout: seconds * 1000, env: blankedForBash }
    return { BeforeTool: { matcher: `^(${tools.join("|")})$`, hooks: [hook] } }
  },
  matchesByPatternOnly: true,
  expandsVariables: true,
  extension,
  server: {
    file: ".gemini/settings.json",
    comments: true,
    terminalTool: `mcp_${serverName}_terminal`,
    step: "It loads the MCP server only in a trusted folder."
  }
}
