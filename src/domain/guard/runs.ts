import type { Agent } from "./Agent.js"
import { agents } from "./Agent.js"
import type { AgentRun } from "./AgentRun.js"
import { ampRun } from "./amp/run.js"
import { claudeRun } from "./claude/run.js"
import { codexRun } from "./codex/run.js"
import { copilotRun } from "./copilot/run.js"
import { cursorRun } from "./cursor/run.js"
import { droidRun } from "./droid/run.js"
import { geminiRun } from "./gemini/run.js"
import { hermesAgentRun } from "./hermes-agent/run.js"
import { kimiRun } from "./kimi/run.js"
import { opencodeRun } from "./opencode/run.js"
import { piRun } from "./pi/run.js"
import { qwenRun } from "./qwen/run.js"

export const agentRuns: Readonly<Record<Agent, AgentRun>> = {
  claude: claudeRun,
  codex: codexRun,
  gemini: geminiRun,
  cursor: cursorRun,
  copilot: copilotRun,
  opencode: opencodeRun,
  pi: piRun,
  kimi: kimiRun,
  amp: ampRun,
  qwen: qwenRun,
  droid: droidRun,
  "hermes-agent": hermesAgentRun
}

/** The agent that a program is, by the last part of its path. */
export const agentOf = (program: string): Agent | undefined =>
  agents.find((agent) => agentRuns[agent].programs.includes(program.slice(program.lastIndexOf("/") + 1)))
