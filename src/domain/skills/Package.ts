/** A skill or a profile distribution on its way in: where it comes from, and its files. */
import * as Either from "effect/Either"
import type { PackageFailed } from "./errors.js"
import { packageFailed } from "./errors.js"

export interface Entry {
  readonly path: string
  /** A link, a submodule or a device is `other`, and is never followed. */
  readonly kind: "file" | "other"
  readonly size: number
  readonly isExecutable: boolean
}

export interface PackageFile {
  readonly path: string
  readonly bytes: Uint8Array
  readonly isExecutable: boolean
}

const limits = { files: 5000, bytes: 50 * 1024 * 1024 }

/** The address to clone. There is none for what can only be a directory. */
export const gitUrl = (source: string): Either.Either<string | undefined, PackageFailed> => {
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/@]*:[^/]*@/i.test(source))
    return Either.left(
      packageFailed("invalid", "The URL holds a login, which would be stored. Use a git credential helper or SSH.")
    )
  if (/^github\.com\/[\w.-]+\/[\w.-]+\/?$/.test(source)) return Either.right(`https://${source}`)
  return Either.right(/^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/.test(source) ? source : undefined)
}

/** A repository can hold names that no checkout would make. */
export const isPlainPath = (path: string): boolean =>
  !/[\p{Cc}\p{Cf}\\]/u.test(path) && path.split("/").every((part) => !/^(|\.|\.\.|\.git)$/i.test(part))

/** Why these cannot be copied, if they cannot. */
export const copyRefusal = (entries: ReadonlyArray<Entry>): PackageFailed | undefined => {
  const odd = entries.find(({ kind, path }) => kind !== "file" || !isPlainPath(path))
  if (odd !== undefined)
    return packageFailed(
      "invalid",
      `${JSON.stringify(odd.path)} is a link, a submodule or otherwise no plain file, so nothing was installed.`
    )
  // On a disk that ignores case, the second would replace the one that was scanned or shown.
  if (new Set(entries.map(({ path }) => path.normalize("NFKC").toLowerCase())).size < entries.length)
    return packageFailed("invalid", "Two of its files differ only in case, so nothing was installed.")
  return entries.length > limits.files || entries.reduce((sum, { size }) => sum + size, 0) > limits.bytes
    ? packageFailed("invalid", `It has more than ${limits.files} files or 50 MiB, so nothing was installed.`)
    : undefined
}
