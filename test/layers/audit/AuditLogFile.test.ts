import { execFileSync, spawn, spawnSync } from "node:child_process"
import { createHash } from "node:crypto"
import { once } from "node:events"
import * as fs from "node:fs"
import { userInfo } from "node:os"
import { gunzipSync, gzipSync } from "node:zlib"
import * as Effect from "effect/Effect"
import { buildSync } from "esbuild"
import { describe, expect, it, onTestFinished } from "vitest"
import { processSpace } from "../../../src/layers/os/processes.js"
import { AuditLog } from "../../../src/services/audit/AuditLog.js"
import { daysAgo, decided, decision, jsonLines } from "../../support/audit.js"
import { sized } from "../../support/size.js"
import { isRoot, makeWorld, nobody } from "../../support/world.js"

const log = "hermes/logs/audit.jsonl"
const full = `${" ".repeat(10 * 2 ** 20)}\n`
const ran = { status: "ran", exit_code: 3 }

const record = (fields) => Effect.flatMap(AuditLog, (audit) => audit.record(decided(fields)))
const recordRun = (fields) => Effect.flatMap(record(fields), (finish) => finish(ran))
const entries = (world, file = log) => world.read(file).trim().split("\n").map(JSON.parse)
const verify = Effect.flatMap(AuditLog, (audit) => audit.verify)
const everything = Effect.scoped(
  Effect.flatMap(
    Effect.flatMap(AuditLog, ({ read }) => read),
    Effect.all
  )
)
const commands = async (run) => (await run(everything)).flat().map(({ command }) => command)
const archives = (world) => fs.readdirSync(world.path("hermes/logs")).filter((name) => name.startsWith("audit-"))
const today = () => daysAgo(0).slice(0, 10)
const statOf = (world, file) => fs.statSync(world.path(file))

it("a run is a decision and then an outcome, in a private file", async () => {
  const world = makeWorld()
  const { run } = world.library()
  const finish = await run(record({ user: undefined, extra: "not a field" }))
  const [first] = entries(world)
  const covered = world.read(log).replace(/,"hash":.*\n/, "")
  expect(first).toEqual({
    ...decision(first.id, { time: new Date(first.time).toISOString(), user: userInfo().username, command: "ls" }),
    ...{ seq: 1, prev: "0".repeat(64), hash: createHash("sha256").update(covered).digest("hex") }
  })
  await run(finish(ran))
  const link = { seq: 2, prev: first.hash, hash: expect.any(String) }
  expect(entries(world)).toEqual([first, { ...first, ...ran, ...link, event: "outcome", time: expect.any(String) }])
  expect([log, "hermes/logs"].map((file) => statOf(world, file).mode & 0o777)).toEqual([0o600, 0o700])
})

it.each([
  ["is from 0.1.0", () => {}],
  ["has lost its last entry", (run) => run(record({ command: "lost" }))]
])("following a log that %s gives only what is new", async (_, prepare) => {
  const world = makeWorld()
  const { run } = world.library()
  await prepare(run)
  world.write(log, jsonLines([decision(1)]))
  const next = await run(Effect.flatMap(AuditLog, ({ follow }) => follow))
  for (const command of ["one", "two"])
    expect(await run(Effect.zipRight(record({ command }), next))).toMatchObject([{ command }])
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

it("a full log is compressed, and none is dropped for their number", async () => {
  const old = Object.fromEntries([1, 2, 3, 4, 5].map((age) => [`${log}.${age}`, jsonLines([decision(`old ${age}`)])]))
  const world = makeWorld(old)
  const { run } = world.library()
  for (let round = 0; round < 7; round++) {
    world.write(log, full)
    await run(record({ command: `round ${round}` }))
  }
  expect(archives(world)).toEqual([1, 2, 3, 4, 5, 6, 7].map((number) => `audit-00000${number}-${today()}.jsonl.gz`))
  expect(statOf(world, `hermes/logs/${archives(world)[0]}`)).toMatchObject({ mode: 0o100600 })
  expect(await commands(run)).toEqual([
    ...[5, 4, 3, 2, 1].map((age) => `echo old ${age}`),
    ...[0, 1, 2, 3, 4, 5, 6].map((round) => `round ${round}`)
  ])
  expect(await run(verify)).toMatchObject({ faults: [], entries: 7, unchained: 5 })
})

it.each([
  ["by default", {}, 1],
  ["with a longer time", { "hermes/config.yaml": "audit: {retention_days: 500}" }, 2],
  ["with 0", { "hermes/config.yaml": "audit: {retention_days: 0}" }, 3],
  ["while the config is broken", { "hermes/config.yaml": "audit: {retention_days: forever}" }, 3],
  ["while a copy lacks them", { "managed/config.yaml": "audit: {syslog: 'unix:///nowhere/log'}" }, 3]
])("old files expire, or not, %s, and the chain stays whole", async (_, files, left) => {
  const world = makeWorld()
  for (const days of [600, 400]) {
    world.write(log, full)
    await world.library().run(record())
    const name = `hermes/logs/${archives(world).at(-1)}`
    fs.renameSync(world.path(name), world.path(name.replace(today(), daysAgo(days).slice(0, 10))))
    world.write("hermes/config.yaml", "audit: {retention_days: 0}")
  }
  // The mark keeps a sender from starting.
  for (const file of Object.entries({
    "hermes/config.yaml": "",
    ...files,
    [log]: full,
    "hermes/logs/audit.sender": ""
  }))
    world.write(...file)
  const { run } = world.library()
  await run(record())
  expect(archives(world)).toHaveLength(left)
  expect(await run(verify)).toMatchObject({ faults: [], entries: left })
  fs.rmSync(world.path(`hermes/logs/${archives(world)[0]}`))
  expect((await run(verify)).faults).toMatchObject([{ fault: "removed" }])
})

it("a log that cannot be compressed is still written, read and whole", async () => {
  const world = makeWorld({ [log]: full, "hermes/logs/audit.archives.hermes-lock": "a file", "managed/enforce": "" })
  const { run, warnings } = world.library()
  await run(recordRun())
  expect(await run(verify)).toMatchObject({ faults: [], entries: 2 })
  expect(warnings).toEqual([expect.stringContaining("Cannot rotate")])
})

it("a damaged archive is named, and the other files are still read", async () => {
  const world = makeWorld({ [log]: full })
  const { run, warnings } = world.library()
  await run(recordRun())
  const file = world.path(`hermes/logs/${archives(world)[0]}`)
  fs.writeFileSync(file, fs.readFileSync(file).fill(7, 100, 200))
  expect((await run(verify)).faults[0]).toMatchObject({ file, fault: "unreadable" })
  expect([await commands(run), warnings]).toEqual([["ls"], [expect.stringContaining(file)]])
})

it.each([
  ["a writer that died", () => `${spawnSync("true").pid}@${processSpace()}`, 0],
  ["a writer out of sight, some time ago", () => "1@elsewhere", 60]
])("the lock of %s is taken over", async (_, holder, age) => {
  const world = makeWorld({ [log]: "" })
  fs.symlinkSync(holder(), world.path("hermes/logs/audit.lock"))
  fs.lutimesSync(world.path("hermes/logs/audit.lock"), 0, Date.now() / 1000 - age)
  await world.library().run(record())
  expect(fs.readdirSync(world.path("hermes/logs"))).toEqual(["audit.head", "audit.jsonl"])
})

it("a writer that was killed before it updated the head forks nothing, and a new entry hides no removal", async () => {
  const world = makeWorld()
  const { run } = world.library()
  await run(record())
  const head = world.read("hermes/logs/audit.head")
  await run(record())
  world.write("hermes/logs/audit.head", head)
  fs.appendFileSync(world.path(log), `{"time":"${"x".repeat(500)}`)
  await run(record())
  expect(await run(verify)).toMatchObject({ faults: [], entries: 3, unfinished: 1 })
  world.write(log, world.read(log).replace(/.*\n.*\n$/, ""))
  await run(record())
  expect((await run(verify)).faults).toMatchObject([{ line: 3, fault: "removed" }])
})

it("a reader keeps its pages through a rotation", async () => {
  const world = makeWorld({ [log]: jsonLines([decision("old")]) + full })
  const read = Effect.gen(function* () {
    const pages = yield* (yield* AuditLog).read
    yield* record()
    return (yield* Effect.all(pages)).flat()
  })
  expect(await world.library().run(Effect.scoped(read))).toEqual([decision("old")])
  expect(archives(world)).toHaveLength(1)
})

const runsEach = sized(60, 625)

it(`eight processes append ${16 * runsEach} entries across rotations, some are killed, and the chain is whole`, async () => {
  const world = makeWorld({ [log]: `${" ".repeat(9 * 2 ** 20)}\n` })
  const outfile = world.path("writer.cjs")
  buildSync({
    entryPoints: ["test/layers/audit/writer.ts"],
    bundle: true,
    platform: "node",
    outfile,
    logLevel: "error"
  })
  const start = (user, count, ...death) => {
    const child = spawn(process.execPath, [outfile, world.path("hermes"), user, count, ...death], { stdio: "inherit" })
    onTestFinished(() => child.kill("SIGKILL"))
    return once(child, "close")
  }
  const users = [..."abcdefgh"]
  // Each place is first held by a writer that dies with the lock: inside a line, before its break, or before the head.
  const exits = await Promise.all(
    users.map(async (user, at) => [
      await start("killed", "99", String(9 + 11 * at), ["0.5", "0.9999", "1"][at % 3]),
      await start(user, String(runsEach))
    ])
  )
  expect(exits).toEqual(
    users.map(() => [
      [null, "SIGKILL"],
      [0, null]
    ])
  )

  const { run } = world.library()
  const all = (await run(everything)).flat()
  const expected = Array.from({ length: runsEach }, (_, index) => [`${index} decision`, `${index} outcome`]).flat()
  for (const user of users) {
    const own = all.filter((entry) => entry.user === user)
    expect(own.map(({ command, event }) => `${Number.parseInt(command, 10)} ${event}`)).toEqual(expected)
  }
  expect(archives(world).length).toBeGreaterThan(sized(0, 1))
  expect(await run(verify)).toMatchObject({ faults: [], entries: all.length, unfinished: 3 })

  const file = world.path(`hermes/logs/${archives(world)[0]}`)
  const lines = gunzipSync(fs.readFileSync(file)).toString().split("\n")
  const at = lines.findIndex((line) => line.includes('"seq":300,'))
  fs.writeFileSync(file, gzipSync(lines.with(at, lines[at].replace("xx", "xy")).join("\n")))
  const { status, stdout } = await world.hermes("audit", "verify")
  expect([status, stdout.split("\n")[1]]).toEqual([
    1,
    `${file}, line ${at + 1}: changed: the line does not match its hash.`
  ])
})
