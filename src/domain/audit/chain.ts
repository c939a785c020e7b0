/** Each line ends with its number, the hash of the line before, and its own hash, which covers all that precedes it. */
import { sha256 } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"

export interface Link {
  readonly seq: number
  readonly hash: string
}

/** Kept beside the log, so that lines removed from either end show too. */
export interface Head extends Link {
  /** The number of the oldest entry that has not expired. */
  readonly first: number
}

export const emptyHead: Head = { first: 1, seq: 0, hash: "0".repeat(64) }

export const hashOf = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)))

/** `json` is an object. */
export const chained = (json: string, last: Link, digest: typeof hashOf = hashOf): Link & { readonly line: string } => {
  const seq = last.seq + 1
  const covered = `${json.slice(0, -1)},"seq":${seq},"prev":"${last.hash}"`
  const hash = digest(covered)
  return { seq, hash, line: `${covered},"hash":"${hash}"}` }
}

/** No field can hold this, as its quotes would be escaped. */
const ending: RegExp = /,"seq":(\d{1,15}),"prev":"([\da-f]{64})"(,"hash":"([\da-f]{64})"\})$/

/** Room for an ending and a line break. */
export const endingBytes = 200

/** What a line says of itself. `isIntact` computes whether that is true. */
export const linkOf = (line: string): (Link & { readonly prev: string; isIntact(): boolean }) | undefined => {
  const [, seq, prev = "", uncovered = "", hash = ""] = ending.exec(line.slice(-endingBytes)) ?? []
  const isIntact = (): boolean => hashOf(line.slice(0, -uncovered.length)) === hash
  return seq === undefined ? undefined : { seq: Number(seq), prev, hash, isIntact }
}

export const withoutLink = (line: string): string =>
  line.slice(0, -endingBytes) + line.slice(-endingBytes).replace(ending, "}")

export const endsAt = (text: string, { hash }: Link): boolean => text.endsWith(`,"hash":"${hash}"}\n`)

export const lastLinkIn = (text: string): Link | undefined => {
  for (const line of text.split("\n").reverse()) {
    const link = linkOf(line.trimEnd())
    if (link !== undefined) return { seq: link.seq, hash: link.hash }
  }
  return undefined
}

export const isLink = (value: unknown): value is Link => {
  const { seq, hash } = (value ?? {}) as Partial<Link>
  return Number.isSafeInteger(seq) && typeof hash === "string" && /^[\da-f]{64}$/.test(hash)
}

export const isHead = (value: unknown): value is Head => isLink(value) && Number.isSafeInteger((value as Head).first)
