/** Which file holds an agent's hook, and which a project's MCP servers. */

import { systemDirectories } from "../host/agentSettingsPlaces.js"
import { resolvePath } from "../text/paths.js"
import type { Agent } from "./Agent.js"

export interface Machine {
  readonly cwd: string
  readonly home: string
  readonly isMac: boolean
  readonly environment: Readonly<Record<string, string>>
}

export const userHookFile = (agent: Agent, machine: Machine): string => {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME } = machine.environment
  const files: Readonly<Record<Agent, string>> = {
    claude: `${CLAUDE_CONFIG_DIR || "~/.claude"}/settings.json`,
    codex: `${CODEX_HOME || "~/.codex"}/hooks.json`,
    gemini: `${GEMINI_CLI_HOME || "~"}/.gemini/settings.json`,
    cursor: "~/.cursor/hooks.json"
  }
  return resolvePath(files[agent], machine)
}

const systemNames: Readonly<Record<Agent, string>> = {
  claude: "managed-settings.json",
  codex: "hooks.json",
  gemini: "settings.json",
  cursor: "hooks.json"
}

/** `HERMES_SYSTEM_ROOT` stands for `/`, as when an image or a package is built. */
export const systemPath = (path: string, machine: Machine): string =>
  resolvePath((machine.environment.HERMES_SYSTEM_ROOT ?? "") + resolvePath(path, machine), machine)

export const systemHookFile = (agent: Agent, machine: Machine): string => {
  const { GEMINI_CLI_SYSTEM_SETTINGS_PATH } = machine.environment
  const usual = `${systemDirectories[agent][machine.isMac ? "darwin" : "linux"]}/${systemNames[agent]}`
  const file = (agent === "gemini" && GEMINI_CLI_SYSTEM_SETTINGS_PATH) || usual
  return systemPath(file, machine)
}

export const beside = (file: string, name: string): string => `${file.slice(0, file.lastIndexOf("/"))}/${name}`

/** Gemini CLI loads no hook from its settings in an untrusted folder, but it loads an extension's. It runs equal hooks once. */
export const extensionFiles = (machine: Machine): { readonly manifest: string; readonly hooks: string } => {
  const directory = beside(userHookFile("gemini", machine), "extensions/hermes-guard")
  return { manifest: `${directory}/gemini-extension.json`, hooks: `${directory}/hooks/hooks.json` }
}

export const serverFiles: Readonly<Record<Agent, string>> = {
  claude: ".mcp.json",
  codex: ".codex/config.toml",
  gemini: ".gemini/settings.json",
  cursor: ".cursor/mcp.json"
}
