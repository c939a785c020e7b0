import * as Effect from "effect/Effect"
import { expect, it, onTestFinished, vi } from "vitest"
import { limitsFor } from "../../src/domain/agent/budget.js"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { Conversations } from "../../src/services/agent/Conversations.js"
import { key, serveApi, user } from "../support/api.js"
import { startGateway } from "../support/gateway.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { resolveFrom } from "../support/resolution.js"
import { makeWorld } from "../support/world.js"

/** The reply, from a server that counts 90 tokens in and 10 out. */
const counted = (reply) => (request) => {
  const { events } = reply(request)
  return { events: events.toSpliced(-1, 0, { choices: [], usage: { prompt_tokens: 90, completion_tokens: 10 } }) }
}
const [says, works] = [counted(streamed("Done.")), counted(streamed("", [["terminal", { command: "echo x >> ran" }]]))]

const setUp = async (replies, budget, files = {}) => {
  const model = await startModelServer(...replies)
  const world = makeWorld({
    "hermes/config.yaml": `${model.config}budget: {${budget}}\n`,
    "hermes/.env": `API_SERVER_KEY=${key}\nTELEGRAM_BOT_TOKEN=token-one\nTELEGRAM_ALLOWED_USERS=1,2\n`,
    ...files
  })
  return { model, world }
}

it.each([
  ["telegram", "telegram:1", 3],
  ["webhook", "webhook:ci", 3],
  ["cron", "telegram:1", 3],
  ["cron", undefined, 2],
  ["chat", undefined, 0],
  ["api", "api", 0]
])("by default, %s for %s has %i limits", (surface, who, count) => {
  expect(limitsFor(resolveFrom({}).resolution.settings, surface, who)).toHaveLength(count)
})

it("a turn ends at its limit, and `chat -q --json` says so", async () => {
  const { model, world } = await setUp([works], "tokens_per_turn: 150")
  const { status, stdout } = await world.hermes("chat", "-q", "go", "--json")
  expect([status, JSON.parse(stdout), model.requests.length]).toEqual([
    1,
    {
      ...{
        session_id: expect.any(String),
        ending: "budget",
        reply: "",
        footer: null,
        attachments: [],
        not_delivered: []
      },
      notice: expect.stringMatching(/^This turn has used 200 of 150 tokens.*budget\.tokens_per_turn/),
      tool_calls: Array(2).fill({
        name: "terminal",
        arguments: { command: "echo x >> ran" },
        error: null,
        exit_code: 0
      }),
      usage: { input_tokens: 180, output_tokens: 20, total_tokens: 200 }
    },
    2
  ])
  expect(await world.hermes("chat", "--json")).toMatchObject({ status: 2, stderr: expect.stringContaining("-q") })
})

it("each user has a day's tokens and the bots have theirs, through /new and a restart, and a pin holds", async () => {
  const pin = { "managed/config.yaml": "budget: {user_tokens_per_day: 200}\n" }
  const { model, world } = await setUp([says], "user_tokens_per_day: 0, bot_tokens_per_day: 300", pin)
  const first = await startGateway(world)
  const before = first.person("token-one", "1")
  for (const text of ["one", "two", "/new"]) await before.ask(text)
  await first.stop()
  const gateway = await startGateway(world)
  const [ann, bob] = ["1", "2"].map((each) => gateway.person("token-one", each))
  expect(await ann.ask("three")).toMatch(/^You have used 200 of 200 tokens today.*00:00 UTC.*user_tokens_per_day/)
  expect(await bob.ask("one")).toBe("Done.")
  expect(await bob.ask("two")).toMatch(/bots and jobs have used 300 of 300/)
  expect([await bob.ask("/usage"), model.requests.length]).toEqual([
    expect.stringContaining("You have used 100 of 200"),
    3
  ])
})

it("a day's limit stops a running turn, stores no message that it refuses, and ends with the day", async () => {
  const { world } = await setUp([works, says], "tokens_per_day: 100")
  const { run } = world.library()
  expect([await run(runTurn("a", "go")), await run(runTurn("b", "go"))]).toMatchObject([
    { ending: "budget", usage: { inputTokens: 90 } },
    { ending: "budget", usage: { inputTokens: 0 } }
  ])
  expect(await run(Effect.flatMap(Conversations, ({ messages }) => messages("b")))).toEqual([])
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 })
  onTestFinished(() => void vi.useRealTimers())
  expect((await run(runTurn("b", "go"))).reply).toBe("Done.")
})

it("a server that gives no count, and a reply that broke off, count by their length", async () => {
  const long = "x".repeat(3000)
  const { world } = await setUp([streamed(long, [], { cut: true }), streamed(long)], "")
  const { usage } = await world.library().run(runTurn("a", "go"))
  expect([usage.inputTokens > 1000, Math.round(usage.outputTokens / 100)]).toEqual([true, 20])
})

it("the chat API gives the whole turn's usage, in a stream if asked, and 429 at the limit", async () => {
  const { world } = await setUp([works, says], "tokens_per_day: 400")
  const { create } = await serveApi(world)
  expect((await create([user("go")])).usage).toEqual({ prompt_tokens: 180, completion_tokens: 20, total_tokens: 200 })
  const lastChunk = async (more) => {
    const chunks = []
    for await (const chunk of await create([user("go")], { stream: true, ...more })) chunks.push(chunk)
    return chunks.at(-1)
  }
  expect(await lastChunk({ stream_options: { include_usage: true } })).toMatchObject({
    choices: [],
    usage: { total_tokens: 100 }
  })
  expect(await lastChunk()).not.toHaveProperty("usage")
  await expect(lastChunk()).rejects.toMatchObject({ status: 429, code: "insufficient_quota" })
})
