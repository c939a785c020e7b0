import { execFileSync } from "node:child_process"
import { appendFileSync } from "node:fs"
import { parseArgs } from "node:util"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { expect, it } from "vitest"
import { toQuery } from "../../src/cli/audit/query.js"
import { listCommands } from "../../src/programs/approvals/listCommands.js"
import { daysAgo, decision, jsonLines, outcome } from "../support/audit.js"
import { eventually, makeWorld } from "../support/world.js"

const log = "hermes/logs/audit.jsonl"
const range = (from, to) => Array.from({ length: to - from }, (_, index) => String(from + index))
const runs = (ids, fields) => ids.flatMap((id) => [decision(id, fields), outcome(id, fields)])
const ids = async (world, ...flags) => (await world.json("audit", "--json", ...flags)).map(({ id }) => id)
const flagTypes = {
  ...Object.fromEntries(
    "since verdict rule user surface backend decided-by search limit"
      .split(" ")
      .map((name) => [name, { type: "string" }])
  ),
  refused: { type: "boolean" }
}
const refused = { verdict: "ask", allowed: false, status: "refused", decided_by: "human", rule: "git.force-push" }

it("each command is one row, in the order of the decisions", async () => {
  const world = makeWorld({
    [`${log}.1`]: jsonLines([outcome("a", { status: "timeout", exit_code: 124 }), decision("b")]),
    [log]: jsonLines([decision("c", refused), decision("d"), outcome("b", { exit_code: 2, time: daysAgo(0) })])
  })
  expect(await world.hermes("audit")).toMatchObject({
    status: 0,
    stderr: "",
    stdout: `TIME                  USER  SURFACE  BACKEND  VERDICT  BY     RULE            RESULT      COMMAND
2026-01-31T09:00:00Z  ada   exec     local    allow    rules  -               timeout     echo a
2026-01-31T09:00:00Z  ada   exec     local    allow    rules  -               exit 2      echo b
2026-01-31T09:00:00Z  ada   exec     local    ask      human  git.force-push  refused     echo c
2026-01-31T09:00:00Z  ada   exec     local    allow    rules  -               unfinished  echo d
`
  })
  const { event: _, ...merged } = outcome("b", { exit_code: 2 })
  expect((await world.json("audit", "--json"))[1]).toEqual(merged)
  expect(await ids(world, "--limit", "2")).toEqual(["c", "d"])
})

it("with no log there are no rows, and nothing is created", async () => {
  const world = makeWorld()
  expect(await world.hermes("audit")).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("No ") })
  expect(await world.json("audit", "--json")).toEqual([])
  expect(world.exists("hermes/logs")).toBe(false)
})

it("the limit counts commands from the end, across files", async () => {
  const world = makeWorld({
    [`${log}.3`]: jsonLines([decision("slow"), ...runs(range(0, 3000), { cwd: "/日本語" })]),
    [`${log}.1`]: jsonLines(runs(range(3000, 6000))),
    [log]: jsonLines([...runs(range(6000, 6010)), outcome("slow", { exit_code: 7 })])
  })
  expect(await ids(world)).toEqual(range(5960, 6010))
  expect(await ids(world, "--limit", "4000")).toEqual(range(2010, 6010))
  const all = await world.json("audit", "--json", "--limit", "0")
  expect(all.map(({ id, exit_code }) => [id, exit_code])).toEqual([["slow", 7], ...range(0, 6010).map((id) => [id, 0])])
  const { stdout, stderr } = await world.hermes("audit", "--limit", "0")
  expect([stdout.match(/\n/g).length, stdout.match(/^TIME/gm).length, stderr]).toEqual([6012, 1, ""])
})

it("a log larger than the heap is listed whole", async () => {
  const world = makeWorld({ [log]: jsonLines(range(0, 6000).map((id) => decision(id, { command: "x".repeat(7900) }))) })
  const env = { NODE_OPTIONS: "--max-old-space-size=40" }
  const { stdout } = await world.start(["audit", "--json", "--limit", "0"], { env }).done
  expect(JSON.parse(stdout)).toHaveLength(6000)
})

it.each([
  [["--since", "2h"], ["new"]],
  [
    ["--since", "7d"],
    ["week", "new"]
  ],
  [
    ["--since", "2020-01-02"],
    ["no", "week", "new"]
  ],
  [
    ["--since", "2020-01-02T12:00+02:00"],
    ["no", "week", "new"]
  ],
  [
    ["--since", "2020-01-02 12:00"],
    ["week", "new"]
  ],
  [["--verdict", "ask"], ["no"]],
  [["--rule", "second"], ["no"]],
  [
    ["--user", "bo"],
    ["old", "week"]
  ],
  [["--user", "bo", "--limit", "1"], ["week"]],
  [["--user", "bo", "--backend", "ssh"], ["old"]],
  [["--surface", "cron"], ["new"]],
  [["--decided-by", "human"], ["no"]],
  [["--refused"], ["no"]],
  [["--search", "O WEEK"], ["week"]],
  [["--search", ".*"], []]
])("%j selects %j", async (flags, expected) => {
  const world = makeWorld({
    [log]: jsonLines([
      ...runs(["old"], { time: "2020-01-01T23:59:59.000Z", user: "bo", backend: "ssh" }),
      decision("no", { ...refused, time: "2020-01-02T11:00:00.000Z", rules: ["git.force-push", "second"] }),
      ...runs(["week"], { time: daysAgo(6), user: "bo" }),
      ...runs(["new"], { time: daysAgo(0.01), surface: "cron" })
    ])
  })
  const { values } = parseArgs({ args: flags, options: flagTypes })
  const query = Either.getOrThrow(toQuery({ ...values, decidedBy: values["decided-by"] }, Date.now()))
  const found = []
  await world.library().run(listCommands(query, (rows) => Effect.sync(() => found.push(...rows.map(({ id }) => id)))))
  expect(found).toEqual(expected)
})

it.each([
  ["--since", "30", "30m"],
  ["--since", "01/02/2026", "2026-01-31"],
  ["--since", "2026-02-30", "2026-01-31"],
  ["--verdict", "deny", "allow, ask, block"],
  ["--decided-by", "humn", "Did you mean"],
  ["--limit", "-1", "0 for all"]
])("%s %s is a usage error", async (flag, value, fix) => {
  const result = await makeWorld().hermes("audit", flag, value)
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(fix) })
})

it("no field can steer the terminal or hide text", async () => {
  const text = "a\x1b[2K\r\n\u202e\u200b\x9bb"
  const world = makeWorld({ [log]: jsonLines([decision("a", { command: text, user: text })]) })
  const [table, json] = await Promise.all([world.hermes("audit"), world.hermes("audit", "--json")])
  expect(table.stdout).toContain("a\\u001b[2K\\u000d\\n\\u202e\\u200b\\u009bb\n")
  expect(table.stdout + json.stdout).toMatch(/^([ -~]+\n){3}$/)
  expect(JSON.parse(json.stdout)[0].command).toBe(text)
})

it("a value that has since become a known secret is hidden", async () => {
  const world = makeWorld({ [log]: jsonLines([decision("Zq9-value")]), "hermes/.env": "NPM_TOKEN=Zq9-value\n" })
  expect(await world.json("audit", "--json")).toMatchObject([{ command: "echo [REDACTED]" }])
})

it("damaged lines are skipped with one warning, and a BOM, CRLF and blank lines are no damage", async () => {
  const world = makeWorld({
    [`${log}.2`]: `\ufeff${jsonLines(runs(["a"]))}\n`.replaceAll("\n", "\r\n"),
    [`${log}.1`]: `null\n{"id":1}\n${"\0".repeat(3 * 2 ** 20)}\n${jsonLines(runs(["b"]))}`,
    [log]: `{"time":"20${jsonLines([decision("c"), decision("d")]).trim()}`
  })
  const { status, stdout, stderr } = await world.hermes("audit", "--json")
  expect([status, JSON.parse(stdout).map(({ id }) => id)]).toEqual([0, ["a", "b", "c", "d"]])
  expect(stderr).toMatch(/^hermes: warning: Skipped 4 damaged lines in [^\n]+\n$/)
})

it("a log that cannot be read is an error that names it", async () => {
  const world = makeWorld({ [log]: jsonLines(runs(["a"])) })
  execFileSync("mkfifo", [world.path(`${log}.1`)])
  expect(await world.hermes("audit", "--json")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining(`${log}.1: it is not a regular file`)
  })
})

it("verify passes an old log that new entries continue, and names a removed line", async () => {
  const world = makeWorld({ [log]: jsonLines(runs(["old"])) })
  await world.library().sh("true")
  expect(await world.hermes("audit", "verify")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/whole: 2 entries, up to number 2 .*\n2 lines are older than the chain/)
  })
  world.write(log, world.read(log).split("\n").toSpliced(2, 1).join("\n"))
  const { status, stdout } = await world.hermes("audit", "verify", "--json")
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { ok: false, faults: [{ file: world.path(log), line: 3, fault: "removed" }] }
  ])
})

it("all profiles are listed in the order of time, and one that cannot be read is named", async () => {
  const at = (id, profile) => decision(id, { profile, time: daysAgo(10 - id) })
  const world = makeWorld({
    [log]: jsonLines([at(1, "default"), at(3, "default")]),
    "hermes/profiles/work/logs/audit.jsonl": jsonLines([at(2, "work"), at(4, "work")]),
    "hermes/profiles/odd/logs/audit.jsonl/file": "",
    ...{ "hermes/profiles/work/.env": "", "hermes/profiles/odd/.env": "" }
  })
  const { status, stdout, stderr } = await world.hermes("audit", "--all-profiles", "--limit", "3")
  expect(
    stdout
      .trim()
      .split("\n")
      .map((row) => row.split(/ +/)[1])
  ).toEqual(["PROFILE", "work", "default", "work"])
  expect([status, stderr]).toEqual([1, expect.stringContaining("Profile odd: Cannot read")])
})

it("--follow shows each new entry once, through a rotation", async () => {
  const world = makeWorld()
  const { sh } = world.library()
  await sh("echo before")
  const { printed } = world.start(["audit", "--follow", "--json", "--search", "echo"])
  const ran = () =>
    printed()
      .split("\n")
      .slice(0, -1)
      .map(JSON.parse)
      .filter(({ status }) => status === "ran")
  await eventually(() => ran().length === 1)
  await sh("echo one")
  appendFileSync(world.path(log), `${" ".repeat(10 * 2 ** 20)}\n`)
  for (const command of ["true", "echo two"]) await sh(command)
  await eventually(() => printed().match(/echo two.*"ran"/))
  expect(ran().map(({ command }) => command)).toEqual(["echo before", "echo one", "echo two"])
})

it("stats ranks rules and hosts by interruptions, and counts an answer about a host once", async () => {
  const host = { rule: "network.unlisted", command: "CONNECT example.com:443" }
  const world = makeWorld({
    [log]: jsonLines([
      ...runs(range(0, 4)),
      ...range(4, 7).map((id) => decision(id, refused)),
      ...runs(["7"], { ...refused, allowed: true }),
      ...runs(["8"], { verdict: "ask", rule: "delete.recursive", decided_by: "checkpoint" }),
      decision(9, { ...refused, ...host }),
      decision(10, { ...refused, ...host, decided_by: "network" })
    ])
  })
  expect((await world.hermes("audit", "stats")).stdout.split("\n")).toEqual([
    "10 decisions: 4 refused and 1 asked about, so 50.0% interrupted.",
    "",
    "RULE            REFUSED  ASKED",
    `git.force-push        3      1  ${"█".repeat(23)}${"▒".repeat(8)}`,
    "",
    "HOST            REFUSED  ASKED",
    `example.com           1      0  ${"█".repeat(8)}`,
    ""
  ])
})
