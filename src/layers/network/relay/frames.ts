/** What `hermes` and relay/relay.c say to each other: a socket's number, a kind and a length, and then a payload. */
import ipaddr from "ipaddr.js"

export const kinds = {
  /** From the relay, once, with the sandbox's host name. */
  ready: 0,
  /** Requests. The first three carry a socket address. Each gets one `reply`, in order. */
  openListener: 1,
  openDatagrams: 2,
  openConnection: 3,
  listPorts: 4,
  /** Its number is the new socket's, or a negative error number. */
  reply: 5,
  /** From the relay: the listener's number, and the address that was dialled. */
  accepted: 6,
  data: 7,
  /** So many bytes have been passed on, and that many more may be sent. */
  credit: 8,
  /** No more data follows in this direction. */
  end: 9,
  /** From the relay: the socket has failed. To it: close the socket. */
  drop: 10,
  /** The peer's address, and the datagram. */
  datagram: 11,
  /** One more request. */
  countSockets: 12
} as const

export const headerBytes = 8

/** What may be on its way in each direction of one connection. */
export const windowBytes: number = 256 * 1024

export const addressBytes = 16

export interface Frame {
  readonly kind: number
  readonly id: number
  readonly payload: Buffer
}

export const encodeFrame = (kind: number, id: number, payload: Uint8Array = new Uint8Array()): Buffer => {
  const frame = Buffer.allocUnsafe(headerBytes + payload.length)
  frame.writeInt32LE(id, 0)
  frame.writeUInt32LE(kind + 256 * payload.length, 4)
  frame.set(payload, headerBytes)
  return frame
}

/** The relay may have been replaced by a command, so a frame that is too long ends the stream. */
export async function* framesIn(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Frame> {
  let held: Array<Uint8Array> = []
  let [heldBytes, wanted] = [0, headerBytes]
  for await (const chunk of chunks) {
    held.push(chunk)
    heldBytes += chunk.length
    if (heldBytes < wanted) continue
    let rest = Buffer.concat(held)
    for (;;) {
      wanted = headerBytes + (rest.length < headerBytes ? 0 : rest.readUIntLE(5, 3))
      if (wanted > headerBytes + windowBytes) return
      if (rest.length < wanted) break
      yield { id: rest.readInt32LE(0), kind: rest.readUInt8(4), payload: rest.subarray(headerBytes, wanted) }
      rest = rest.subarray(wanted)
    }
    held = [rest]
    heldBytes = rest.length
  }
}

/** Linux's `sockaddr_in` or `sockaddr_in6`. */
export const socketAddress = (address: string, port: number): Buffer => {
  const bytes = ipaddr.parse(address).toByteArray()
  const [family, size, at] = bytes.length === 4 ? [2, addressBytes, 4] : [10, 28, 8]
  const encoded = Buffer.alloc(size)
  encoded.writeUInt16LE(family, 0)
  encoded.writeUInt16BE(port, 2)
  encoded.set(bytes, at)
  return encoded
}
