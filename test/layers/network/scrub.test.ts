import { Readable } from "node:stream"
import { buffer } from "node:stream/consumers"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { Receiver, Sender } from "ws"
import { Scrubber, swapsFor } from "../../../src/layers/network/credentials/Scrubber.js"
import { scrubFrames } from "../../../src/layers/network/credentials/scrubFrames.js"

const cut = (bytes, sizes) => {
  const pieces = []
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length)
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]))
  return pieces
}

const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 })

/** Two letters make a value overlap itself and the text around it. */
const word = (lengths) => fc.stringOf(fc.constantFrom("a", "b"), lengths)

const frame = (payload, opcode, fin = true) => Buffer.concat(Sender.frame(payload, { opcode, fin, mask: false }))

/** What the `ws` package makes of the frames. */
const received = async (pieces, swaps) => {
  const seen = []
  const receiver = new Receiver({ allowSynchronousEvents: true })
  for (const event of ["message", "ping"]) receiver.on(event, (data) => seen.push(`${event} ${data}`))
  receiver.write(await buffer(Readable.from(pieces).pipe(scrubFrames(new Scrubber(swaps)))))
  return seen
}

describe("taking a value out of a reply", () => {
  it.prop(
    "leaves none and changes nothing else, wherever the stream is cut",
    [word({ minLength: 6, maxLength: 8 }), fc.array(word()), sizes],
    ([value, between, lengths]) => {
      const placeholder = "x".repeat(value.length)
      const text = between.join(value)
      const scrubber = new Scrubber([[value, placeholder]])
      const pieces = cut(Buffer.from(text), lengths).map((piece) => scrubber.next(piece, false))
      expect(Buffer.concat([...pieces, scrubber.next(Buffer.alloc(0), true)]).toString()).toBe(
        text.replaceAll(value, placeholder)
      )
    }
  )

  it("finds it in JSON, in a URL and at any offset in Base64", () => {
    const [value, placeholder] = ['p/ss"wörd+123456', "PlaceholderABCDEF"]
    const { whole } = new Scrubber(swapsFor(value, placeholder))
    const scrub = (text) => whole(Buffer.from(text).toString("latin1"))
    for (const text of [value, JSON.stringify(value).slice(1, -1), 'p\\/ss\\"wörd+123456', encodeURIComponent(value)])
      expect(scrub(text)).toBe(placeholder)
    for (const user of ["a:", "ab:", "abc:"])
      expect(atob(scrub(Buffer.from(user + value).toString("base64")))).toContain(placeholder.slice(1, -1))
  })

  it("holds back no part of a finished event", () => {
    const event = Buffer.from("data: s\n\n")
    expect(new Scrubber(swapsFor("secret-1", "public-1")).next(event, false)).toEqual(event)
  })
})

describe("taking a value out of WebSocket messages", () => {
  const swaps = [["secret-1", "a longer placeholder"]]

  it.effect.prop("works across fragments, pings and packets", [sizes, sizes], ([fragments, packets]) =>
    Effect.promise(async () => {
      const parts = cut(Buffer.from("one secret-1 two secret-1"), fragments)
      const frames = parts.flatMap((part, at) => [
        ...(at === parts.length - 1 ? [frame(Buffer.from("secret-1"), 9)] : []),
        frame(part, at === 0 ? 1 : 0, at === parts.length - 1)
      ])
      expect(await received(cut(Buffer.concat([...frames, frame(Buffer.alloc(0), 1)]), packets), swaps)).toEqual([
        "ping a longer placeholder",
        "message one a longer placeholder two a longer placeholder",
        "message "
      ])
    })
  )

  it("passes on a frame that is too long to hold", async () => {
    const text = "some secret-1 ".repeat(200_000)
    const [message, ...more] = await received(cut(frame(Buffer.from(text), 2), [65_536]), swaps)
    expect([message === `message ${text.replaceAll(...swaps[0])}`, more]).toEqual([true, []])
  })

  it("ends the connection at a compressed or masked frame", async () => {
    for (const head of [Buffer.of(0xc1, 1, 0), Buffer.of(0x81, 0x81, 0, 0, 0, 0, 0)])
      await expect(received([head], swaps)).rejects.toThrow("invalid")
  })
})
