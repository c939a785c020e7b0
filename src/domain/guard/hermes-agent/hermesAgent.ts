import type { Reader } from "../agentTools.js"
import { edit, fetchUrl, grep, list, read, searchWeb, shell, taking, toolTable, write } from "../agentTools.js"
import type { GuardedAgent } from "../GuardedAgent.js"
import { patch } from "../patchActions.js"

/** Its patches are Codex's, with any spacing in a header, and a move on one line. */
const inCodexFormat = (text: string): string =>
  text
    .replace(/^\*\*\*[ \t]*(Add|Delete|Update|Move)[ \t]+File:/gm, "*** $1 File:")
    .replace(/^\*\*\* Move File:(.+?)->/gm, "*** Update File:$1\n*** Move to:")

const patchTool: Reader = (input) =>
  input.mode === "patch" && typeof input.patch === "string" ? patch({ patch: inCodexFormat(input.patch) }) : edit(input)

const searchContent = taking(
  "pattern path glob=file_glob output_mode",
  grep(({ output_mode }) => output_mode !== "files_only" && output_mode !== "count")
)

export const hermesAgentHome = ({ HERMES_HOME }: Readonly<Record<string, string | undefined>>): string =>
  HERMES_HOME?.trim() || "~/.hermes"

export const hermesAgent: GuardedAgent = {
  toolEvent: "pre_tool_call",
  tools: toolTable({
    terminal: taking("command workdir", shell),
    read_file: read,
    write_file: write,
    patch: patchTool,
    search_files: (input) => (input.target === "files" || input.target === "find" ? list : searchContent)(input),
    web_extract: fetchUrl,
    browser_navigate: fetchUrl,
    web_search: searchWeb
  }),
  // Some versions take a shell hook's `approve` for no answer.
  canAsk: () => false,
  objection: (_, message) => ({ action: "block", message }),
  noOpinion: "",
  // Its shell keeps its directory from one command to the next, and the hook is told that of its process.
  hidesDirectory: true,
  userFile: (environment, profile = hermesAgentHome(environment)) => `${profile}/config.yaml`,
  trustStep: "It skips the hook until you approve it, which it asks when it next starts in a terminal.",
  // Its folder, and the name `hermes`, are ours too.
  traces: (environment) => ({ programs: ["hermes-agent"], folder: `${hermesAgentHome(environment)}/hermes-agent` })
}
