import type { Agent } from "./Agent.js"
import type { Fields, Reader } from "./agentTools.js"
import type { Machine } from "./settingsFiles.js"

/** What differs between the agents that we guard. The hook loads these rows, so `obstacles.ts` has what needs a parser. */
export interface GuardedAgent {
  /** The event that comes before a tool. */
  readonly toolEvent: string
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
  /** Whether a command may run in another folder than its hook is told. */
  readonly hidesDirectory?: true

  /** The file for a user's hook. */
  userFile(environment: Machine["environment"]): string
  /** The name of the administrator's, and the variable that can move it. */
  readonly systemFile: { readonly name: string; readonly variable?: string }
  /** Whether its JSON may have comments, and the `version` that a file of hooks needs. */
  readonly json: { readonly comments: boolean; readonly version?: number }
  /** What each event's list gets. The agent waits `seconds` for the hook. */
  hookEntries(command: string, tools: ReadonlyArray<string>, seconds: number): Readonly<Record<string, unknown>>
  /** Whether a matcher such as `A|B` is a regular expression too, and not a list of exact names. */
  readonly matchesByPatternOnly?: true
  /** Whether it fills in `$NAME` in a command, even between quotes. */
  readonly expandsVariables?: true
  /** A second home for a user's hook, by the path of the first. */
  extension?(userFile: string): { readonly hooks: string; readonly manifest: string; readonly manifestText: string }
  /** What a user must do before it runs their hook. */
  readonly trustStep?: string

  /** Our MCP server: a project's JSON or TOML file for it, what the model calls `terminal`, and what enables it. */
  readonly server: { readonly file: string; readonly terminalTool: string; readonly step: string }
}
