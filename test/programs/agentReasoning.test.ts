import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { fitHistory } from "../../src/domain/agent/history.js"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { makeWorld } from "../support/world.js"

const call = streamed("", [["terminal", { command: "true" }]])
const anthropic = "  api_mode: anthropic_messages\n"

const open = async (replies, config = "") => {
  const server = await startModelServer(...replies)
  const world = makeWorld({ "hermes/config.yaml": server.config + config })
  const { run } = world.library()
  const turn = (spec) => run(Effect.merge(runTurn("one", "go", undefined, [], spec)))
  const replayed = () => server.requests.at(-1).body.messages.find(({ role }) => role === "assistant")
  return { server, turn, replayed }
}

const after =
  (...deltas) =>
  (request) => ({ events: [...deltas.map((delta) => ({ choices: [{ delta }] })), ...call(request).events] })

const refusal = (message) => ({ status: 400, json: { error: { message } } })

const endingWith = (stop_reason) => (request) => ({
  events: streamed("Hal")(request).events.map((event) =>
    event.type === "message_delta" ? { ...event, delta: { stop_reason } } : event
  )
})

it("sends `reasoning_content` back in this turn and later ones, to the same model alone", async () => {
  const thinks = after({ reasoning_content: "Let me " }, { reasoning_content: "look." }, { reasoning_content: null })
  const { server, turn, replayed } = await open([thinks, streamed("Done.")])
  expect([(await turn()).reply, replayed().reasoning_content]).toEqual(["Done.", "Let me look."])
  await turn()
  expect(replayed().reasoning_content).toBe("Let me look.")
  await turn({ protocol: "chat-completions", baseUrl: server.baseUrl, model: "another" })
  expect(Object.keys(replayed())).toEqual(["role", "content", "tool_calls"])
})

it("joins the pieces of each block of `reasoning_details`, and no two blocks", async () => {
  const [text, summary] = [{ type: "reasoning.text", index: 0 }, { type: "reasoning.summary" }]
  const sealed = { type: "reasoning.encrypted", data: "x" }
  const pieces = [
    ...[{ text: "a", signature: "" }, { text: "b" }, { signature: "s" }, { text: "c" }].map((each) => ({
      ...text,
      ...each
    })),
    ...["d", "e"].map((each) => ({ ...summary, summary: each })),
    ...[sealed, sealed, null]
  ]
  const { turn, replayed } = await open([after(...pieces.map((each) => ({ reasoning_details: [each] }))), "Done."])
  await turn()
  expect(replayed().reasoning_details).toEqual([
    { ...text, text: "ab", signature: "s" },
    { ...text, text: "c" },
    { ...summary, summary: "de" },
    sealed,
    sealed
  ])
})

it("keeps each call's `extra_content` with that call", async () => {
  const extra_content = { google: { thought_signature: "c2ln" } }
  const named = { name: "terminal", arguments: '{"command":"true"}' }
  const tool_calls = [
    { id: "", function: named, extra_content },
    { id: "", function: named }
  ]
  const { turn, replayed } = await open([{ json: { choices: [{ message: { tool_calls } }] } }, "Done."])
  await turn()
  expect(replayed().tool_calls.map((each) => each.extra_content)).toEqual([extra_content, undefined])
})

it("sends Anthropic its signed and its redacted thinking, before the call", async () => {
  const thinks = (request) => {
    const [start, ...rest] = call(request).events
    const blocks = [
      { type: "content_block_start", index: 7, content_block: { type: "thinking", thinking: "", signature: "" } },
      { type: "content_block_delta", index: 7, delta: { type: "thinking_delta", thinking: "Hm." } },
      { type: "content_block_delta", index: 7, delta: { type: "signature_delta", signature: "c2ln" } },
      { type: "content_block_stop", index: 7 },
      { type: "content_block_start", index: 8, content_block: { type: "redacted_thinking", data: "x" } },
      { type: "content_block_stop", index: 8 }
    ]
    return { events: [start, ...blocks, ...rest] }
  }
  const { turn, replayed } = await open([thinks, streamed("Done.")], anthropic)
  await turn()
  expect(replayed().content).toMatchObject([
    { type: "thinking", thinking: "Hm.", signature: "c2ln" },
    { type: "redacted_thinking", data: "x" },
    { type: "tool_use" }
  ])
})

it("asks once more without the reasoning where the server refuses it", async () => {
  const unsupported = refusal("property 'reasoning_content' is unsupported")
  const strict = (request) => (JSON.stringify(request.body).includes("reasoning_content") ? unsupported : "Done.")
  const lenient = await open([after({ reasoning_content: "" }), strict])
  expect([(await lenient.turn()).reply, lenient.server.requests.length]).toEqual(["Done.", 3])
  const never = await open([after({ reasoning_content: "" }), unsupported])
  expect([(await never.turn()).reason, never.server.requests.length]).toEqual([expect.stringContaining("400"), 3])
})

it("gives Anthropic only ids that it takes, after another server made them", async () => {
  const tool_calls = [{ id: "functions.terminal:0", function: { name: "terminal", arguments: '{"command":"true"}' } }]
  const { server, turn } = await open([{ json: { choices: [{ message: { tool_calls } }] } }, streamed("Done.")])
  await turn()
  await turn({ protocol: "anthropic-messages", baseUrl: server.origin, model: "claude" })
  expect(JSON.stringify(server.requests.at(-1).body).match(/functions.terminal.0/g)).toEqual(
    Array(2).fill("functions_terminal_0")
  )
})

it("sends less when Anthropic's window fills during a reply, and says when a filter stopped one", async () => {
  const { server, turn } = await open([endingWith("model_context_window_exceeded"), endingWith("refusal")], anthropic)
  expect(await turn()).toMatchObject({ reply: "Hal", ending: "filter" })
  expect(JSON.stringify(server.requests[1].body)).not.toContain("does not exist")
})

it("drops reasoning that cannot fit, and never cuts it", () => {
  const reasoning = { by: "m", thoughts: [{ text: "x".repeat(5000), options: {} }] }
  const messages = [
    { role: "user", text: "go" },
    { role: "assistant", text: "", calls: [{ id: "1", name: "terminal", input: {} }], reasoning }
  ]
  expect([9000, 2000].map((budget) => fitHistory(messages, budget)[1].reasoning)).toEqual([reasoning, undefined])
})

it("turns reasoning off for a model that takes no tools with it, for the rest of the turn", async () => {
  const words =
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."
  const reply = (request) =>
    request.body.reasoning_effort !== "none" ? refusal(words) : request.body.messages[2] ? "Done." : call(request)
  const { server, turn } = await open([reply])
  expect([(await turn()).reply, server.requests.length]).toEqual(["Done.", 3])
  const never = await open([refusal(words)])
  expect([(await never.turn()).reason, never.server.requests.length]).toEqual([expect.stringContaining("400"), 2])
})

it("sends back the reasoning of a final answer too, and a blank one where the server wants it and there is none", async () => {
  const answer = { json: { choices: [{ message: { content: "Done.", reasoning_content: "So." } }] } }
  const strict = ({ body }) =>
    body.messages.some(({ role, reasoning_content }) => role === "assistant" && !reasoning_content)
      ? refusal("The `reasoning_content` in the thinking mode must be passed back to the API.")
      : answer
  const { server, turn } = await open([call, strict])
  expect([(await turn()).reply, (await turn()).reply]).toEqual(["Done.", "Done."])
  expect(server.requests.at(-1).body.messages.flatMap((each) => each.reasoning_content ?? [])).toEqual([" ", "So."])
})

it("sends back thinking that has no signature, and passes over what it does not know", async () => {
  const thinks = (request) => {
    const blocks = [
      { type: "message_start", message: { id: "1", usage: null } },
      { type: "content_block_start", index: 7, content_block: { type: "thinking", thinking: "" } },
      { type: "content_block_delta", index: 7, delta: { type: "thinking_delta", thinking: "Hm." } },
      { type: "content_block_start", index: 8, content_block: { type: "novelty", text: "unseen" } },
      { type: "ping" }
    ]
    return { events: [...blocks, ...call(request).events.slice(1)] }
  }
  const { turn, replayed } = await open([thinks, endingWith("novel_reason")], anthropic)
  expect(await turn()).toMatchObject({ reply: "Hal", ending: "done" })
  expect(replayed().content).toEqual([
    { type: "thinking", thinking: "Hm." },
    expect.objectContaining({ name: "terminal" })
  ])
})

it.each([
  ["max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens for claude-x-20250514", 32_000],
  ["input length and `max_tokens` exceed context limit: 188240 + 64000 > 200000", 11_760],
  ["Range of max_tokens should be [1, 16384]", 16_384],
  ["max_tokens is too high", 8192]
])("asks Anthropic for a long reply, and after %j for %d tokens", async (words, limit) => {
  const { server, turn } = await open([refusal(words), streamed("Done.")], anthropic)
  expect((await turn()).reply).toBe("Done.")
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([64_000, limit])
})
