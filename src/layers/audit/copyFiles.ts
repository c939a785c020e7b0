/** How far each copy has come, and whether a process is sending them. The log itself is the spool. */
import * as fs from "node:fs"
import type { Link } from "../../domain/audit/chain.js"
import { hashOf, isLink } from "../../domain/audit/chain.js"
import type { Copy, CopyState } from "../../domain/audit/copies.js"
import type { LogPlace } from "./logFiles.js"
import { besideLog, changing, putRecord, readHead, readRecord } from "./logFiles.js"

export interface Sent {
  /** The last entry that the collector took. */
  readonly link: Link | undefined
  readonly error: string | undefined
}

const fileOf = (place: LogPlace, { kind }: Copy): string => besideLog(place, `${kind}-sent`)

/** An address may be longer than a record. */
const markOf = ({ address }: Copy): string => hashOf(address).slice(0, 16)

/** A collector at a new address has had nothing. */
export const sentTo = (place: LogPlace, copy: Copy): Sent => {
  const { to, link, error } = (readRecord(fileOf(place, copy)) ?? {}) as Record<string, unknown>
  if (to !== markOf(copy)) return { link: undefined, error: undefined }
  return { link: isLink(link) ? link : undefined, error: typeof error === "string" ? error : undefined }
}

export const noteSent = (place: LogPlace, copy: Copy, { link, error }: Sent): void =>
  changing(place, fileOf(place, copy), 0, (file) =>
    putRecord(file, { to: markOf(copy), link, error: error?.replace(/[^ -~]|["\\]/g, " ").slice(0, 300) })
  )

export const stateOf = (place: LogPlace, copy: Copy): CopyState => {
  const [head, { link, error }] = [readHead(place), sentTo(place, copy)]
  const kept = head === undefined ? 0 : head.seq - head.first + 1
  const ahead = (head?.seq ?? 0) - (link?.seq ?? 0)
  const waiting = link?.hash === head?.hash ? 0 : ahead > 0 ? Math.min(ahead, kept) : kept
  return { kind: copy.kind, address: copy.address, waiting, error: error ?? null }
}

/** The sender touches this file while it runs. */
export const senderMark = (place: LogPlace): string => besideLog(place, "sender")

/** A sender that has been silent for this long was killed. */
export const silentMillis = 15_000

/** Says whether the caller, who holds the log's lock, is the one to start a sender. */
export const claimSending = (place: LogPlace): boolean => {
  const touched = fs.lstatSync(senderMark(place), { throwIfNoEntry: false })?.mtimeMs
  if (touched !== undefined && Math.abs(Date.now() - touched) < silentMillis) return false
  changing(place, senderMark(place), 0, (mark) => fs.futimesSync(mark, new Date(), new Date()))
  return true
}
