/** The agents that the guard can be a hook of. It imports nothing, so any start-up path may use it. */
export const agentNames = {
  claude: "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  cursor: "Cursor",
  copilot: "Copilot CLI",
  opencode: "OpenCode",
  pi: "Pi",
  kimi: "Kimi Code",
  amp: "Amp",
  qwen: "Qwen Code",
  droid: "Droid",
  "hermes-agent": "Hermes Agent"
} as const

export type Agent = keyof typeof agentNames

export const agents = Object.keys(agentNames) as ReadonlyArray<Agent>

export const isAgent = (word: string): word is Agent => Object.hasOwn(agentNames, word)

/** What the MCP server is registered as. */
export const serverName = "hermes"
