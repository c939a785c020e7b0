/** Takes values out of a WebSocket server's messages (RFC 6455), however they are split into frames. */
import { Transform } from "node:stream"
import type { Scrubber } from "./Scrubber.js"

/** A longer frame is passed on as fragments, so that memory does not grow with it. */
const mostBuffered: number = 1024 * 1024

const continuation = 0

interface Frame {
  readonly isFinal: boolean
  opcode: number
  /** Bytes of its payload that are still to be passed on. */
  left: number
}

const encode = (isFinal: boolean, opcode: number, payload: Buffer): Buffer => {
  const { length } = payload
  const head = Buffer.alloc(length < 126 ? 2 : length < 65536 ? 4 : 10)
  head[0] = (isFinal ? 0x80 : 0) | opcode
  head[1] = length < 126 ? length : length < 65536 ? 126 : 127
  if (head.length === 4) head.writeUInt16BE(length, 2)
  if (head.length === 10) head.writeBigUInt64BE(BigInt(length), 2)
  return Buffer.concat([head, payload])
}

/** Absent until all of it is there. It throws for a payload that is masked or compressed, and so cannot be searched. */
const readHead = (bytes: Buffer): readonly [Frame, size: number] | undefined => {
  const [first = 0, second] = bytes
  const size = second === 127 ? 10 : second === 126 ? 4 : 2
  if (second === undefined || bytes.length < size) return undefined
  const left = size === 10 ? Number(bytes.readBigUInt64BE(2)) : size === 4 ? bytes.readUInt16BE(2) : second
  if ((first & 0x70) !== 0 || second > 127 || ((first & 8) !== 0 && left > 125)) throw new Error("a frame is invalid")
  return [{ isFinal: first >= 0x80, opcode: first & 15, left }, size]
}

export const scrubFrames = (scrubber: Scrubber): Transform => {
  let pieces: Array<Buffer> = []
  let buffered = 0
  let frame: Frame | undefined

  const passOn = (current: Frame, payload: Buffer): Buffer => {
    const { opcode } = current
    current.left -= payload.length
    current.opcode = continuation
    const ends = current.isFinal && current.left === 0
    if (opcode < 8) return encode(ends, opcode, scrubber.next(payload, ends))
    // A control frame may come in the middle of a message.
    return encode(ends, opcode, Buffer.from(scrubber.whole(payload.toString("latin1")), "latin1").subarray(0, 125))
  }

  const lacksPayload = ({ left }: Frame, available: number): boolean => available < Math.min(left, mostBuffered)

  const drain = (): Buffer => {
    let bytes = Buffer.concat(pieces)
    const ready: Array<Buffer> = []
    for (;;) {
      const [current, size = 0] = frame === undefined ? (readHead(bytes) ?? []) : [frame]
      frame = current
      bytes = bytes.subarray(size)
      if (current === undefined || lacksPayload(current, bytes.length)) break
      const payload = bytes.subarray(0, current.left)
      bytes = bytes.subarray(payload.length)
      ready.push(passOn(current, payload))
      if (current.left === 0) frame = undefined
    }
    ;[pieces, buffered] = [[bytes], bytes.length]
    return Buffer.concat(ready)
  }

  return new Transform({
    transform: (piece: Buffer, _, done) => {
      pieces.push(piece)
      buffered += piece.length
      if (frame !== undefined && lacksPayload(frame, buffered)) return done()
      try {
        done(null, drain())
      } catch (error) {
        done(error as Error)
      }
    }
  })
}
