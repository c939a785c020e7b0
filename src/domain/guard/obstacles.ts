import type { Agent } from "./Agent.js"
import type { AgentView, Obstacle } from "./AgentView.js"
import { claudeObstacles } from "./claude/obstacles.js"
import { codexObstacles } from "./codex/obstacles.js"
import { geminiObstacles } from "./gemini/obstacles.js"

/** What in an agent's own settings keeps it from running an installed hook. Cursor documents no such setting. */
export const obstacles: Readonly<Record<Agent, (view: AgentView) => Array<Obstacle>>> = {
  claude: claudeObstacles,
  codex: codexObstacles,
  gemini: geminiObstacles,
  cursor: () => []
}
