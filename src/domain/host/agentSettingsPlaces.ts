/** The settings of other agents that have one absolute path. `host/agentFiles.ts` lists those in a home or a project. */

/** Where an administrator's settings are, on Linux and on macOS. */
export const systemDirectories = {
  claude: { linux: "/etc/claude-code", darwin: "/Library/Application Support/ClaudeCode" },
  codex: { linux: "/etc/codex", darwin: "/etc/codex" },
  gemini: { linux: "/etc/gemini-cli", darwin: "/Library/Application Support/GeminiCli" },
  cursor: { linux: "/etc/cursor", darwin: "/Library/Application Support/Cursor" },
  copilot: { linux: "/etc/github-copilot", darwin: "/etc/github-copilot" },
  qwen: { linux: "/etc/qwen-code", darwin: "/Library/Application Support/QwenCode" },
  droid: { linux: "/etc/factory", darwin: "/Library/Application Support/Factory" }
} as const

export const systemAgentSettings: ReadonlyArray<string> = [
  ...new Set(Object.values(systemDirectories).flatMap(Object.values))
]

const moved: ReadonlyArray<readonly [variable: string, file: string]> = [
  ["CLAUDE_CONFIG_DIR", "/settings.json"],
  ["CLAUDE_CONFIG_DIR", "/.claude.json"],
  ["CODEX_HOME", "/hooks.json"],
  ["CODEX_HOME", "/config.toml"],
  ["GEMINI_CLI_SYSTEM_SETTINGS_PATH", ""],
  ["COPILOT_HOME", "/hooks"],
  ["COPILOT_HOME", "/settings.json"],
  ["COPILOT_HOME", "/config.json"],
  ["XDG_CONFIG_HOME", "/opencode/plugins"],
  ["XDG_CONFIG_HOME", "/amp/plugins"],
  ["PI_CODING_AGENT_DIR", "/extensions"],
  ["PI_CODING_AGENT_DIR", "/settings.json"],
  ["KIMI_CODE_HOME", "/config.toml"],
  ["QWEN_HOME", "/settings.json"],
  ["QWEN_CODE_SYSTEM_SETTINGS_PATH", ""]
]

export const movingVariables: ReadonlyArray<string> = [...new Set(moved.map(([name]) => name))]

type Variable = (name: string) => string | undefined

export const movedAgentSettings = (variable: Variable): Array<string> =>
  moved.flatMap(([name, file]) => {
    const path = variable(name)
    return path?.startsWith("/") ? [path.replace(/\/+$/, "") + file] : []
  })

/** Those that have one absolute path: the administrator's, and any that a variable has moved. */
export const fixedAgentSettings = (variable: Variable): Array<string> => [
  ...systemAgentSettings,
  ...movedAgentSettings(variable)
]
