/** Which of a profile's files may enter a sandbox, as far as a path's text can tell. */
import { profileSecrets } from "../host/secretFiles.js"

export const credentialLimits = { files: 64, bytes: 1_048_576 } as const

/** In the `~/.hermes` of a remote sandbox: the record of what was put there. */
export const remoteRecords = ".synced"

/** What hermes and Hermes Agent keep for themselves. `sandboxes` and `runtime` hold what sandboxes write and mount. */
export const ownStores: ReadonlyArray<string> = [
  ...profileSecrets,
  ..."config.yaml auth.lock state.db platforms whatsapp sessions logs backups state-snapshots sandboxes runtime".split(
    " "
  ),
  remoteRecords
]

/** Backups and journals, such as `.env.bak` and `state.db-wal`. */
const copyOfAStore = /^(\.env|auth\.json|config\.yaml|state\.db)[.~_-]/

export const storeRefusal = "it is one of hermes's own stores"
export const profileRefusal = "it belongs to another profile"

/** Why a path below a profile stays home. Case does not count, as on a Mac. */
export const refusalOf = (path: string): string | undefined => {
  const lower = path.toLowerCase()
  if (lower.startsWith("profiles/")) return profileRefusal
  const isStore = copyOfAStore.test(lower) || ownStores.some((store) => `${lower}/`.startsWith(`${store}/`))
  return isStore ? storeRefusal : undefined
}

export const plainPath = (entry: string): string =>
  entry
    .trim()
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/")

/** Why an entry of the list stays home. */
export const entryRefusal = (entry: string): string | undefined => {
  const path = plainPath(entry)
  if (/^\s*(\/|~\/)/.test(entry) || path.split("/").includes(".."))
    return "its path must be relative to the profile, with no `..`"
  return path === "" || /\p{Cc}/u.test(path) ? "it names no file" : refusalOf(path)
}

export const notPassed = (path: string, reason: string): string =>
  `The credential file ${JSON.stringify(path)} is not passed to the sandbox: ${reason}.`
