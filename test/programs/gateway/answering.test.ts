import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import * as TestContext from "effect/TestContext"
import { expect, it } from "vitest"
import { makeQuestions } from "../../../src/programs/gateway/Questions.js"

const askedAt = 100_000
const request = { command: "touch a", concerns: [], choices: ["once", "deny"], backend: "local", cwd: "/" }

/** The platform takes `delay` to show the question. A yes comes at `at`, and a no long after both. */
const outcome = (delay, at, proof, sent = []) =>
  Effect.gen(function* () {
    const questions = makeQuestions()
    const send = (_, text) =>
      Effect.zipRight(
        Effect.sync(() => sent.push(text)),
        Effect.sleep(delay)
      )
    const line = { address: { chat: "1" }, connection: { send } }
    const routed = { profile: "default", chat: "1", line, receivedAt: askedAt }
    yield* TestClock.setTime(askedAt)
    const asking = yield* Effect.fork(questions.approverFor(routed, (text) => text)(request))
    while (!questions.isOpen(routed)) yield* Effect.yieldNow()
    yield* TestClock.adjust(at)
    yield* questions.answer(routed, "once", { sentAt: askedAt + at, ...proof })
    yield* TestClock.adjust(600_000)
    yield* questions.answer(routed, "deny", { sentAt: askedAt + at + 600_000 })
    return yield* Fiber.join(asking)
  }).pipe(Effect.provide(TestContext.TestContext), Effect.runPromise)

it.each([
  ["after the question", 100, 5000, {}, "once"],
  ["just before the platform confirms that it showed the question", 1000, 900, {}, "once"],
  ["while a rate limit holds the question back", 60_000, 5000, {}, "deny"],
  ["late, and was written while the question was held back", 60_000, 61_000, { sentAt: askedAt + 5000 }, "deny"],
  ["as a reply to the question, from a slow clock", 60_000, 70_000, { sentAt: 0, parentSentAt: askedAt }, "once"],
  ["as a reply to what the bot sent an instant before", 100, 5000, { parentSentAt: askedAt - 1 }, "deny"]
])("a yes that comes %s", async (_, delay, at, proof, answer) => expect(await outcome(delay, at, proof)).toBe(answer))

it.each([
  [1000, []],
  [60_000, [expect.stringContaining("does not answer")]]
])("the sender of an early yes is told only if it does not count: confirmed after %i ms", async (delay, told) => {
  const sent = []
  await outcome(delay, 900, {}, sent)
  expect(sent.slice(1)).toEqual(told)
})
