/** The server's side of SPDY/3.1, as far as a kubelet's exec needs it. */
import { PassThrough, Writable } from "node:stream"

const [synStream, synReply, ping] = [1, 2, 6]

const frame = (head, flags, payload) => {
  const header = Buffer.alloc(8)
  header.writeUInt32BE(head)
  header.writeUInt32BE(flags * 2 ** 24 + payload.length, 4)
  return Buffer.concat([header, payload])
}

const control = (type, payload) => frame(0x80030000 + type, 0, payload)

/** All replies share one zlib stream. This is a stored block with a count of 0, and a flush. */
const noHeaders = Buffer.from("000400fbff00000000000000ffff", "hex")
const zlibHeader = Buffer.from("7801", "hex")

/** Gives the first `count` streams. Their headers are not read: the client opens them in a fixed order. */
export const acceptStreams = (socket, count) =>
  new Promise((resolve) => {
    const streams = new Map()
    const open = (id) => {
      const output = new Writable({
        write: (chunk, _, done) => socket.write(frame(id, 0, chunk), () => done()),
        final: (done) => socket.write(frame(id, 1, Buffer.alloc(0)), () => done())
      })
      const input = new PassThrough().on("drain", () => socket.resume())
      const number = Buffer.alloc(4)
      number.writeUInt32BE(id)
      socket.write(control(synReply, Buffer.concat([number, ...(streams.size === 0 ? [zlibHeader] : []), noHeaders])))
      if (streams.set(id, { input, output }).size === count) resolve([...streams.values()])
    }
    let held = Buffer.alloc(0)
    socket.on("data", (chunk) => {
      held = Buffer.concat([held, chunk])
      while (held.length >= 8 && held.length >= 8 + held.readUIntBE(5, 3)) {
        const [head, flags, payload] = [held.readUInt32BE(), held[4], held.subarray(8, 8 + held.readUIntBE(5, 3))]
        held = held.subarray(8 + payload.length)
        const input = streams.get(head)?.input
        if (head === 0x80030000 + synStream) open(payload.readUInt32BE())
        if (head === 0x80030000 + ping) socket.write(control(ping, payload))
        if (input?.writable && payload.length > 0 && !input.write(payload)) socket.pause()
        if (flags & 1) input?.end()
      }
    })
    socket.on("end", () => socket.destroy())
    socket.on("close", () => {
      for (const { input } of streams.values()) input.end()
    })
  })
