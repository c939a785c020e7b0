/** The table of agents. Other code asks a row, and never compares an agent's name. */
import type { Agent } from "./Agent.js"
import { claude } from "./claude/claude.js"
import { codex } from "./codex/codex.js"
import { cursor } from "./cursor/cursor.js"
import type { GuardedAgent } from "./GuardedAgent.js"
import { gemini } from "./gemini/gemini.js"

export const guardedAgents: Readonly<Record<Agent, GuardedAgent>> = { claude, codex, gemini, cursor }
