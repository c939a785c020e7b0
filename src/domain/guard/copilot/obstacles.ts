/** What keeps Copilot CLI from running a hook. */
import { resolvePath } from "../../text/paths.js"
import type { AgentView, Obstacle } from "../AgentView.js"
import { jsonFile, lastSetting, off, projectFolders } from "../AgentView.js"
import { copilotHome } from "./copilot.js"

const inProject = [
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".github/copilot/settings.json",
  ".github/copilot/settings.local.json"
]

export const copilotObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, isSystem, file } = view
  if (isSystem)
    return disk.isRootOnly(file) ? [] : [off(`Someone other than root can write ${file}. Fix its owner and mode.`)]
  const [root = machine.cwd] = projectFolders(view)
  const layers = [
    ...["config.json", "settings.json"].map((name) =>
      resolvePath(`${copilotHome(machine.environment)}/${name}`, machine)
    ),
    ...inProject.map((name) => `${root}/${name}`)
  ].map((path) => jsonFile(disk, path))
  const disabled =
    lastSetting([jsonFile(disk, file)], true, "disableAllHooks") ?? lastSetting(layers, true, "disableAllHooks")
  return disabled === undefined
    ? []
    : [off(`disableAllHooks in ${disabled.path} switches it off. Remove that setting.`)]
}
