import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import { FrameSplitter } from "../../../src/layers/terminal/FrameSplitter.js"
import { Seats } from "../../../src/layers/terminal/Seats.js"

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
})

describe("Seats", () => {
  const setUp = () => {
    const vacated = []
    const seat = (name, sandbox, busy = false) => ({
      sandbox,
      isBusy: () => busy,
      vacate: Effect.sync(() => vacated.push(name))
    })
    return { seats: new Seats({ perSandbox: 2, perProcess: 3, waitSeconds: 30 }), seat, vacated }
  }

  it.effect("closes the longest idle shell of a full sandbox, then of a full process", () =>
    Effect.gen(function* () {
      const { seats, seat, vacated } = setUp()
      const [b1, a1, a2] = [seat("b1", "b"), seat("a1", "a"), seat("a2", "a")]
      for (const each of [b1, a1, a2]) yield* seats.take(each, "local")
      seats.touch(a1)
      yield* seats.take(seat("a3", "a"), "local")
      yield* seats.take(seat("c1", "c"), "local")
      expect(vacated).toEqual(["a2", "b1"])
    })
  )

  it.effect("waits while all are busy, and names the limit after 30 s", () =>
    Effect.gen(function* () {
      const { seats, seat } = setUp()
      const busy = [seat("a1", "a", true), seat("a2", "a", true)]
      for (const each of busy) yield* seats.take(each, "local")
      const patient = yield* Effect.fork(seats.take(seat("a3", "a", true), "local"))
      yield* TestClock.adjust("1 second")
      seats.leave(busy[0])
      yield* TestClock.adjust("1 second")
      yield* Fiber.join(patient)
      const late = yield* Effect.fork(Effect.flip(seats.take(seat("a4", "a"), "local")))
      yield* TestClock.adjust("31 seconds")
      expect((yield* Fiber.join(late)).message).toContain("2 per sandbox")
    })
  )
})
