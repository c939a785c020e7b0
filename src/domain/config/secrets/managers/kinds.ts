import type { Settings } from "../../settings.js"
import type { ManagerSource } from "../variables.js"
import { bitwarden } from "./bitwarden.js"
import { command } from "./command.js"
import { onePassword } from "./onePassword.js"
import type { SecretManager } from "./SecretManager.js"

export const secretManagers: Readonly<Record<ManagerSource, SecretManager>> = {
  "secrets.bitwarden": bitwarden,
  "secrets.onepassword": onePassword,
  "secrets.command": command
}

export const managerSources = Object.keys(secretManagers) as ReadonlyArray<ManagerSource>

/** Mapped ones first, and then in the order of `secrets.sources`, with those that it leaves out last. */
export const enabledManagers = (settings: Settings): Array<ManagerSource> => {
  const listed = settings["secrets.sources"].map((name) => `secrets.${name}`)
  const rank = (source: ManagerSource): number =>
    secretManagers[source].isMapped ? -1 : listed.includes(source) ? listed.indexOf(source) : listed.length
  return managerSources
    .filter((source) => settings[`${source}.enabled`])
    .sort((left, right) => rank(left) - rank(right))
}
