import { expect, it } from "vitest"
import { keptByText, keptWith } from "../../../src/domain/text/keptWith.js"

it("a result is kept with its own key, and with no equal one", () => {
  const kept = keptWith((key) => ({ key }))
  const [one, other] = [{}, {}]
  const first = kept(one)
  expect([kept(one) === first, kept(other).key === other]).toEqual([true, true])
})

it("a text's result is kept, until so much other text has come that all are dropped", () => {
  const kept = keptByText((text) => ({ length: text.length }))
  const first = kept("a")
  expect([kept("a") === first, kept("ab").length]).toEqual([true, 2])
  kept("x".repeat(2_000_000))
  expect([kept("a") === first, kept("a").length]).toEqual([false, 1])
})
