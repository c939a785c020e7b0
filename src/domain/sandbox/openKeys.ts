/** What a pinned backend leaves to the user, and the pins that would close it. */

import { Document } from "yaml"
import type { Value } from "../config/files/ConfigNode.js"
import type { Resolution } from "../config/resolve.js"
import { isFixed, isPinned } from "../config/resolve.js"
import type { SettingKey } from "../config/settings.js"
import { isVariableKey } from "../config/settings.js"

export interface OpenKey {
  /** A setting, or a variable. */
  readonly key: string
  /** What a user can do with it, in words that follow its name. */
  readonly effect: string
  /** The value that takes that away for everybody. Absent where only the administrator can know one. */
  readonly pin?: Value | undefined
}

const setting = (key: SettingKey, pin: Value | undefined, effect: string): OpenKey => ({ key, pin, effect })

const grants: ReadonlyArray<OpenKey> = [
  setting("terminal.env_passthrough", [], "passes the host's variables"),
  setting("terminal.credential_files", [], "passes the profile's files")
]

const network = (key: SettingKey): OpenKey => setting(key, false, "reaches the host's network")

const image = (key: SettingKey): OpenKey => setting(key, undefined, "chooses the image")

const secretFiles: OpenKey = setting("terminal.project_secret_files", [], "shows the project's secret files")

const project: OpenKey = setting("terminal.cwd", undefined, "chooses the project that commands can write")

const byBackend: Readonly<Record<string, ReadonlyArray<OpenKey>>> = {
  bubblewrap: [project, network("terminal.bubblewrap_network"), secretFiles],
  docker: [
    setting("terminal.docker_mount_cwd_to_workspace", false, "mounts the project"),
    network("terminal.docker_network"),
    secretFiles,
    setting("terminal.docker_forward_env", [], "passes the host's variables"),
    setting("terminal.docker_env", undefined, "sets variables, also from the profile's secrets"),
    setting("terminal.docker_shared_container_key", "", "joins another profile's container"),
    setting("terminal.docker_run_as_host_user", false, "runs as the host's user"),
    image("terminal.docker_image")
  ],
  singularity: [image("terminal.singularity_image"), network("terminal.singularity_network")],
  ssh: [
    setting("terminal.ssh_host", undefined, "chooses the server, which cannot be this machine"),
    setting("terminal.ssh_port", undefined, "chooses the server on that host"),
    setting("terminal.ssh_user", undefined, "chooses the account")
  ],
  modal: [image("terminal.modal_image"), { key: "MODAL_ENVIRONMENT", pin: "", effect: "chooses the environment" }],
  daytona: [image("terminal.daytona_image"), { key: "DAYTONA_TARGET", pin: "", effect: "chooses the region" }],
  vercel_sandbox: [image("terminal.vercel_image")]
}

/** There are none unless a sandbox is pinned. */
export const openKeys = (resolution: Resolution): Array<OpenKey> => {
  const backend = resolution.settings["terminal.backend"]
  if (!isPinned(resolution, "terminal.backend") || backend === "local") return []
  const handedBack = resolution.managed.closed.closures
    .filter(({ by }) => by === "terminal.backend")
    .map(({ key }): OpenKey => ({ key, effect: "is handed back by user_may_set" }))
  const own = Object.hasOwn(byBackend, backend) ? (byBackend[backend] ?? []) : []
  return [...handedBack, ...own, ...grants].filter(({ key }) => !isFixed(resolution, key))
}

/** The text for each managed file, which is empty where it needs none. Nothing in it is of the user who asks. */
export const closingPins = (found: ReadonlyArray<OpenKey>): { readonly yaml: string; readonly env: string } => {
  const pins = found.filter(({ pin }) => pin !== undefined)
  const settings = pins.filter(({ key }) => !isVariableKey(key))
  const document = new Document({})
  for (const { key, pin } of settings) document.setIn(key.split("."), pin)
  return {
    yaml: settings.length === 0 ? "" : document.toString({ lineWidth: 0 }),
    env: pins.flatMap(({ key, pin }) => (isVariableKey(key) ? `${key}=${pin}\n` : [])).join("")
  }
}
