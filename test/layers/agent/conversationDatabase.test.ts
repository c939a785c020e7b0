import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { inDatabase } from "../../../src/layers/agent/conversationDatabase.js"
import { makeWorld } from "../../support/world.js"

it("uses that wait share transactions, keep their order, and fail alone", async () => {
  const path = makeWorld().path("hermes/conversations.db")
  const connections = new Set()
  const insert = (number) =>
    inDatabase(path, (database) => {
      connections.add(database)
      database.run("INSERT INTO outbox (id, json) VALUES (?, '')", [String(number)])
      if (number === 7) database.run("INSERT INTO nowhere VALUES (1)")
    })
  const numbers = Array.from({ length: 200 }, (_, number) => number)
  const outcomes = await Effect.runPromise(
    Effect.all(numbers.map(insert), { concurrency: "unbounded", mode: "either" })
  )
  const rows = await Effect.runPromise(
    inDatabase(path, (database) => database.all("SELECT id FROM outbox ORDER BY position"))
  )
  expect(outcomes.flatMap(({ _tag }, number) => (_tag === "Left" ? [number] : []))).toEqual([7])
  expect(rows.map(({ id }) => Number(id))).toEqual(numbers.toSpliced(7, 1))
  expect(connections.size).toBeLessThan(50)
})
