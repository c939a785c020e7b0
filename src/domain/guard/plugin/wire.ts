import type { GuardedAgent } from "../GuardedAgent.js"

/** What our plugins send the hook and read back, for the agents that have no command hooks. */
export const pluginWire: Pick<GuardedAgent, "toolEvent" | "canAsk" | "objection" | "noOpinion" | "notice"> = {
  toolEvent: "PreToolUse",
  canAsk: (fields) => fields.can_ask === true,
  objection: (decision, reason) => ({ decision, reason }),
  // The plugin takes silence for a failure.
  noOpinion: "{}\n",
  notice: (notice) => ({ notice })
}
