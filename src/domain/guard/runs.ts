import type { Agent } from "./Agent.js"
import { agents } from "./Agent.js"
import type { AgentRun } from "./AgentRun.js"
import { claudeRun } from "./claude/run.js"
import { codexRun } from "./codex/run.js"
import { cursorRun } from "./cursor/run.js"
import { geminiRun } from "./gemini/run.js"

export const agentRuns: Readonly<Record<Agent, AgentRun>> = {
  claude: claudeRun,
  codex: codexRun,
  gemini: geminiRun,
  cursor: cursorRun
}

/** The agent that a program is, by the last part of its path. */
export const agentOf = (program: string): Agent | undefined =>
  agents.find((agent) => agentRuns[agent].programs.includes(program.slice(program.lastIndexOf("/") + 1)))
