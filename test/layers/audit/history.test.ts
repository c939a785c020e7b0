import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import { shorten } from "../../../src/domain/audit/shorten.js"
import { readHistory } from "../../../src/programs/approvals/readHistory.js"
import { daysAgo, decision, jsonLines, outcome } from "../../support/audit.js"
import { makeWorld } from "../../support/world.js"

const log = "hermes/logs/audit.jsonl"

const fill = `
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("PRAGMA journal_mode = " + sys.argv[3])
db.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT, timestamp REAL)")
insert = "INSERT INTO messages (role, tool_calls, tool_call_id, content, timestamp) VALUES (?, ?, ?, ?, ?)"
rows = json.loads(sys.argv[2])
db.executemany(insert, rows)
`

const seconds = (age) => Date.now() / 1000 - age * 86_400
const call = (id, command, name = "terminal") => ({ id, function: { name, arguments: JSON.stringify({ command }) } })
const assistant = (calls, age = 0) => ["assistant", JSON.stringify(calls), null, null, seconds(age)]
const result = (id, content) => ["tool", null, id, content, seconds(0)]

const makeDatabase = (path, rows, mode = "WAL") =>
  execFileSync("python3", ["-c", `${fill}db.close()`, path, JSON.stringify(rows), mode])

/** Leaves the database open in Python, which goes on with `script`. */
const holdOpen = async (path, rows, script) => {
  const child = spawn("python3", ["-uc", `${fill}print()\n${script}`, path, JSON.stringify(rows), "WAL"])
  onTestFinished(() => child.kill("SIGKILL"))
  await once(child.stdout, "data")
  return child
}

const history = (world, request) => world.library().run(readHistory({ days: 0, db: undefined, ...request }))

const contents = (directory) =>
  fs.readdirSync(directory).map((name) => [name, fs.readFileSync(`${directory}/${name}`, "base64")])

it("a profile with no history has none, and no warning", async () => {
  const world = makeWorld()
  const { run, warnings } = world.library()
  expect(await run(readHistory({ days: 90, db: undefined }))).toEqual({
    db: world.path("hermes/state.db"),
    commands: []
  })
  expect([warnings, fs.readdirSync(world.path("hermes"))]).toEqual([[], []])
})

it("the audit log gives each run that a person approved", async () => {
  const human = { decided_by: "human", time: daysAgo(1) }
  const world = makeWorld({
    [`${log}.1`]: jsonLines([decision("old", { ...human, time: daysAgo(40) })]),
    [log]: jsonLines([
      decision("once", human),
      outcome("once", human),
      decision("again", { ...human, decided_by: "session" }),
      decision("denied", { ...human, allowed: false, status: "refused" }),
      decision("yolo", { ...human, decided_by: "yolo" }),
      decision("long", { ...human, command: shorten("x".repeat(9000)) })
    ])
  })
  expect((await history(world, { days: 30 })).commands).toEqual(["echo once", "echo again"])
  expect((await history(world)).commands).toEqual(["echo old", "echo once", "echo again"])
})

it.each(["WAL", "DELETE"])("a database in %s mode gives the terminal calls that ran", async (mode) => {
  const world = makeWorld()
  const markers = ["BLOCKED: no", "The user has NOT consented", "Asking the user for approval", "approval_required"]
  const rows = [
    assistant([call("old", "echo old")], 40),
    assistant([call("1", "echo é"), call("2", "echo é"), call("3", "terminal", "other"), call("4", " ")]),
    result("1", "2 blocked requests"),
    ...markers.flatMap((marker) => [assistant([call(marker, "echo no")]), result(marker, `{"error": "${marker}"}`)]),
    assistant([null, "terminal", { function: { name: "terminal", arguments: "{" } }, call("5", 5)]),
    ["assistant", "[terminal", null, null, seconds(0)]
  ]
  makeDatabase(world.path("hermes/state.db"), rows, mode)
  const before = contents(world.path("hermes"))
  expect((await history(world, { days: 30 })).commands).toEqual(["echo é", "echo é"])
  expect((await history(world)).commands).toEqual(["echo old", "echo é", "echo é"])
  expect(contents(world.path("hermes"))).toEqual(before)
})

it("rows that a running process has committed to its write-ahead log are seen, and nothing is touched", async () => {
  const world = makeWorld()
  const owner = await holdOpen(
    world.path("home/state.db"),
    [assistant([call("1", "echo live")])],
    'db.execute("BEGIN"); db.executemany(insert, rows); sys.stdin.read(); db.execute("COMMIT"); db.close()'
  )
  fs.symlinkSync(world.path("home/state.db"), world.path("hermes/state.db"))
  expect(world.read("home/state.db")).not.toContain("echo live")
  // The owner's own transaction may still be marking the shared-memory file.
  const settled = () => contents(world.path("home")).map(([name, bytes]) => (name.endsWith("-shm") ? name : bytes))
  const before = settled()
  expect((await history(world)).commands).toEqual(["echo live"])
  expect(settled()).toEqual(before)
  owner.stdin.end()
  expect(await once(owner, "close")).toEqual([0, null])
  expect((await history(world)).commands).toHaveLength(2)
})

it("a database that is being written and checkpointed is read at a commit", async () => {
  const world = makeWorld()
  await holdOpen(
    world.path("hermes/state.db"),
    Array(7).fill(assistant([call("1", "echo busy")])),
    `import time
db.execute("PRAGMA wal_autocheckpoint = 100")
while True:
  db.execute("BEGIN"); db.executemany(insert, rows); db.execute("COMMIT"); time.sleep(0.005)`
  )
  const { run } = world.library()
  let seen = 7
  for (let round = 0; round < 30; round++) {
    const { commands } = await run(readHistory({ days: 0, db: "../hermes/state.db" }))
    expect([commands.length % 7, commands.length >= seen]).toEqual([0, true])
    seen = commands.length
  }
})

it("a named database takes the place of the profile's, beside the audit log", async () => {
  const world = makeWorld({ [log]: jsonLines([decision("logged", { decided_by: "human" })]) })
  makeDatabase(world.path("hermes/state.db"), [assistant([call("1", "echo own")])])
  makeDatabase(world.path("project/a b?.db"), [assistant([call("1", "echo named")])])
  expect(await history(world, { db: "a b?.db" })).toEqual({
    db: world.path("project/a b?.db"),
    commands: ["echo named", "echo logged"]
  })
})

const withTable = (table) => (path) =>
  execFileSync("python3", [
    "-c",
    `import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("CREATE TABLE ${table}")`,
    path
  ])

it.each([
  ["nothing", "missing", () => {}],
  ["text", "not SQLite", (path) => fs.writeFileSync(path, "hello")],
  ["a directory", "not SQLite", (path) => fs.mkdirSync(path)],
  ["a named pipe", "not SQLite", (path) => execFileSync("mkfifo", [path])],
  ["another table", "other schema", withTable("notes (text)")],
  ["other columns", "other schema", withTable("messages (text)")],
  ["a corrupt file", "unreadable", (path) => fs.writeFileSync(path, "SQLite format 3\0".padEnd(4096, "x"))]
])("%s is an error when named, and is left out otherwise", async (_, fault, make) => {
  const world = makeWorld({ [log]: jsonLines([decision("logged", { decided_by: "human" })]) })
  const db = world.path("hermes/state.db")
  make(db)
  const { run, warnings } = world.library()
  expect(await run(Effect.flip(readHistory({ days: 0, db })))).toMatchObject({
    _tag: "HistoryUnreadable",
    fault,
    message: expect.stringContaining(db)
  })
  expect((await run(readHistory({ days: 0, db: undefined }))).commands).toEqual(["echo logged"])
  expect(warnings).toHaveLength(fault === "missing" ? 0 : 1)
})
