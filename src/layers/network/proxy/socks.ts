/** The server's side of SOCKS5 (RFC 1928): CONNECT, with no login. */
import type { Duplex } from "node:stream"
import type { Destination } from "../../../domain/network/Destination.js"
import { toDestination } from "../../../domain/network/Destination.js"
import { hangUp } from "./join.js"

export const socksVersion = 5

const statuses = { connected: 0, refused: 2, unreachable: 4, unsupported: 7 } as const

export const socksReply = (status: keyof typeof statuses): Uint8Array =>
  Uint8Array.of(socksVersion, statuses[status], 0, 1, 0, 0, 0, 0, 0, 0)

/** It rejects if the client stops short. */
const take = (client: Duplex, length: number): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const settle = (): void => {
      const bytes: Buffer | null = length === 0 ? Buffer.alloc(0) : client.read(length)
      if (bytes === null && client.readable) return
      client.off("readable", settle).off("end", settle).off("close", settle)
      if (bytes?.length === length) resolve(bytes)
      else reject(new Error("the request ended early"))
    }
    client.on("readable", settle).on("end", settle).on("close", settle)
    settle()
  })

const readHost = async (client: Duplex, type: number | undefined): Promise<string> => {
  if (type === 1) return (await take(client, 4)).join(".")
  if (type === 4) return (await take(client, 16)).toString("hex").replace(/.{4}(?!$)/g, "$&:")
  return type === 3 ? (await take(client, (await take(client, 1)).readUInt8())).toString() : ""
}

/** Absent where the client has been turned away. */
export const readSocksRequest = async (client: Duplex): Promise<Destination | undefined> => {
  const methods = await take(client, (await take(client, 2)).readUInt8(1))
  if (!methods.includes(0)) return void hangUp(client, Uint8Array.of(socksVersion, 0xff))
  client.write(Uint8Array.of(socksVersion, 0))
  const [, command, , type] = await take(client, 4)
  const to = toDestination(await readHost(client, type), (await take(client, 2)).readUInt16BE())
  return command === 1 && to !== undefined ? to : void hangUp(client, socksReply("unsupported"))
}
