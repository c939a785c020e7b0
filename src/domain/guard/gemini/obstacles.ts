/** What keeps Gemini CLI from running a hook. */

import * as Either from "effect/Either"
import { isInside, resolvePath } from "../../text/paths.js"
import type { AgentView, Obstacle, SettingsFile } from "../AgentView.js"
import { fieldAt, jsonFile, lastSetting, off } from "../AgentView.js"
import { hooksIn } from "../hookSettings.js"
import { beside, systemHookFile, systemPath, userHookFile } from "../settingsFiles.js"
import { extension, hookName } from "./gemini.js"

const listAt = (value: unknown, ...keys: ReadonlyArray<string>): ReadonlyArray<unknown> =>
  [fieldAt(value, ...keys) ?? []].flat()

/** The longest rule that covers the folder decides. A folder that none covers is not trusted. */
const isTrusted = ({ machine, disk }: AgentView, settings: ReadonlyArray<SettingsFile>): boolean => {
  const { GEMINI_RESTRICTED_MODE, GEMINI_CLI_TRUST_WORKSPACE, GEMINI_CLI_TRUSTED_FOLDERS_PATH } = machine.environment
  if (GEMINI_RESTRICTED_MODE === "true" || GEMINI_CLI_TRUST_WORKSPACE === "false") return false
  if (GEMINI_CLI_TRUST_WORKSPACE === "true" || lastSetting(settings, false, "security", "folderTrust", "enabled"))
    return true
  const file = GEMINI_CLI_TRUSTED_FOLDERS_PATH || beside(userHookFile("gemini", machine), "trustedFolders.json")
  const [rule] = Object.entries(jsonFile(disk, file).content)
    .filter(([path, level]) =>
      isInside(
        disk.realPath(machine.cwd),
        disk.realPath(resolvePath(level === "TRUST_PARENT" ? `${path}/..` : path, machine))
      )
    )
    .sort(([left], [right]) => right.length - left.length)
  return rule?.[1] === "TRUST_FOLDER" || rule?.[1] === "TRUST_PARENT"
}

/** A rule is a folder with a slash at its end, then `*` for all below it. `!` disables, and the last that fits decides. */
const isDisabledIn = (cwd: string, overrides: ReadonlyArray<unknown>): boolean =>
  overrides
    .map(String)
    .findLast((rule) => {
      const folder = rule.replace(/^!|\*$/g, "").replace(/\/$/, "") || "/"
      return rule.endsWith("*") ? isInside(cwd, folder) : cwd === folder
    })
    ?.startsWith("!") === true

/** Why the extension does not bring this hook to an untrusted folder, with the fix. */
const extensionFault = (
  { machine, disk, hook }: AgentView,
  settings: ReadonlyArray<SettingsFile>
): string | undefined => {
  const { manifest, hooks } = extension(userHookFile("gemini", machine))
  const held = Either.getOrUndefined(hooksIn("gemini", disk.text(hooks)))?.some(
    ({ command }) => command === hook.command
  )
  if (!held || !disk.exists(manifest))
    return "Run `hermes guard install gemini`, which adds an extension that it loads there."
  const enablement = jsonFile(disk, resolvePath(beside(manifest, "../extension-enablement.json"), machine))
  if (isDisabledIn(machine.cwd, listAt(enablement.content, hookName, "overrides")))
    return `${enablement.path} disables our extension. Run \`gemini extensions enable ${hookName}\`.`
  const restricting = settings.findLast(({ content }) => listAt(content, "security", "allowedExtensions").length > 0)
  return restricting && `security.allowedExtensions in ${restricting.path} leaves our extension out. Trust the folder.`
}

export const geminiObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, isSystem, file, hook } = view
  const { GEMINI_CLI_SYSTEM_DEFAULTS_PATH, HERMES_SYSTEM_ROOT } = machine.environment
  // In an image that is being built, owners are not yet what they will be.
  const isLoaded = (path: string): boolean => Boolean(HERMES_SYSTEM_ROOT) || disk.isRootOnly(path)
  if (isSystem && !isLoaded(file))
    return [
      off(
        "Gemini CLI skips system settings unless only root can write them and the folders above. Fix their owner and mode."
      )
    ]
  const system = systemHookFile("gemini", machine)
  const defaults = GEMINI_CLI_SYSTEM_DEFAULTS_PATH
    ? systemPath(GEMINI_CLI_SYSTEM_DEFAULTS_PATH, machine)
    : beside(system, "system-defaults.json")
  const read = (...project: ReadonlyArray<string>): Array<SettingsFile> =>
    [...[defaults].filter(isLoaded), userHookFile("gemini", machine), ...project, ...[system].filter(isLoaded)].map(
      (path) => jsonFile(disk, path)
    )
  const trusted = isTrusted(view, read())
  const settings = trusted ? read(`${machine.cwd}/.gemini/settings.json`) : read()

  const disabled = lastSetting(settings, false, "hooksConfig", "enabled")
  if (disabled !== undefined)
    return [off(`hooksConfig.enabled in ${disabled.path} switches every hook off. Remove that setting.`)]
  const name = fieldAt(jsonFile(disk, file).content, ...hook.path, "name") || hook.command
  // These lists add up, so no layer can switch the hook back on.
  const naming = settings.filter(({ content }) => listAt(content, "hooksConfig", "disabled").includes(name))
  if (naming.length > 0)
    return naming.map(({ path }) => off(`hooksConfig.disabled in ${path} switches it off. Take it off that list.`))

  const fix = isSystem
    ? "Each user can run `hermes guard install gemini`, which adds an extension that it loads there."
    : extensionFault(view, settings)
  if (fix === undefined) return []
  const message = `Gemini CLI loads no hook from its settings in an untrusted folder${trusted ? "" : `, such as ${machine.cwd}`}. ${fix}`
  if (!trusted) return [{ effect: isSystem ? "waiting" : "off", message }]
  return lastSetting(settings, false, "security", "folderTrust", "enabled") ? [] : [{ effect: "partial", message }]
}
