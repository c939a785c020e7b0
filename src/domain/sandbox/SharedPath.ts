import type { SettingKey } from "../config/settings.js"

/** A path of the host that a sandbox is given. */
export interface SharedPath {
  readonly path: string
  /** Where commands see it, if not at its own path. */
  readonly at?: string
  readonly isWritable: boolean
  /** A project has protected and secret files, and a workspace is ours and not the user's. */
  readonly kind: "project" | "workspace" | "other"
  /** The setting that gives it. */
  readonly key: SettingKey
}
