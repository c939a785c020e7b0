import { once } from "node:events"
import { PassThrough } from "node:stream"
import { describe, expect, it } from "vitest"
import { encodeFrame, kinds, windowBytes } from "../../../src/layers/network/relay/frames.js"
import { Relay } from "../../../src/layers/network/relay/Relay.js"
import { eventually } from "../../support/world.js"

/** A command can put another program in the relay's place. This one has a listener, and one connection that nobody reads. */
const impostor = async () => {
  const stdout = new PassThrough()
  const relay = new Relay({ stdout, write: async () => {}, closeInput: () => {}, abandon: () => {} })
  const say = (kind, id, payload) => stdout.write(encodeFrame(kind, id, payload))
  const accepted = Buffer.from([3, ...Array(19).fill(0)])
  const socket = await new Promise((accept) => {
    relay.listen("127.0.0.1", 80, accept)
    say(kinds.reply, 3)
    say(kinds.accepted, 4, accepted)
  })
  return { relay, stdout, say, socket, accepted }
}

describe("a relay that breaks the protocol", () => {
  it("loses a connection on which it sends more than there is room for", async () => {
    const { relay, say, socket } = await impostor()
    say(kinds.data, 4, Buffer.alloc(windowBytes))
    await eventually(() => socket.readableLength === windowBytes)
    say(kinds.data, 4, Buffer.alloc(1))
    await once(socket, "close")
    expect(relay.isAlive).toBe(true)
  })

  it.each([
    ["a frame that is too long", ({ stdout }) => stdout.write(Buffer.alloc(8, 0xff))],
    ["a connection that it has announced already", ({ say, accepted }) => say(kinds.accepted, 4, accepted)],
    ["a connection with no address", ({ say }) => say(kinds.accepted, 5)]
  ])("is given up after %s, with all its connections", async (_, misbehave) => {
    const opened = await impostor()
    const pending = opened.relay.connect("127.0.0.1", 1)
    misbehave(opened)
    await once(opened.socket, "close")
    expect([opened.relay.isAlive, await pending]).toEqual([false, undefined])
  })
})
