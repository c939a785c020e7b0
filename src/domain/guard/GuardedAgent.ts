import type { Agent } from "./Agent.js"
import type { Fields, Reader } from "./agentTools.js"
import type { Machine } from "./settingsFiles.js"

/** What differs between the agents that we guard. The hook loads these rows, so `obstacles.ts` has what needs a parser. */
export interface GuardedAgent {
  /** The event that comes before a tool. */
  readonly toolEvent: string
  /** Its input under the names that most agents use: `tool_name`, `tool_input` and `session_id`. */
  usualFields?(fields: Fields): Fields
  /** Its own tools that we judge. */
  readonly tools: ReadonlyMap<string, Reader>
  /** Events that stand for one tool, with its arguments at the top. */
  readonly ownEvents?: ReadonlyMap<unknown, readonly [tool: string, reader: Reader]>
  /** Whether a call is of an MCP server's tool, where that may have the name of one of its own. */
  isOfAServer?(fields: Fields): boolean
  /** Another agent that runs this one's hooks, if the call is from that. */
  senderOf?(fields: Fields): Agent | undefined
  /** Whether an answer of `ask` reaches a person. */
  canAsk(fields: Fields): boolean
  objection(decision: "ask" | "deny", reason: string): unknown
  /** What is printed for a call that we allow. Never its `allow`, which can skip the agent's own prompt. */
  readonly noOpinion: string
  /** The same with a line for the person, where it can show one. */
  notice?(text: string): unknown
  /** The longest that it can be told to wait for a hook, if it then lets the call through. */
  readonly mostHookSeconds?: number
  /** Whether a command may run in another folder than its hook is told. */
  readonly hidesDirectory?: true

  /** The file for a user's hook. `profile` is the directory of our own. */
  userFile(environment: Machine["environment"], profile?: string): string
  /** Files beside that one whose hooks it loads only while that one is missing. */
  readonly fallbackFiles?: ReadonlyArray<string>
  /** The name of the administrator's, where it has one, and the variable that can move it. */
  readonly systemFile?: { readonly name: string; readonly variable?: string }
  /** What shows that it is installed, where the programs and the first folder of its `AgentRun` do not. */
  traces?(environment: Machine["environment"]): { readonly programs: ReadonlyArray<string>; readonly folder: string }
  /** Whether a matcher such as `A|B` is a regular expression too, and not a list of exact names. */
  readonly matchesByPatternOnly?: true
  /** Whether it fills in `$NAME` in a command, even between quotes. */
  readonly expandsVariables?: true
  /** A second home for a user's hook, by the path of the first. */
  extension?(userFile: string): { readonly hooks: string; readonly manifest: string; readonly manifestText: string }
  /** What a user must do before it runs their hook. */
  readonly trustStep?: string

  /** Absent for one that runs its commands on the profile's backend by itself. */
  readonly server?: AgentServer
}

/** Our MCP server in an agent. */
export interface AgentServer {
  /** A project's JSON or TOML file for it. */
  readonly file: string
  /** Whether that JSON may have comments, and its key for servers if not `mcpServers`. */
  readonly comments?: true
  readonly key?: string
  /** Whether `command` lists the arguments too. */
  readonly hasCommandList?: true
  /** What the model calls `terminal`, and what enables the server. */
  readonly terminalTool: string
  readonly step: string
}

/** One whose hooks are in a JSON file. */
export interface JsonHookedAgent extends GuardedAgent {
  /** Whether its JSON may have comments, and the `version` that a file of hooks needs. */
  readonly json: { readonly comments: boolean; readonly version?: number }
  /** What each event's list gets. The agent waits `seconds` for the hook. */
  hookEntries(command: string, tools: ReadonlyArray<string>, seconds: number): Readonly<Record<string, unknown>>
}
