import * as LanguageModel from "@effect/ai/LanguageModel"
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
import { makeWorld } from "./support/world.js"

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
  expect([world.read("project/a"), offered.length]).toEqual(["b", 13])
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
    ["hermes.approval", "hermes.command"],
    ["hermes.sandbox.open", "hermes.command"]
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
