import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import sqlite from "node-sqlite3-wasm"
import { expect, it } from "vitest"
import { inDatabase, keepOpen } from "../../../src/layers/agent/conversationDatabase.js"
import { withLock } from "../../../src/layers/os/lock.js"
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

const add = (path, id) =>
  inDatabase(path, (database) => database.run("INSERT INTO outbox (id, json) VALUES (?, '')", [id]) && database)

const directly = (path, sql) => {
  const database = new sqlite.Database(path)
  database.exec("PRAGMA locking_mode = EXCLUSIVE")
  const rows = database.all(sql)
  database.close()
  return rows.map(({ id }) => id)
}

const whileKeptOpen = (steps) => Effect.runPromise(Effect.scoped(Effect.zipRight(keepOpen, Effect.gen(steps))))

it("a file that is kept open has each use on disk when that returns, and is closed with the scope", async () => {
  const world = makeWorld()
  const [path, copy] = [world.path("hermes/conversations.db"), world.path("hermes/copy.db")]
  await whileKeptOpen(function* () {
    yield* add(path, "a")
    const database = yield* add(path, "b")
    expect([database.isOpen, database.get("PRAGMA synchronous")]).toEqual([true, { synchronous: 2 }])
    for (const end of ["", "-wal"]) fs.copyFileSync(path + end, copy + end)
  })
  expect(directly(copy, "SELECT id FROM outbox")).toEqual(["a", "b"])
  expect(fs.readdirSync(world.path("hermes")).filter((name) => name.startsWith("conv"))).toEqual(["conversations.db"])
})

it("a use goes to a new file once the one that was kept open has been moved away", async () => {
  const path = makeWorld().path("hermes/conversations.db")
  await whileKeptOpen(function* () {
    yield* add(path, "a")
    fs.renameSync(path, `${path}.old`)
    yield* add(path, "b")
  })
  expect([path, `${path}.old`].map((each) => directly(each, "SELECT id FROM outbox"))).toEqual([["b"], ["a"]])
})

it("a file that is kept open and busy still lets another holder in", async () => {
  const path = makeWorld().path("hermes/conversations.db")
  await whileKeptOpen(function* () {
    const database = yield* add(path, "a")
    const busy = Effect.forever(inDatabase(path, () => {}))
    const isOpen = Effect.sync(() => database.isOpen)
    // Unasked, it would stay open for 15 s.
    expect(yield* Effect.timeout(Effect.raceFirst(busy, withLock(path, isOpen)), "10 seconds")).toBe(false)
  })
})

it("a process that lost its lock, as by a suspension, does not undo what another wrote meanwhile", async () => {
  const path = makeWorld().path("hermes/conversations.db")
  await whileKeptOpen(function* () {
    yield* add(path, "a")
    for (const lock of [".hermes-lock", ".lock"]) fs.renameSync(path + lock, `${path}${lock}.lost`)
    directly(path, "INSERT INTO outbox (id, json) VALUES ('theirs', '')")
    yield* add(path, "b")
  })
  expect(directly(path, "SELECT id FROM outbox ORDER BY position")).toEqual(["a", "theirs", "b"])
})
