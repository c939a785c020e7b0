/** What keeps Claude Code from running a hook. */

import type { AgentView, Obstacle, SettingsFile } from "../AgentView.js"
import { jsonFile, lastSetting, off, projectFolders } from "../AgentView.js"
import { beside, systemHookFile, systemPath, userHookFile } from "../settingsFiles.js"

const controlKeys: ReadonlyArray<string> = ["managedSourcesBehavior", "wslInheritsWindowsSettings"]

const holdsPolicy = ({ content }: SettingsFile): boolean =>
  Object.entries(content).some(([key, value]) => value !== null && !controlKeys.includes(key))

/** The file and its drop-ins are one source. The last wins. */
const managedFiles = ({ machine, disk }: AgentView): Array<SettingsFile> => {
  const main = systemHookFile("claude", machine)
  const folder = beside(main, "managed-settings.d")
  const names = disk.list(folder).filter((name) => name.endsWith(".json") && !name.startsWith("."))
  return [main, ...names.sort().map((name) => `${folder}/${name}`)].map((path) => jsonFile(disk, path))
}

/** A device profile of macOS. It is a binary file, so only its presence is known. */
const deviceProfile = ({ machine, disk }: AgentView): string | undefined =>
  (machine.isMac ? [`/${machine.environment.USER}`, ""] : [])
    .map((user) => systemPath(`/Library/Managed Preferences${user}/com.anthropic.claudecode.plist`, machine))
    .find(disk.exists)

const locksHooks = ({ content: { strictPluginOnlyCustomization: lock } }: SettingsFile): boolean =>
  lock === true || (Array.isArray(lock) && lock.includes("hooks"))

export const claudeObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, isSystem } = view
  const user = userHookFile("claude", machine)
  // Claude Code keeps a copy here of what the organisation's console delivers.
  const remote = jsonFile(disk, beside(user, "remote-settings.json"))
  const merges = remote.content.managedSourcesBehavior === "merge"
  const isOutranked = holdsPolicy(remote) && !merges
  const files = isOutranked ? [] : managedFiles(view)
  const profile = isOutranked || merges ? undefined : deviceProfile(view)
  const lockedBy = (key: string): SettingsFile | undefined =>
    lastSetting([remote], true, key) ?? lastSetting(files, true, key)

  const disabled = lockedBy("disableAllHooks")
  if (disabled !== undefined)
    return [off(`disableAllHooks in ${disabled.path} switches every hook off. Ask your administrator.`)]
  if (isSystem) {
    const fix = 'Put the hook there, or set managedSourcesBehavior to "merge" there.'
    if (isOutranked)
      return [
        off(`Claude Code uses only its highest managed source, the server-managed settings in ${remote.path}. ${fix}`)
      ]
    const helper = files.find(({ content }) => content.policyHelper !== undefined)
    const other = profile ?? (helper && `the policyHelper in ${helper.path}`)
    return other === undefined
      ? []
      : [
          {
            effect: "partial",
            message: `Claude Code uses only its highest managed source, which may be ${other}. Check with /status.`
          }
        ]
  }
  const system = "Ask your administrator to run `hermes guard install claude --system`."
  const managedOnly = lockedBy("allowManagedHooksOnly")
  if (managedOnly !== undefined)
    return [off(`allowManagedHooksOnly in ${managedOnly.path} allows no hook of a user's. ${system}`)]
  const pluginsOnly = [remote, ...files].find(locksHooks)
  if (pluginsOnly !== undefined)
    return [off(`strictPluginOnlyCustomization in ${pluginsOnly.path} allows no hook of a user's. ${system}`)]
  const local = [projectFolders(view)[0], machine.cwd].map((folder) => `${folder}/.claude/settings.local.json`)
  const layers = [user, `${machine.cwd}/.claude/settings.json`, ...local].map((path) => jsonFile(disk, path))
  const own = lastSetting([...layers, ...files, remote], true, "disableAllHooks")
  return own === undefined ? [] : [off(`disableAllHooks in ${own.path} switches it off. Remove that setting.`)]
}
