import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import { FrameSplitter } from "../../../src/layers/terminal/FrameSplitter.js"
import { ShellSlots } from "../../../src/layers/terminal/ShellSlots.js"

describe("FrameSplitter", () => {
  const mark = "0123456789abcdef"
  const frame = `\xf8${mark}Ekey\n`
  const output = fc.array(
    fc.constantFrom(
      "a",
      "\n",
      "\0",
      "\xf8",
      `\xf8${mark.slice(0, 7)}`,
      `\xf8${mark}`,
      `\xf8${mark}Ewrong\n`,
      "b".repeat(600)
    ),
    { maxLength: 8 }
  )

  it.prop(
    "finds the frame and nothing else, wherever the stream is cut",
    [output, fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 })],
    ([pieces, sizes]) => {
      const splitter = new FrameSplitter(mark, ({ payload }) => payload === "key")
      const bytes = Buffer.from(pieces.join("") + frame, "latin1")
      let seen = ""
      for (let at = 0, turn = 0; at < bytes.length; turn++) {
        const chunk = bytes.subarray(at, at + sizes[turn % sizes.length])
        at += chunk.length
        for (const part of splitter.split(chunk)) seen += "kind" in part ? `<${part.kind}>` : part.toString("latin1")
      }
      expect(seen).toBe(`${pieces.join("")}<E>`)
    }
  )

  it.prop("gives a released byte once, and still finds a frame that starts with it", [output], ([pieces]) => {
    const splitter = new FrameSplitter(mark, ({ payload }) => payload === "key")
    let seen = ""
    for (const byte of Buffer.from(pieces.join("") + frame, "latin1")) {
      for (const part of [...splitter.split(Buffer.of(byte)), splitter.release() ?? Buffer.alloc(0)])
        seen += "kind" in part ? `<${part.kind}>` : part.toString("latin1")
    }
    expect([`${pieces.join("")}<E>`, `${pieces.join("")}\xf8<E>`]).toContain(seen)
  })
})

describe("Seats", () => {
  const setUp = () => {
    const vacated = []
    const slot = (name, sandbox, busy = false) => ({
      sandbox,
      isBusy: () => busy,
      vacate: Effect.sync(() => vacated.push(name))
    })
    return { slots: new ShellSlots({ perSandbox: 2, perProcess: 3, waitSeconds: 30 }), slot, vacated }
  }

  it.effect("closes the longest idle shell of a full sandbox, then of a full process", () =>
    Effect.gen(function* () {
      const { slots, slot, vacated } = setUp()
      const [b1, a1, a2] = [slot("b1", "b"), slot("a1", "a"), slot("a2", "a")]
      for (const each of [b1, a1, a2]) yield* slots.take(each, "local")
      slots.touch(a1)
      yield* slots.take(slot("a3", "a"), "local")
      yield* slots.take(slot("c1", "c"), "local")
      expect(vacated).toEqual(["a2", "b1"])
    })
  )

  it.effect("waits while all are busy, and names the limit after 30 s", () =>
    Effect.gen(function* () {
      const { slots, slot } = setUp()
      const busy = [slot("a1", "a", true), slot("a2", "a", true)]
      for (const each of busy) yield* slots.take(each, "local")
      const patient = yield* Effect.fork(slots.take(slot("a3", "a", true), "local"))
      yield* TestClock.adjust("1 second")
      slots.leave(busy[0])
      yield* TestClock.adjust("1 second")
      yield* Fiber.join(patient)
      const late = yield* Effect.fork(Effect.flip(slots.take(slot("a4", "a"), "local")))
      yield* TestClock.adjust("31 seconds")
      expect((yield* Fiber.join(late)).message).toContain("2 per sandbox")
    })
  )
})
