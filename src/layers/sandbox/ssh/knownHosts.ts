/** OpenSSH's `known_hosts`, plain or hashed. */
import { createHash, createHmac } from "node:crypto"
import { appendFileSync, mkdirSync, readFileSync } from "node:fs"
import { dirname } from "node:path"
import { matchesList, matchesWildcard } from "../../../domain/sandbox/ssh/patterns.js"
import { codeOf } from "../../os/systemError.js"

export interface KnownKey {
  /** `@revoked`, `@cert-authority` or nothing. */
  readonly marker: string
  readonly type: string
  readonly key: string
  readonly file: string
  readonly line: number
}

const matchesPattern = (pattern: string, label: string): boolean => {
  const [, version, salt = "", hash] = pattern.split("|")
  if (version === "1") return createHmac("sha1", Buffer.from(salt, "base64")).update(label).digest("base64") === hash
  return matchesWildcard(pattern.toLowerCase(), label.toLowerCase())
}

const matches = (patterns: string, label: string): boolean =>
  matchesList(patterns.split(","), (pattern) => matchesPattern(pattern, label))

const readOrEmpty = (file: string): string => {
  try {
    return readFileSync(file, "utf8")
  } catch (error) {
    // A file that exists and cannot be read may hold this host's key, so only a missing one counts as empty.
    if (codeOf(error) === "ENOENT") return ""
    throw error
  }
}

export const keysFor = (file: string, label: string): Array<KnownKey> =>
  readOrEmpty(file)
    .split("\n")
    .flatMap((text, index) => {
      const fields = text.trim().split(/\s+/)
      const [marker = "", patterns = "", type, key] = fields[0]?.startsWith("@") ? fields : ["", ...fields]
      const applies = type !== undefined && key !== undefined && !patterns.startsWith("#") && matches(patterns, label)
      return applies ? [{ marker, type, key, file, line: index + 1 }] : []
    })

export const fingerprintOf = (key: Buffer): string =>
  `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`

export type HostVerdict =
  | { readonly kind: "known" }
  | { readonly kind: "new" }
  | { readonly kind: "changed" | "revoked"; readonly entry: KnownKey }

export const judgeHostKey = (known: ReadonlyArray<KnownKey>, key: Buffer): HostVerdict => {
  const offered = key.toString("base64")
  const revoked = known.find((entry) => entry.marker === "@revoked" && entry.key === offered)
  if (revoked !== undefined) return { kind: "revoked", entry: revoked }
  const plain = known.filter((entry) => entry.marker === "")
  if (plain.some((entry) => entry.key === offered)) return { kind: "known" }
  return plain[0] === undefined ? { kind: "new" } : { kind: "changed", entry: plain[0] }
}

export const recordHostKey = (file: string, label: string, key: Buffer): void => {
  const type = key.toString("latin1", 4, 4 + key.readUInt32BE(0))
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  const separator = /(^|\n)$/.test(readOrEmpty(file)) ? "" : "\n"
  appendFileSync(file, `${separator}${label} ${type} ${key.toString("base64")}\n`, { mode: 0o600 })
}
