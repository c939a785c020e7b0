/** Carries bytes both ways between two connections, each at its reader's pace. */
import { Socket } from "node:net"
import type { Duplex } from "node:stream"

/** How long a server may stay silent once its client has stopped sending, and so may be gone. */
const halfClosedMillis: number = 5 * 60 * 1000

/** Offered both connections whenever nothing of theirs is in this process. It says whether it has taken them over. */
export type TakeOver = (bytes: number, left: Duplex, right: Duplex) => boolean

export const limitHalfClose = (client: Duplex, upstream: Duplex): void => {
  if (!(upstream instanceof Socket)) return
  const limit = (): void => void upstream.setTimeout(halfClosedMillis, () => upstream.destroy())
  if (client.readableEnded) limit()
  else client.once("end", limit)
  upstream.once("close", () => client.off("end", limit))
}

const isIdle = (stream: Duplex): boolean =>
  stream.readableLength === 0 && stream.writableLength === 0 && stream.readable && stream.writable

/** An end passes to the other side, which may go on sending. A failure closes both. */
export const join = (client: Duplex, upstream: Duplex, takeOver?: TakeOver): void => {
  const carry = (from: Duplex, to: Duplex): void => {
    from.on("error", () => {}).once("close", () => (from.readableEnded && from.writableFinished) || to.destroy())
    if (from.destroyed) to.destroy()
    from.pipe(to)
    if (takeOver === undefined) return
    from.on("data", (chunk: Buffer) => isIdle(from) && isIdle(to) && takeOver(chunk.length, from, to))
  }
  carry(client, upstream)
  carry(upstream, client)
  limitHalfClose(client, upstream)
}

const lingerMillis = 2000

/** Says the last words. Closing at once would lose them to a client that is still sending. */
export const hangUp = (client: Duplex, words: string | Uint8Array): void => {
  const timer = setTimeout(() => client.destroy(), lingerMillis).unref()
  client
    .once("close", () => clearTimeout(timer))
    .end(words)
    .resume()
}
