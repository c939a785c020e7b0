import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { userInfo } from "node:os"
import * as Effect from "effect/Effect"
import { describe, expect, it, onTestFinished } from "vitest"
import { AuditLog } from "../../../src/services/audit/AuditLog.js"
import { decided, decision, jsonLines } from "../../support/audit.js"
import { isRoot, makeWorld, nobody } from "../../support/world.js"

const log = "hermes/logs/audit.jsonl"
const full = `${" ".repeat(10 * 2 ** 20)}\n`
const ran = { status: "ran", exit_code: 3 }

const record = (fields) => Effect.flatMap(AuditLog, (audit) => audit.record(decided(fields)))
const recordRun = (fields) => Effect.flatMap(record(fields), (finish) => finish(ran))
const entries = (world, file = log) => world.read(file).trim().split("\n").map(JSON.parse)
const statOf = (world, file) => fs.statSync(world.path(file))

it("a run is a decision and then an outcome, in a private file", async () => {
  const world = makeWorld()
  const { run } = world.library()
  const finish = await run(record({ user: undefined, extra: "not a field" }))
  const [first] = entries(world)
  expect(first).toEqual(
    decision(first.id, { time: new Date(first.time).toISOString(), user: userInfo().username, command: "ls" })
  )
  await run(finish(ran))
  expect(entries(world)).toEqual([first, { ...first, ...ran, event: "outcome", time: expect.any(String) }])
  expect([log, "hermes/logs"].map((file) => statOf(world, file).mode & 0o777)).toEqual([0o600, 0o700])
})

it("a refusal is one line, in its own profile's log", async () => {
  const world = makeWorld({ "hermes/profiles/work/.env": "" })
  await world.library().run(recordRun({ allowed: false }), { profile: "work" })
  expect(entries(world, "hermes/profiles/work/logs/audit.jsonl")).toMatchObject([
    { status: "refused", profile: "work" }
  ])
  expect(world.exists(log)).toBe(false)
})

it("every text is redacted, and before it is shortened", async () => {
  const secret = "Zq9-known-value"
  const world = makeWorld({ "hermes/.env": `NPM_TOKEN=${secret}\n` })
  const fields = { user: secret, surface: secret, session: secret, backend: secret, cwd: secret, rule: secret }
  const command = `${"x".repeat(3992)}${secret}${"y".repeat(2 ** 20)} --password Zq9-shaped`
  await world.library().run(recordRun({ ...fields, rules: [secret], command }))
  expect(world.read(log)).not.toContain("Zq9")
  expect(entries(world)[0].command).toMatch(
    /^x+\[REDACTE\[\.\.\. \d+ characters omitted \.\.\.\]y+ --password \[REDACTED\]$/
  )
})

it("a torn last line does not swallow the next entry", async () => {
  const world = makeWorld({ [log]: '{"time":"2026' })
  await world.library().run(record())
  const [torn, next] = world.read(log).split("\n")
  expect([torn, JSON.parse(next).command]).toEqual(['{"time":"2026', "ls"])
})

it.each([
  ["the file is deleted", (world) => fs.rmSync(world.path(log))],
  ["the file is moved", (world) => fs.renameSync(world.path(log), world.path(`${log}.1`))],
  ["the folder is deleted", (world) => fs.rmSync(world.path("hermes/logs"), { recursive: true })],
  ["the default profile is deleted", (world) => fs.rmSync(world.path("hermes"), { recursive: true })]
])("the log goes on after %s", async (_, disturb) => {
  const world = makeWorld()
  const { run } = world.library()
  const finish = await run(record())
  disturb(world)
  await run(finish(ran))
  expect(entries(world)).toMatchObject([{ event: "outcome" }])
})

it("a deleted profile does not come back", async () => {
  const world = makeWorld({ "hermes/profiles/work/.env": "" })
  const { run, warnings } = world.library()
  const finish = await run(record(), { profile: "work" })
  fs.rmSync(world.path("hermes/profiles/work"), { recursive: true })
  await run(finish(ran))
  expect(world.exists("hermes/profiles/work")).toBe(false)
  expect(warnings).toHaveLength(1)
})

it.runIf(isRoot)("what root creates belongs to the profile's owner", async () => {
  const world = makeWorld()
  world.unprivileged()
  await world.library().run(record())
  expect([statOf(world, log), statOf(world, "hermes/logs")]).toMatchObject(Array(2).fill({ uid: nobody, gid: nobody }))
})

describe.each([
  ["a directory", (path) => fs.mkdirSync(path)],
  ["a named pipe", (path) => execFileSync("mkfifo", [path])],
  ["a link", (path) => fs.symlinkSync("other", path)]
])("with %s in the log's place", (_, obstruct) => {
  it("there is one warning", async () => {
    const world = makeWorld({ "hermes/logs/other": "" })
    obstruct(world.path(log))
    const { run, warnings } = world.library()
    await run(Effect.all([recordRun(), recordRun()]))
    expect(warnings).toEqual([expect.stringContaining(`Cannot write the audit log ${world.path(log)}`)])
    expect(world.read("hermes/logs/other")).toBe("")
  })

  it("enforce refuses a new command, and changes neither a refusal nor a finished one", async () => {
    const world = makeWorld({ "managed/enforce": "" })
    const { run, warnings } = world.library()
    const finish = await run(record())
    fs.rmSync(world.path(log))
    obstruct(world.path(log))
    await run(Effect.all([finish(ran), record({ allowed: false })]))
    expect(warnings).toHaveLength(1)
    expect(await run(Effect.flip(record()))).toMatchObject({
      _tag: "CommandRefused",
      reason: expect.stringContaining(world.path(log))
    })
  })
})

it("a full log is rotated, and five old files are kept", async () => {
  const ages = [1, 2, 3, 4, 5]
  const world = makeWorld({ [log]: `0${full}`, ...Object.fromEntries(ages.map((age) => [`${log}.${age}`, `${age}`])) })
  await world.library().run(record())
  expect(ages.map((age) => world.read(`${log}.${age}`).trim())).toEqual(["0", "1", "2", "3", "4"])
  expect(fs.readdirSync(world.path("hermes/logs"))).toHaveLength(6)
  expect(entries(world)).toHaveLength(1)
})

it("a log that cannot be rotated is still written", async () => {
  const world = makeWorld({ [log]: full, [`${log}.hermes-lock`]: "not a directory", "managed/enforce": "" })
  const { run, warnings } = world.library()
  await run(recordRun())
  expect(entries(world)).toHaveLength(2)
  expect(warnings).toEqual([expect.stringContaining("Cannot rotate")])
})

it("a reader keeps its pages through a rotation", async () => {
  const world = makeWorld({ [log]: jsonLines([decision("old")]) + full })
  const read = Effect.gen(function* () {
    const pages = yield* (yield* AuditLog).read
    yield* record()
    return (yield* Effect.all(pages)).flat()
  })
  expect(await world.library().run(Effect.scoped(read))).toEqual([decision("old")])
  expect(world.exists(`${log}.1`)).toBe(true)
})

it("processes that write at once, through rotations, lose and tear no line", async () => {
  const world = makeWorld()
  const [users, count] = [["a", "b", "c", "d"], 700]
  const writers = users.map((user) => {
    const args = ["--import", "tsx", "test/layers/audit/writer.ts", world.path("hermes"), user, String(count)]
    const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] })
    onTestFinished(() => child.kill("SIGKILL"))
    return child
  })
  await Promise.all(writers.map((child) => once(child.stdout, "data")))
  const exits = await Promise.all(writers.map((child) => child.stdin.end() && once(child, "close")))
  expect(exits).toEqual(users.map(() => [0, null]))

  expect(fs.readdirSync(world.path("hermes/logs"))).toEqual(["audit.jsonl", "audit.jsonl.1", "audit.jsonl.2"])
  const all = [`${log}.2`, `${log}.1`, log].flatMap((file) => entries(world, file))
  const expected = Array.from({ length: count }, (_, index) => [`${index} decision`, `${index} outcome`]).flat()
  for (const user of users) {
    const own = all.filter((entry) => entry.user === user)
    expect(own.map(({ command, event }) => `${Number.parseInt(command, 10)} ${event}`)).toEqual(expected)
  }
  expect(await world.json("audit", "--json", "--limit", "0")).toHaveLength(users.length * count)
})
