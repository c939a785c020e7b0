import type { Value } from "../config/files/ConfigNode.js"
import type { SettingKey } from "../config/settings.js"

/** A key that stays the user's under a pinned backend. */
export interface OpenKey {
  /** A setting, or a variable. */
  readonly key: string
  /** What a user can do with it, in words that follow its name. */
  readonly effect: string
  /** The value that takes that away for everybody. Absent where only the administrator can know one. */
  readonly pin?: Value | undefined
}

export const openKey = (key: SettingKey, pin: Value | undefined, effect: string): OpenKey => ({ key, pin, effect })

export const openNetwork = (key: SettingKey): OpenKey => openKey(key, false, "reaches the host's network")

export const openImage = (key: SettingKey): OpenKey => openKey(key, undefined, "chooses the image")

export const openSecrets: OpenKey = openKey("terminal.project_secret_files", [], "shows the project's secret files")
