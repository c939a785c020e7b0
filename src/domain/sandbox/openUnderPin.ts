/** What a pinned backend leaves to the user, and the pins that would close it. */

import { Document } from "yaml"
import type { Resolution } from "../config/resolve.js"
import { isFixed, isPinned } from "../config/resolve.js"
import { isVariableKey } from "../config/settings.js"
import { backendKind, runsOnHost } from "./kinds.js"
import type { OpenKey } from "./OpenKey.js"
import { openKey } from "./OpenKey.js"

const grants: ReadonlyArray<OpenKey> = [
  openKey("terminal.env_passthrough", [], "passes the host's variables"),
  openKey("terminal.credential_files", [], "passes the profile's files")
]

/** There are none unless a sandbox is pinned. */
export const openKeys = (resolution: Resolution): Array<OpenKey> => {
  const backend = resolution.settings["terminal.backend"]
  if (!isPinned(resolution, "terminal.backend") || runsOnHost(backend)) return []
  const handedBack = resolution.managed.closed.closures
    .filter(({ by }) => by === "terminal.backend")
    .map(({ key }): OpenKey => ({ key, effect: "is handed back by user_may_set" }))
  return [...handedBack, ...backendKind(backend).openKeys, ...grants].filter(({ key }) => !isFixed(resolution, key))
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
