/** What keeps Codex from running a hook. */
import * as Either from "effect/Either"
import type { AgentDisk, AgentView, Obstacle, SettingsFile } from "../AgentView.js"
import { fieldAt, jsonFile, lastSetting, off, projectFolders } from "../AgentView.js"
import { parseToml } from "../editToml.js"
import { beside, systemHookFile, userHookFile } from "../settingsFiles.js"

const tomlFile = ({ text }: AgentDisk, path: string): SettingsFile => ({
  path,
  content: Either.getOrElse(parseToml(text(path) ?? ""), () => ({}))
})

/** Codex trusts one definition of a hook: the hash of this JSON, whose keys are sorted. */
const hashOf = ({ disk, file, hook }: AgentView): string => {
  const { content } = jsonFile(disk, file)
  const [statusMessage, timeout = 600] = ["statusMessage", "timeout"].map((key) => fieldAt(content, ...hook.path, key))
  const handler = { async: false, command: hook.command, statusMessage, timeout, type: "command" }
  const matcher = fieldAt(content, ...hook.path.slice(0, 3), "matcher")
  return `sha256:${disk.sha256(JSON.stringify({ event_name: "pre_tool_use", hooks: [handler], matcher }))}`
}

const trustObstacles = (view: AgentView, user: SettingsFile): Array<Obstacle> => {
  const [, , group, , place] = view.hook.path
  const [state] = [view.file, `${view.disk.realPath(beside(view.file, "").slice(0, -1))}/hooks.json`].flatMap(
    (file) => fieldAt(user.content, "hooks", "state", `${file}:pre_tool_use:${group}:${place}`) ?? []
  )
  if (fieldAt(state, "enabled") === false)
    return [off(`hooks.state in ${user.path} disables it. Enable it under /hooks in Codex.`)]
  const trusted = fieldAt(state, "trusted_hash")
  if (trusted === hashOf(view)) return []
  const cause = trusted === undefined ? "You have not trusted it yet" : "It has changed since you trusted it"
  return [{ effect: "waiting", message: `${cause}. Trust it under /hooks in Codex.` }]
}

export const codexObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, isSystem } = view
  const system = (name: string): SettingsFile => tomlFile(disk, beside(systemHookFile("codex", machine), name))
  const user = tomlFile(disk, beside(userHookFile("codex", machine), "config.toml"))
  const requirements = system("requirements.toml")
  const folders = projectFolders(view)
  const isTrusted = folders.some((folder) => fieldAt(user.content, "projects", folder, "trust_level") === "trusted")
  const project = isTrusted ? folders.map((folder) => tomlFile(disk, `${folder}/.codex/config.toml`)) : []
  const layers = [system("config.toml"), user, ...project, system("managed_config.toml"), requirements]
  // The feature's older name counts where the newer one is not set.
  const feature = layers.some(({ content }) => fieldAt(content, "features", "hooks") !== undefined)
    ? "hooks"
    : "codex_hooks"
  const disabled = lastSetting(layers, false, "features", feature)
  if (disabled !== undefined)
    return [off(`features.${feature} in ${disabled.path} switches every hook off. Remove that setting.`)]
  if (isSystem) return []
  if (requirements.content.allow_managed_hooks_only !== true) return trustObstacles(view, user)
  const fix = "Ask your administrator to run `hermes guard install codex --system`."
  return [off(`allow_managed_hooks_only in ${requirements.path} allows no hook of a user's. ${fix}`)]
}
