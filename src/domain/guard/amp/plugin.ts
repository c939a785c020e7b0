import type { AgentView, Obstacle } from "../AgentView.js"
import type { HookFormat } from "../HookFormat.js"
import { editedPlugin, pluginHooks } from "../plugin/pluginHooks.js"
import { amp } from "./amp.js"

/** Amp's server names the tools, so Amp's own helpers say which of them run a command or change files. */
export const ampPlugin: HookFormat = pluginHooks(
  amp,
  `
const toolOf = ({ helpers }, event) => {
  const shell = helpers.shellCommandFromToolCall(event)
  if (shell) return { tool_name: "shell_command", tool_input: { command: shell.command, workdir: shell.dir } }
  if (hook.tools.includes(event.tool)) return { tool_name: event.tool, tool_input: event.input }
  const path = (helpers.filesModifiedByToolCall(event) ?? []).map((uri) => helpers.filePathFromURI(uri))
  return path.length === 0 ? undefined : { tool_name: "edit_file", tool_input: { path } }
}

const refusalOf = async (amp, event, { ui }) => {
  const tool = toolOf(amp, event)
  if (tool === undefined) return undefined
  const root = amp.system.workspaceRoot
  const cwd = root ? amp.helpers.filePathFromURI(root) : process.cwd()
  const { decision, reason, notice } = await judge({ session_id: event.thread?.id, cwd, can_ask: true, ...tool })
  if (notice) ui.notify(notice).catch(() => {})
  if (decision !== "ask") return decision && reason
  const code = shown(tool.tool_input.command ?? tool.tool_input.path ?? event.tool).replace(/^/gm, "    ")
  const isApproved = await ui.confirm({ title: "Allow this?", message: \`\${code}\\n\\n\${reason}\` }).catch(() => false)
  return isApproved === true ? undefined : \`The user did not approve it. \${reason}\`
}

export default function (amp) {
  amp.on("tool.call", async (event, context) => {
    const message = await refusalOf(amp, event, context).catch(() => noVerdict().reason)
    return message === undefined ? { action: "allow" } : { action: "reject-and-continue", message }
  })
}
`
)

export const ampObstacles = (view: AgentView): Array<Obstacle> => editedPlugin(ampPlugin, view)
