import * as LanguageModel from "@effect/ai/LanguageModel"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Metric from "effect/Metric"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import { expect, it } from "vitest"
import * as Hermes from "../src/index.js"
import { callTool } from "../src/programs/agent/tools.js"
import { inMemory } from "../src/testing.js"
import { eventually, makeWorld, sleeper } from "./support/world.js"

it("analyses and decides without a profile, on the files' own text", () => {
  const verdict = (command, files, shell) =>
    Hermes.decide(Hermes.analyse(command, shell), Either.getOrThrow(Hermes.policyOf(files))).verdict
  expect(Hermes.analyse("make && git push -f").findings).toMatchObject([{ rule: "git.force-push", start: 8, end: 19 }])
  expect(Hermes.decide(Hermes.analyse("git push -f")).verdict).toBe("ask")
  expect(verdict("git push -f", { config: "approvals: {mode: off}" })).toBe("allow")
  expect(
    verdict("git push -f", { config: "approvals: {mode: off}", managed: { config: "approvals: {mode: manual}" } })
  ).toBe("ask")
  expect(verdict("rm -rf $TARGET", {}, { variables: { TARGET: "/usr" } })).toBe("block")
  expect(Hermes.policyOf({ managed: { config: "approvals: [" } }).left).toBeInstanceOf(Hermes.PolicyUnavailable)
})

it("runs a program in memory, under the real policy", async () => {
  const { layer, executions, decisions } = inMemory({
    profiles: {
      work: {
        config: "terminal: {backend: ssh, ssh_host: box, env_passthrough: [MY_TOKEN]}",
        env: "MY_TOKEN=abc123xyz\nOPENAI_API_KEY=sk-0\n"
      }
    },
    respond: ({ command }) => ({ stdout: `ran ${command}`, exitCode: 3 })
  })
  const approver = () => Effect.succeed("once")
  const results = await Effect.forEach(["ls", "git push -f", "reboot"], (command) =>
    Effect.merge(Hermes.runCommand(command))
  ).pipe(Hermes.withSession({ approver }), Hermes.withProfile("work"), Effect.provide(layer), Effect.runPromise)
  expect(results).toMatchObject([
    { stdout: "ran ls", exitCode: 3, backend: "ssh" },
    { exitCode: 3 },
    { _tag: "CommandRefused" }
  ])
  expect(decisions.map(({ by }) => by)).toEqual(["rules", "human", "floor"])
  expect(executions).toMatchObject([
    { command: "ls", profile: "work", variables: { MY_TOKEN: "abc123xyz" } },
    { command: "git push -f" }
  ])
  expect(executions[0].variables).not.toHaveProperty("OPENAI_API_KEY")
})

it("gives a model the tools as a toolkit", async () => {
  const world = makeWorld()
  const offered = []
  const model = LanguageModel.make({
    generateText: ({ tools }) => {
      offered.push(...tools.map(({ name }) => name))
      return Effect.succeed([
        { type: "tool-call", id: "1", name: "write_file", params: { path: "a", content: "b" } },
        { type: "tool-call", id: "2", name: "read_file", params: { path: ".env", limit: null } }
      ])
    },
    streamText: () => Stream.empty
  })
  const { toolResults } = await world
    .library()
    .run(Effect.flatMap(model, ({ generateText }) => generateText({ prompt: "go", toolkit: Hermes.toolkit })))
  expect(toolResults).toMatchObject([
    { isFailure: false, result: { bytes_written: 1 } },
    { isFailure: true, result: { error: expect.stringContaining("Read denied") } }
  ])
  expect([world.read("project/a"), offered.length]).toEqual(["b", 14])
})

it("reports spans and metrics, with no command's text in them", async () => {
  const spans = []
  const native = await Effect.runPromise(Effect.tracer)
  const tracer = Tracer.make({
    context: native.context,
    span: (...parts) => spans[spans.push(native.span(...parts)) - 1]
  })
  const approver = () => Effect.succeed("once")
  const call = callTool("terminal", { command: "chmod 777 private-name" })
  await makeWorld({ "hermes/config.yaml": "approvals: {mode: manual}" })
    .library()
    .run(Effect.provide(call, Layer.setTracer(tracer)), { approver })
  expect(spans.map(({ name, parent }) => [name, parent.value?.name])).toEqual([
    ["hermes.tool", undefined],
    ["hermes.command", "hermes.tool"],
    ..."policy judge approval policy judge sandbox.open judge audit execute"
      .split(" ")
      .map((step) => [`hermes.${step}`, "hermes.command"])
  ])
  expect(Object.fromEntries(spans[1].attributes)).toEqual({
    verdict: "ask",
    decided_by: "human",
    allowed: "true",
    backend: "local",
    status: "ran"
  })
  const metrics = (await Effect.runPromise(Metric.snapshot)).map(({ metricKey }) => metricKey.name)
  expect(metrics).toEqual(expect.arrayContaining(["hermes_decisions", "hermes_tool_calls", "hermes_command_seconds"]))
})

it("offers web search under a name that @effect/ai-anthropic leaves alone", async () => {
  const { run } = makeWorld({ "hermes/.env": "SEARXNG_URL=http://127.0.0.1:1" }).library()
  const { tools, handle } = await run(Hermes.toolkit)
  expect([tools.search_web.name, "web_search" in tools]).toEqual(["search_web", false])
  expect((await run(handle("search_web", {}))).result.error).toContain("`query` is missing")
})

it("streams a command's output as it comes, and ends the command when its reader stops", async () => {
  const { run } = makeWorld().library()
  const text = ({ _tag, bytes, exitCode }) => `${_tag} ${bytes ? Buffer.from(bytes) : exitCode}`
  const events = (command, options) => Stream.map(Hermes.streamCommand(command, options), text)
  const all = await run(Stream.runCollect(events("cat; printf b >&2; exit 3", { stdin: "a" })))
  expect([[...all].toSorted(), [...all].at(-1)]).toEqual([["Exit 3", "Stderr b", "Stdout a"], "Exit 3"])

  const endless = sleeper()
  expect((await run(Stream.runHead(events(`${endless.command} & printf first; wait`)))).value).toBe("Stdout first")
  await eventually(() => endless.count() === 0)
  expect(await run(Effect.flip(Stream.runDrain(events("chmod 777 missing"))))).toBeInstanceOf(Hermes.CommandRefused)
})

it.each([
  [{}, false],
  [{ "managed/enforce": "" }, true]
])("gives its audit entries to a sink, and under %j also writes the file: %s", async (files, isWritten) => {
  const world = makeWorld({ ...files, "hermes/.env": "MY_TOKEN=abc123xyz789" })
  const entries = []
  await world.library({ auditSink: (entry) => Effect.sync(() => entries.push(entry)) }).sh("echo abc123xyz789")
  expect(entries).toMatchObject([
    { event: "decision", command: "echo [REDACTED]" },
    { event: "outcome", exit_code: 0 }
  ])
  expect(world.exists("hermes/logs/audit.jsonl")).toBe(isWritten)

  const { run, warnings } = world.library({ auditSink: () => Effect.fail({ state: "it is down" }) })
  await run(Effect.ignore(Hermes.runCommand("touch marker")))
  expect(warnings.join()).not.toContain("audit.jsonl")
  expect([world.exists("project/marker"), warnings.join().includes("it is down")]).toEqual([!isWritten, !isWritten])
})

it("keeps refusals and outcomes in an enforced audit file when the sink fails on them", async () => {
  const world = makeWorld({ "managed/enforce": "", "hermes/config.yaml": "approvals: {deny: ['touch *']}" })
  const auditSink = ({ status }) => (status === null ? Effect.void : Effect.fail(new Error("it is down")))
  const { run } = world.library({ auditSink })
  await run(Effect.ignore(Effect.zip(Hermes.runCommand("true"), Hermes.runCommand("touch marker"))))
  const lines = world.read("hermes/logs/audit.jsonl").trim().split("\n")
  expect(lines.map((line) => JSON.parse(line).status)).toEqual([null, "ran", "refused"])
})

it.each([
  ["DirectoryGone", "hermes.execute", {}],
  [
    "BackendFailed",
    "hermes.sandbox.open",
    { backend: "ssh", ssh_host: "127.0.0.1", ssh_port: 1, ssh_user: "u", ssh_key: "/abc123xyz789" }
  ]
])("keeps a secret that %s quotes out of %s and every other span", async (tag, step, terminal) => {
  const spans = []
  const native = Effect.runSync(Effect.tracer)
  const tracer = Tracer.make({
    context: native.context,
    span: (...parts) => spans[spans.push(native.span(...parts)) - 1]
  })
  const files = { "hermes/.env": "MY_TOKEN=abc123xyz789", "hermes/config.yaml": JSON.stringify({ terminal }) }
  const call = Effect.flip(Hermes.runCommand("true", { directory: "abc123xyz789" }))
  const error = await makeWorld(files)
    .library()
    .run(Effect.provide(call, Layer.setTracer(tracer)))
  expect([error._tag, error.message]).toEqual([tag, expect.stringContaining("[REDACTED]")])
  const failures = spans.flatMap(({ name, status: { exit } }) =>
    exit._tag === "Failure" ? [[name, Cause.pretty(exit.cause) + JSON.stringify(exit)]] : []
  )
  expect(failures).toContainEqual([step, expect.stringContaining(tag)])
  expect(failures.join()).not.toContain("abc123xyz789")
})

it("runs the profile's shell hooks around a call through the toolkit", async () => {
  const hooks = { pre_tool_call: [{ command: `echo '{"action": "block", "message": "Not today."}'` }] }
  const world = makeWorld({ "hermes/config.yaml": JSON.stringify({ hooks, hooks_auto_accept: true }) })
  const call = Effect.flatMap(Hermes.toolkit, ({ handle }) => handle("terminal", { command: "touch marker" }))
  expect([(await world.library().run(call)).result, world.exists("project/marker")]).toEqual([
    { error: "Not today." },
    false
  ])
})
