import * as Prompt from "@effect/ai/Prompt"
import * as Tool from "@effect/ai/Tool"
import * as Toolkit from "@effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import * as ModelsHttp from "../../../src/layers/agent/ModelsHttp.js"
import { Models } from "../../../src/services/agent/Models.js"
import { anthropicMessage, completion, startModelServer } from "../../support/modelServer.js"

const tools = Toolkit.make(
  Tool.make("double", { description: "Doubles.", parameters: { n: Schema.Number }, success: Schema.Number })
)
const toolkit = Effect.provide(tools, tools.toLayer({ double: ({ n }) => Effect.succeed(n * 2) }))
const apiKey = Redacted.make("key-123456")

const using = (spec, use) =>
  Effect.flatMap(Models, (models) => models.open({ model: "m", apiKey, ...spec })).pipe(
    Effect.flatMap(use),
    Effect.provideService(Models, ModelsHttp.models),
    Effect.runPromise
  )
const chat = ({ baseUrl }, use, spec) => using({ protocol: "chat-completions", baseUrl, ...spec }, use)
const messages = ({ origin }, use) => using({ protocol: "anthropic-messages", baseUrl: origin }, use)
const hello = (model) => model.generateText({ prompt: "hi" })
const streamed = (model) => {
  const texts = []
  const reply = model.streamReply(Prompt.make("hi"), [], (text) => Effect.sync(() => void texts.push(text)))
  return Effect.map(reply, (end) => ({ ...end, texts, text: texts.join("") }))
}
const failing = (use) => (model) => Effect.flip(use(model))
const delta = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] })
const resultsOf = (parts) => parts.filter(({ type }) => type === "tool-result").map(({ id, result }) => [id, result])

describe("Chat Completions", () => {
  it("sends the model, the messages and the key, and nothing else", async () => {
    const server = await startModelServer("hello")
    expect((await chat(server, hello)).text).toBe("hello")
    await chat(server, hello, { apiKey: undefined })
    const [first, second] = server.requests
    expect(first).toMatchObject({ method: "POST", path: "/v1/chat/completions" })
    expect(first.body).toEqual({ model: "m", messages: [{ role: "user", content: "hi" }] })
    expect([first.headers.authorization, second.headers.authorization]).toEqual(["Bearer key-123456", undefined])
    expect(first.headers.traceparent).toBeUndefined()
  })

  it.each([
    [completion(null, { finish_reason: null }), "", "unknown"],
    [completion("a", { finish_reason: "eos_token", logprobs: null }), "a", "other"],
    [
      completion([
        { type: "thinking", thinking: [] },
        { type: "text", text: "a" }
      ]),
      "a",
      "unknown"
    ],
    [{ body: JSON.stringify(completion("a").json) }, "a", "unknown"],
    [
      {
        json: {
          id: 7,
          created: "now",
          usage: { prompt_tokens: null },
          error: null,
          choices: [{ message: { content: "a", tool_calls: null, reasoning_content: "hm" }, finish_reason: "length" }]
        }
      },
      "a",
      "length"
    ]
  ])("reads %j", async (reply, text, finishReason) => {
    const response = await chat(await startModelServer(reply), hello)
    expect([response.text, response.finishReason]).toEqual([text, finishReason])
  })

  it.each([
    [{ body: "<html>" }, "MalformedOutput"],
    [{ json: { choices: [] } }, "MalformedOutput"],
    [{ json: { error: { message: "upstream" } } }, "UnknownError"],
    [{ status: 500, body: "down" }, "HttpResponseError"]
  ])("fails on %j, and the error holds no key", async (reply, tag) => {
    const error = await chat(await startModelServer(reply), failing(hello))
    expect(error._tag).toBe(tag)
    expect(JSON.stringify(error)).not.toContain("key-123456")
  })

  it("runs tool calls and sends their results back", async () => {
    const tool_calls = [
      { id: "a", function: { name: "double", arguments: '{"n":2}' } },
      { function: { name: "double", arguments: { n: 5 } } }
    ]
    const server = await startModelServer({ json: { choices: [{ message: { content: null, tool_calls } }] } }, "done")
    await chat(server, (model) =>
      Effect.flatMap(model.generateText({ prompt: "hi", toolkit }), ({ content }) =>
        model.generateText({ prompt: Prompt.merge(Prompt.make("hi"), Prompt.fromResponseParts(content)), toolkit })
      )
    )
    const { tools: offered, messages: sent } = server.requests[1].body
    expect(offered).toMatchObject([
      { function: { name: "double", description: "Doubles.", parameters: { required: ["n"] } } }
    ])
    expect(sent.slice(1)).toMatchObject([
      { role: "assistant", content: null, tool_calls: [tool_calls[0], { function: { arguments: '{"n":5}' } }] },
      { role: "tool", tool_call_id: "a", content: "4" },
      { role: "tool", tool_call_id: sent[1].tool_calls[1].id, content: "10" }
    ])
  })

  it("asks for an object by its schema", async () => {
    const server = await startModelServer('{"n":1}')
    const schema = Schema.Struct({ n: Schema.Number })
    expect((await chat(server, (model) => model.generateObject({ prompt: "hi", schema }))).value).toEqual({ n: 1 })
    expect(server.requests[0].body.response_format.json_schema.schema.required).toEqual(["n"])
  })

  it("refuses a file instead of leaving it out", async () => {
    const server = await startModelServer("a")
    const prompt = [{ role: "user", content: [{ type: "file", mediaType: "image/png", data: "AA==" }] }]
    expect(
      (
        await chat(
          server,
          failing((model) => model.generateText({ prompt }))
        )
      )._tag
    ).toBe("MalformedInput")
    expect(server.requests).toEqual([])
  })

  it("streams text, and puts tool calls together from their pieces", async () => {
    const call = (index, id, name, text) => delta({ tool_calls: [{ index, id, function: { name, arguments: text } }] })
    const events = [
      delta({ role: "assistant", content: "" }),
      delta({ content: "hé" }),
      delta({ content: "llo" }),
      call(0, "a", "double", '{"n"'),
      call(1, "b", "double", '{"n":2}'),
      call(0, null, null, ":1}"),
      call(1, "c", "double", '{"n":3}'),
      delta({}, "tool_calls"),
      { choices: [], usage: { total_tokens: 9 } },
      "[DONE]"
    ]
    expect(await chat(await startModelServer({ events }), streamed)).toMatchObject({
      text: "héllo",
      calls: ["a", "b", "c"].map((id, at) => ({ id, name: "double", input: { n: at + 1 } })),
      finish: { reason: "tool-calls", usage: { totalTokens: 9 } }
    })
  })

  it.each([
    [{ events: [delta({ content: "a" }), "[DONE]"] }],
    [{ events: [delta({ content: "a" }, "stop")] }],
    [completion("a")]
  ])("takes %j for a finished stream", async (reply) => {
    expect((await chat(await startModelServer(reply), streamed)).texts).toEqual(["a"])
  })

  it.each(["\n", "\r\n", "\r"])("reads a burst whose lines end in %j in few pieces, and loses nothing", async (end) => {
    const words = Array.from({ length: 3000 }, (_, at) => `${"€".repeat(20)}${at}`)
    const events = [...words.map((content) => delta({ content })), delta({}, "stop")]
    const body = events.map((event) => `data: ${JSON.stringify(event)}`).join(`${end}${end}: comment${end}`)
    const { text, texts, finish } = await chat(await startModelServer({ body }), streamed)
    expect([text, finish.reason]).toEqual([words.join(""), "stop"])
    expect(texts.length).toBeLessThan(300)
  })

  it("fails on a stream that breaks off", async () => {
    const server = await startModelServer({ events: [delta({ content: "a" })] })
    expect((await chat(server, failing(streamed))).description).toBe("The reply ended early.")
  })
})

describe("Anthropic Messages", () => {
  it("sends the key in its own header, and runs tool calls", async () => {
    const server = await startModelServer(
      anthropicMessage([{ type: "tool_use", id: "a", name: "double", input: { n: 2 } }])
    )
    const { content } = await messages(server, (model) => model.generateText({ prompt: "hi", toolkit }))
    expect(resultsOf(content)).toEqual([["a", 4]])
    expect(server.requests[0]).toMatchObject({
      path: expect.stringMatching(/^\/v1\/messages/),
      headers: { "x-api-key": "key-123456" },
      body: { model: "m", tools: [{ name: "double" }] }
    })
  })

  it("streams", async () => {
    const events = [
      { type: "message_start", message: { ...anthropicMessage([]).json, stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "hello" } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn", stop_sequence: null }, usage: { output_tokens: 1 } },
      { type: "message_stop" }
    ]
    expect((await messages(await startModelServer({ events }), streamed)).texts).toEqual(["hello"])
  })

  it("keeps the key out of its errors", async () => {
    const error = await messages(await startModelServer({ status: 500, body: "down" }), failing(hello))
    expect(error.response.status).toBe(500)
    expect(JSON.stringify(error)).not.toContain("key-123456")
  })
})

it.each([
  ["Chat Completions", chat],
  ["Anthropic Messages", messages]
])("%s follows no redirect", async (_, call) => {
  const elsewhere = await startModelServer("hello")
  const server = await startModelServer({ status: 307, headers: { location: elsewhere.baseUrl } })
  for (const use of [hello, streamed]) expect((await call(server, failing(use))).response.status).toBe(307)
  expect(elsewhere.requests).toEqual([])
})
