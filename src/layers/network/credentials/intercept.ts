/** Turns a tunnel to a host that has credentials into a connection whose requests the proxy reads. */
import type { Duplex } from "node:stream"
import type { TLSSocket } from "node:tls"
import { createServer } from "node:tls"
import type { ServerIdentity } from "./Authority.js"

/** The start of a TLS handshake record, and of a request. */
const [handshake, requestLine] = [0x16, /^[A-Z]{3,12} \//] as const

/** What the client speaks. Its bytes stay in the stream. Where the server speaks first, as a database may, it is neither. */
export const protocolOf = (client: Duplex, upstream: Duplex): Promise<"https" | "http" | undefined> =>
  new Promise((resolve) => {
    const sides = [client, upstream]
    const settle = (first?: Buffer): void => {
      for (const side of sides) side.off("readable", look).off("end", giveUp).off("close", giveUp)
      resolve(
        first?.[0] === handshake
          ? "https"
          : requestLine.test(first?.toString("latin1", 0, 16) ?? "")
            ? "http"
            : undefined
      )
    }
    const giveUp = (): void => settle()
    const look = (): void => {
      const first: Buffer | null = client.read()
      if (first !== null) client.unshift(first)
      if (first !== null || upstream.readableLength > 0) settle(first ?? undefined)
    }
    for (const side of sides) side.on("readable", look).on("end", giveUp).on("close", giveUp)
    if (sides.some(({ readable }) => !readable)) giveUp()
  })

/** Absent where the client does not finish the handshake, as when it distrusts the certificate. */
export const endTls = (client: Duplex, identity: ServerIdentity): Promise<TLSSocket | undefined> =>
  new Promise((resolve) => {
    const fail = (): void => {
      client.destroy()
      resolve(undefined)
    }
    if (client.destroyed) return fail()
    client.once("close", fail)
    createServer({ ...identity, ALPNProtocols: ["http/1.1"], handshakeTimeout: 30_000 })
      .once("secureConnection", (secured) => {
        client.off("close", fail)
        resolve(secured.on("error", () => {}).once("close", () => client.destroy()))
      })
      .on("tlsClientError", fail)
      .emit("connection", client)
  })
