import type { Agent } from "./Agent.js"
import type { AgentView, Obstacle } from "./AgentView.js"
import { ampObstacles } from "./amp/plugin.js"
import { claudeObstacles } from "./claude/obstacles.js"
import { codexObstacles } from "./codex/obstacles.js"
import { copilotObstacles } from "./copilot/obstacles.js"
import { droidObstacles } from "./droid/obstacles.js"
import { geminiObstacles } from "./gemini/obstacles.js"
import { hermesAgentObstacles } from "./hermes-agent/obstacles.js"
import { kimiObstacles } from "./kimi/hooks.js"
import { opencodeObstacles } from "./opencode/plugin.js"
import { piObstacles } from "./pi/plugin.js"
import { qwenObstacles } from "./qwen/obstacles.js"

/** What in an agent's own settings keeps it from running an installed hook. Cursor documents no such setting. */
export const obstacles: Readonly<Record<Agent, (view: AgentView) => Array<Obstacle>>> = {
  claude: claudeObstacles,
  codex: codexObstacles,
  gemini: geminiObstacles,
  cursor: () => [],
  copilot: copilotObstacles,
  opencode: opencodeObstacles,
  pi: piObstacles,
  kimi: kimiObstacles,
  amp: ampObstacles,
  qwen: qwenObstacles,
  droid: droidObstacles,
  "hermes-agent": hermesAgentObstacles
}
