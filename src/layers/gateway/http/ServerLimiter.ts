/** One server's limits. Those on strangers are apart, so that a flood spends nothing that a known client needs. */
import type { Socket } from "node:net"
import type { Rates } from "../../../domain/gateway/makeRates.js"
import { makeRates } from "../../../domain/gateway/makeRates.js"

export interface Limits {
  readonly headerMillis: number
  /** For a whole request, and for a client that takes none of its response. */
  readonly transferMillis: number
  /** For each address. */
  readonly refusalsPerMinute: number
  /** Connections on which nobody has been admitted. */
  readonly strangerConnections: number
  /** Of all the large bodies that are being read before their senders are known. */
  readonly strangerBytes: number
}

export const defaultLimits: Limits = {
  headerMillis: 10_000,
  transferMillis: 60_000,
  refusalsPerMinute: 60,
  strangerConnections: 512,
  strangerBytes: 64 * 1024 * 1024
}

export const mostBodyBytes: number = 10 * 1024 * 1024

/** A signature can only be checked on the whole body, so this much is read from anybody, even in a flood. */
export const freeBodyBytes: number = 128 * 1024

export interface ServerLimiter {
  readonly limits: Limits
  readonly clients: Rates
  readonly refusals: Rates
  /** Oldest first. */
  readonly strangers: Set<Socket>
  strangerBytes: number
}

export const makeServerLimiter = (limits: Limits): ServerLimiter => ({
  limits,
  clients: makeRates(10_000),
  refusals: makeRates(10_000),
  strangers: new Set(),
  strangerBytes: 0
})

/** The oldest stranger makes room. To refuse the newest would let idle connections lock everybody out. */
export const greet = ({ strangers, limits }: ServerLimiter, socket: Socket): void => {
  strangers.add(socket.once("close", () => strangers.delete(socket)))
  const [oldest] = strangers
  if (strangers.size > limits.strangerConnections && oldest !== undefined) strangers.delete(oldest.destroy())
}
