/** What keeps Qwen Code from running a hook. */
import type { AgentView, Obstacle } from "../AgentView.js"
import { jsonFile, lastSetting, off, offByVariable } from "../AgentView.js"
import { beside, systemHookFile, userHookFile } from "../settingsFiles.js"

export const qwenObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk } = view
  const system = systemHookFile("qwen", machine)
  const layers = [
    beside(system, "system-defaults.json"),
    userHookFile("qwen", machine),
    `${machine.cwd}/.qwen/settings.json`,
    system
  ].map((path) => jsonFile(disk, path))
  const disabled = lastSetting(layers, true, "disableAllHooks")
  return [
    ...(disabled ? [off(`disableAllHooks in ${disabled.path} switches every hook off. Remove that setting.`)] : []),
    ...offByVariable(view, "QWEN_CODE_SAFE_MODE"),
    ...offByVariable(view, "QWEN_CODE_SIMPLE")
  ]
}
