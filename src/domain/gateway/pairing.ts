/** Pairing by code, on Hermes Agent's files. Times are seconds since the epoch. Fields that we do not know are kept. */
import * as Predicate from "effect/Predicate"
import { plainId, sameId } from "./identity.js"

type Json = Readonly<Record<string, unknown>>

/** One platform's two files, and the two that all platforms share. */
export interface PairingFiles {
  readonly approved: Json
  readonly pending: Json
  readonly limits: Json
  readonly declined: Json
}

export interface PairingTools {
  readonly platform: string
  readonly now: number
  /** From a secure source. */
  readonly randomHex: (length: number) => string
  /** SHA-256, in hexadecimal, of the salt's bytes and then the code. */
  readonly digest: (salt: string, code: string) => string
}

/** Gives its result, and the files that change. */
export type PairingStep<A> = (files: PairingFiles, tools: PairingTools) => readonly [A, Partial<PairingFiles>]

const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
const codeSeconds = 3600
const requestSeconds = 600
const mostPending = 3
const mostFailures = 5
const lockoutSeconds = 3600
const declineSeconds: number = 24 * 3600

const numberIn = (json: unknown, key: string): number =>
  Predicate.hasProperty(json, key) && typeof json[key] === "number" ? json[key] : 0

const textIn = (json: unknown, key: string): string =>
  Predicate.hasProperty(json, key) && ["string", "number"].includes(typeof json[key]) ? String(json[key]) : ""

const keep = (json: Json, test: (key: string, value: unknown) => boolean): Json =>
  Object.fromEntries(Object.entries(json).filter(([key, value]) => test(key, value)))

const unexpired = (pending: Json, now: number): Json =>
  keep(pending, (_, entry) => now - numberIn(entry, "created_at") <= codeSeconds)

/** Stamps the key, and forgets the stamps that no longer matter. Keys that start with `_` are no stamps. */
const stamped = (stamps: Json, key: string, now: number, seconds: number): Json => ({
  ...keep(stamps, (each, at) => each.startsWith("_") || typeof at !== "number" || now - at < seconds),
  [key]: now
})

export interface Paired {
  readonly user: string
  readonly userName: string
  readonly since: number
}

export const approvedIn = (approved: Json): Array<Paired> =>
  Object.entries(approved).map(([user, entry]) => ({
    user,
    userName: textIn(entry, "user_name"),
    since: numberIn(entry, "approved_at")
  }))

/** A key is shown only if it is a request's id. Older files have the code itself there. */
export const listPending: PairingStep<Array<Paired & { readonly id: string }>> = ({ pending }, { now }) => [
  Object.entries(unexpired(pending, now)).map(([id, entry]) => ({
    id: textIn(entry, "hash") === "" ? "" : id,
    user: textIn(entry, "user_id"),
    userName: textIn(entry, "user_name"),
    since: numberIn(entry, "created_at")
  })),
  {}
]

/** `too soon` deserves no answer. A new code replaces the user's earlier one, so one user cannot hold every place. */
export const requestCode =
  (user: string, userName: string): PairingStep<{ readonly code: string } | "too soon" | "full" | "locked"> =>
  (files, { platform, now, randomHex, digest }) => {
    const key = `${platform}:${plainId(platform, user)}`
    if (now - numberIn(files.limits, key) < requestSeconds) return ["too soon", {}]
    const limits = stamped(files.limits, key, now, requestSeconds)
    if (now < numberIn(limits, `_lockout:${platform}`)) return ["locked", { limits }]
    const others = keep(unexpired(files.pending, now), (_, entry) => !sameId(platform, textIn(entry, "user_id"), user))
    if (Object.keys(others).length >= mostPending) return ["full", { limits }]
    // 256 is a multiple of the alphabet's size, so each letter is as likely as any other.
    const code = randomHex(16).replace(/../g, (byte) => alphabet.charAt(Number.parseInt(byte, 16) % alphabet.length))
    const salt = randomHex(32)
    const entry = { hash: digest(salt, code), salt, user_id: plainId(platform, user), user_name: userName }
    return [{ code }, { limits, pending: { ...others, [randomHex(16)]: { ...entry, created_at: now } } }]
  }

/** Takes a code, or a request's id. `lockedFor` is in seconds, and 0 means that the code was only wrong. */
export const approveCode =
  (given: string): PairingStep<Paired | { readonly lockedFor: number }> =>
  (files, { platform, now, digest }) => {
    const [lockout, failures] = [`_lockout:${platform}`, `_failures:${platform}`]
    if (now < numberIn(files.limits, lockout)) return [{ lockedFor: numberIn(files.limits, lockout) - now }, {}]
    const code = given.trim().toUpperCase()
    const pending = unexpired(files.pending, now)
    const [id, entry] =
      Object.entries(pending).find(
        ([key, each]) => key.toUpperCase() === code || digest(textIn(each, "salt"), code) === textIn(each, "hash")
      ) ?? []
    const user = plainId(platform, textIn(entry, "user_id"))
    if (user === "") {
      const count = numberIn(files.limits, failures) + 1
      return count < mostFailures
        ? [{ lockedFor: 0 }, { limits: { ...files.limits, [failures]: count } }]
        : [
            { lockedFor: lockoutSeconds },
            { limits: { ...files.limits, [failures]: 0, [lockout]: now + lockoutSeconds } }
          ]
    }
    const userName = textIn(entry, "user_name")
    return [
      { user, userName, since: now },
      {
        approved: { ...files.approved, [user]: { user_name: userName, approved_at: now } },
        pending: keep(pending, (key) => key !== id),
        limits: { ...files.limits, [failures]: 0 }
      }
    ]
  }

/** Whether the user was paired. A code of theirs goes too. */
export const revokeUser =
  (user: string): PairingStep<boolean> =>
  (files, { platform }) => {
    const approved = keep(files.approved, (key) => !sameId(platform, key, user))
    const pending = keep(files.pending, (_, entry) => !sameId(platform, textIn(entry, "user_id"), user))
    return [Object.keys(approved).length < Object.keys(files.approved).length, { approved, pending }]
  }

export const clearPending: PairingStep<number> = ({ pending }, { now }) => [
  Object.keys(unexpired(pending, now)).length,
  { pending: {} }
]

/** Whether the user is to be told. The stamp comes first, so a failed send is not repeated either. */
export const declineOnce =
  (user: string): PairingStep<boolean> =>
  ({ declined }, { platform, now }) => {
    const key = `${platform}:${plainId(platform, user)}`
    return now - numberIn(declined, key) < declineSeconds
      ? [false, {}]
      : [true, { declined: stamped(declined, key, now, declineSeconds) }]
  }
