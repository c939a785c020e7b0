/** What keeps Droid from running a hook. */
import { resolvePath } from "../../text/paths.js"
import type { AgentView, Obstacle } from "../AgentView.js"
import { fieldAt, jsonFile, off, projectFolders } from "../AgentView.js"
import { systemHookFile } from "../settingsFiles.js"
import { droidHome } from "./droid.js"

export const droidObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, isSystem } = view
  const system = jsonFile(disk, systemHookFile("droid", machine))
  const isManagedOnly = system.content.allowManagedHooksOnly === true
  const fix = "Ask your administrator to run `hermes guard install droid --system`."
  if (isManagedOnly && !isSystem)
    return [off(`allowManagedHooksOnly in ${system.path} allows no hook of a user's. ${fix}`)]
  const folders = [
    ...projectFolders(view)
      .toReversed()
      .map((folder) => `${folder}/.factory`),
    resolvePath(droidHome(machine.environment), machine)
  ]
  const layers = (isManagedOnly ? [] : folders).flatMap((folder) =>
    ["hooks.json", "settings.local.json", "settings.json"].map((name) => jsonFile(disk, `${folder}/${name}`))
  )
  const [first] = [system, ...layers].flatMap(({ path, content }) => {
    const value = content.hooksDisabled ?? fieldAt(content, "hooks", "hooksDisabled")
    return value === undefined ? [] : [{ path, value }]
  })
  return first?.value === true
    ? [off(`hooksDisabled in ${first.path} switches every hook off. Remove that setting.`)]
    : []
}
