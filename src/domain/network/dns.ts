/** As much of DNS (RFC 1035) as it takes to answer one question with one address. */
import { isAddress, normalHost } from "../config/networkEntry.js"

export interface Question {
  /** Absent for a name that no host can have. */
  readonly host: string | undefined
  /** Whether it asks for an IPv4 address. */
  readonly wantsAddress: boolean
  /** The header and the question, which an answer repeats. */
  readonly bytes: Uint8Array
}

const headerBytes = 12

/** Absent for anything but a standard query with one question. */
export const readQuestion = (datagram: Uint8Array): Question | undefined => {
  const [, , flags = 0xff, , high, count] = datagram
  if ((flags & 0xf8) !== 0 || high !== 0 || count !== 1) return undefined
  const labels: Array<string> = []
  let at = headerBytes
  for (let length = datagram[at]; length !== 0; length = datagram[at]) {
    if (length === undefined || length > 63 || at > headerBytes + 255) return undefined
    labels.push(String.fromCharCode(...datagram.subarray(at + 1, at + 1 + length)))
    at += 1 + length
  }
  if (datagram.length < at + 5) return undefined
  const host = labels.every((label) => /^[\w-]+$/.test(label)) ? normalHost(labels.join(".")) : undefined
  return {
    host: host === undefined || isAddress(host) ? undefined : host,
    wantsAddress: datagram[at + 1] === 0 && datagram[at + 2] === 1,
    bytes: Uint8Array.from(datagram.subarray(0, at + 5))
  }
}

const codes = { "no such record": 0, failure: 2, "no such name": 3 } as const

/** An address may not be cached, since the policy can change. */
export const answerTo = (
  { bytes }: Question,
  answer: keyof typeof codes | { readonly address: string }
): Uint8Array => {
  const [id0 = 0, id1 = 0, flags = 0] = bytes
  const isFound = typeof answer !== "string"
  const header = [
    id0,
    id1,
    0x84 | (flags & 1),
    0x80 | (isFound ? 0 : codes[answer]),
    0,
    1,
    0,
    Number(isFound),
    0,
    0,
    0,
    0
  ]
  const record = isFound
    ? [0xc0, headerBytes, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...answer.address.split(".").map(Number)]
    : []
  return Uint8Array.from([...header, ...bytes.subarray(headerBytes), ...record])
}
