import type { AgentView, Obstacle } from "../AgentView.js"
import { offByVariable } from "../AgentView.js"
import type { HookFormat } from "../HookFormat.js"
import { editedPlugin, pluginHooks } from "../plugin/pluginHooks.js"
import { opencode } from "./opencode.js"

/** OpenCode calls each export, and gives the model the error that a hook throws. */
export const opencodePlugin: HookFormat = pluginHooks(
  opencode,
  `
export const HermesGuard = async ({ client, directory }) => ({
  "tool.execute.before": async ({ tool, sessionID }, { args }) => {
    if (!hook.tools.includes(tool)) return
    const { decision, reason, notice } = await judge({ session_id: sessionID, cwd: directory, tool_name: tool, tool_input: args })
    if (decision !== undefined) throw new Error(reason)
    if (notice) client.tui.showToast({ body: { message: notice, variant: "info" } }).catch(() => {})
  }
})
`
)

export const opencodeObstacles = (view: AgentView): Array<Obstacle> => [
  ...offByVariable(view, "OPENCODE_PURE"),
  ...editedPlugin(opencodePlugin, view)
]
