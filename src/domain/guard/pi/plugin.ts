import { globMatcher } from "../../text/glob.js"
import { asGlob } from "../../text/marks.js"
import { baseName, resolvePath } from "../../text/paths.js"
import type { AgentView, Obstacle } from "../AgentView.js"
import { jsonFile, off } from "../AgentView.js"
import type { HookFormat } from "../HookFormat.js"
import { listOf } from "../HookFormat.js"
import { editedPlugin, pluginHooks } from "../plugin/pluginHooks.js"
import { pi, piHome } from "./pi.js"

/** Pi blocks the call if a handler throws. */
export const piPlugin: HookFormat = pluginHooks(
  pi,
  `
export default function (pi) {
  pi.on("tool_call", async ({ toolName, input }, { cwd, hasUI, ui, sessionManager }) => {
    if (!hook.tools.includes(toolName)) return
    const call = { session_id: sessionManager.getSessionId(), cwd, can_ask: hasUI, tool_name: toolName, tool_input: input }
    const { decision, reason, notice } = await judge(call)
    if (notice && hasUI) ui.notify(notice, "info")
    if (decision === undefined) return
    if (decision !== "ask") return { block: true, reason }
    if ((await ui.confirm("Allow this?", \`\${shown(input.command ?? input.path)}\\n\\n\${reason}\`)) !== true)
      return { block: true, reason: \`The user declined. \${reason}\` }
  })
}
`
)

/** In `extensions`, `-path` excludes a file, and `!glob` does unless `+path` includes it. */
export const piObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, file } = view
  const cwd = resolvePath(piHome(machine.environment), machine)
  const { path, content } = jsonFile(disk, `${cwd}/settings.json`)
  const after = (sign: string): Array<string> =>
    listOf(content.extensions).flatMap((entry) => (`${entry}`.startsWith(sign) ? [`${entry}`.slice(1)] : []))
  const names = (sign: string): boolean => after(sign).some((each) => resolvePath(each, { ...machine, cwd }) === file)
  const fits = (glob: string): boolean =>
    [file, file.slice(cwd.length + 1), baseName(file)].some((name) => globMatcher(asGlob(glob))(name))
  return names("-") || (after("!").some(fits) && !names("+"))
    ? [off(`extensions in ${path} excludes it. Remove that entry.`)]
    : editedPlugin(piPlugin, view)
}
