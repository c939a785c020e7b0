/** The table of agents. Other code asks a row, and never compares an agent's name. */

import type { Agent } from "./Agent.js"
import { amp } from "./amp/amp.js"
import { claude } from "./claude/claude.js"
import { codex } from "./codex/codex.js"
import { copilot } from "./copilot/copilot.js"
import { cursor } from "./cursor/cursor.js"
import { droid } from "./droid/droid.js"
import type { GuardedAgent } from "./GuardedAgent.js"
import { gemini } from "./gemini/gemini.js"
import { hermesAgent } from "./hermes-agent/hermesAgent.js"
import { kimi } from "./kimi/kimi.js"
import { opencode } from "./opencode/opencode.js"
import { pi } from "./pi/pi.js"
import { qwen } from "./qwen/qwen.js"

export const guardedAgents: Readonly<Record<Agent, GuardedAgent>> = {
  claude,
  codex,
  gemini,
  cursor,
  copilot,
  opencode,
  pi,
  kimi,
  amp,
  qwen,
  droid,
  "hermes-agent": hermesAgent
}
