/** Reads the granted files, each judged by what its path leads to now. */
import * as fs from "node:fs"
import type { CredentialFiles } from "../../../domain/sandbox/credentialFiles.js"
import {
  credentialLimits,
  notPassed,
  ownStores,
  profileRefusal,
  refusalOf,
  storeRefusal
} from "../../../domain/sandbox/credentialPaths.js"
import { isInside } from "../../../domain/text/paths.js"
import { causeOf, codeOf } from "../../os/systemError.js"

export interface Credential {
  readonly path: string
  readonly content: Buffer
}

interface Barred {
  readonly path: string
  readonly identity: string
  readonly reason: string
}

const identityOf = ({ dev, ino }: fs.Stats): string => `${dev}:${ino}`

const barredAt = (name: string, reason: string): Array<Barred> =>
  fs.existsSync(name) ? [{ path: fs.realpathSync.native(name), identity: identityOf(fs.statSync(name)), reason }] : []

/** A store or a profile may be a link, or have a second name, that leads to an innocent-looking path. */
const barredIn = (directory: string): Array<Barred> => [
  ...ownStores.flatMap((store) => barredAt(`${directory}/${store}`, storeRefusal)),
  ...(fs.existsSync(`${directory}/profiles`) ? fs.readdirSync(`${directory}/profiles`) : []).flatMap((name) =>
    barredAt(`${directory}/profiles/${name}`, profileRefusal)
  )
]

/** The content, or why it stays home. */
const readOne = (files: CredentialFiles, path: string, barred: ReadonlyArray<Barred>): Buffer | string => {
  const profile = fs.realpathSync.native(files.directory)
  const real = fs.realpathSync.native(`${profile}/${path}`)
  if (!isInside(real, profile)) return "it leads out of the profile"
  const judged = fs.lstatSync(real)
  const refusal =
    refusalOf(real.slice(profile.length + 1)) ??
    barred.find((place) => isInside(real, place.path) || place.identity === identityOf(judged))?.reason
  if (refusal !== undefined) return refusal
  if (!judged.isFile()) return "it is not a regular file"
  if (judged.size > credentialLimits.bytes) return "it is larger than 1 MiB"
  const descriptor = fs.openSync(real, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK)
  try {
    const opened = fs.fstatSync(descriptor)
    // A directory on the way may have been swapped for a link since the path was resolved.
    if (!opened.isFile() || fs.realpathSync.native(real) !== real) return "it changed while it was read"
    const room = Buffer.alloc(Math.min(opened.size, credentialLimits.bytes))
    const content = room.subarray(0, fs.readSync(descriptor, room, 0, room.length, 0))
    // Without its NULs, a key in UTF-16 reads as itself.
    return files.holdsProviderKey(content.toString().replaceAll("\0", ""))
      ? "it holds a provider key, a bot token or another secret that stays on the host"
      : content
  } finally {
    fs.closeSync(descriptor)
  }
}

/** A missing file is in neither list. */
export const readCredentials = (
  files: CredentialFiles
): { readonly found: ReadonlyArray<Credential>; readonly warnings: ReadonlyArray<string> } => {
  const found: Array<Credential> = []
  const warnings: Array<string> = []
  let barred: Array<Barred> | undefined
  for (const path of files.paths) {
    try {
      barred ??= barredIn(files.directory)
      const content = readOne(files, path, barred)
      if (typeof content === "string") warnings.push(notPassed(path, content))
      else found.push({ path, content })
    } catch (error) {
      if (!["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? ""))
        warnings.push(notPassed(path, `it cannot be read (${causeOf(error)})`))
    }
  }
  return { found, warnings }
}
