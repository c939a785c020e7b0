import { expect, it } from "vitest"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { fakeNetwork, publicAddress, startSite } from "../support/web.js"
import { makeWorld } from "../support/world.js"

const base64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
const png = Buffer.from(base64, "base64")
const dataUrl = `data:image/png;base64,${base64}`
const hasPicture = ({ body }) => JSON.stringify(body).includes(base64)
const blind = (request) =>
  hasPicture(request)
    ? { status: 400, json: { error: { message: "image_url is not supported" } } }
    : streamed("Main, blind.")(request)

const open = (config, files = {}, network) => {
  const { run } = makeWorld({ "hermes/config.yaml": config, ...files }).library({ network })
  return { run, look: (image_url) => run(callTool("vision_analyze", { image_url, question: "What is it?" })) }
}

it("a question about a picture counts towards its turn's tokens", async () => {
  const costing = (tokens, reply) => (request) => ({
    events: [
      ...reply(request).events.slice(0, -1),
      { choices: [], usage: { prompt_tokens: tokens, completion_tokens: 1 } },
      "[DONE]"
    ]
  })
  const look = streamed("", [["vision_analyze", { image_url: dataUrl, question: "What is it?" }]])
  const model = await startModelServer(costing(10, look), costing(500, streamed("A dot.")))
  const turn = await open(`${model.config}budget: {tokens_per_turn: 100}`).run(runTurn("chat", "Look."))
  expect(turn).toMatchObject({ ending: "budget", usage: { inputTokens: 510 } })
})

it("takes a data URL, a path and a URL, each under its policy and the size limit", async () => {
  const model = await startModelServer(streamed("A dot."))
  const large = Buffer.concat([png, Buffer.alloc(4e6)])
  const site = await startSite(({ url }) =>
    url === "/away"
      ? { status: 302, headers: { location: "http://private.test/a.png" } }
      : { body: url === "/large" ? large : png }
  )
  const network = fakeNetwork([site], (host) => [host === "private.test" ? "10.0.0.7" : publicAddress])
  const files = {
    "project/a é.png": png,
    "project/large.png": large,
    "project/text.png": "text",
    "home/.ssh/a.png": png
  }
  const { look } = open(model.config, files, network)
  for (const source of [dataUrl, dataUrl.replace(/=+$/, "\n"), "a é.png", "http://public.test/a.png"])
    expect(await look(source)).toEqual({ success: true, analysis: "A dot." })
  const refusals = {
    "~/.ssh/a.png": /denied/i,
    "large.png": /limit of 3.75 MB/,
    "text.png": /not a PNG/,
    "missing.png": /missing.png/,
    "http://public.test/large": /limit of 3750000/,
    "http://public.test/away": /after a redirect/,
    "data:image/png,%89": /base64/,
    [`data:image/png;base64,${large.toString("base64")}`]: /limit of 3.75 MB/
  }
  for (const [source, error] of Object.entries(refusals)) expect((await look(source)).error).toMatch(error)
  expect(model.requests.map(hasPicture)).toEqual([true, true, true, true])
})

it("sends Anthropic its own kind of block", async () => {
  const model = await startModelServer(streamed("A dot."))
  await open(`${model.config}  api_mode: anthropic_messages`).look(dataUrl)
  expect(model.requests[0].body.messages[0].content[1]).toEqual({
    type: "image",
    source: { type: "base64", media_type: "image/png", data: base64 }
  })
})

it.each([
  ["a model that is known to see", "claude-5", "", streamed("Main."), "Main."],
  ["one that is said to", "own", "  supports_vision: true", streamed("Main."), "Main."],
  ["the other, for an unknown one", "own", "", streamed("Main."), "Other."],
  ["the other, by image_input_mode", "claude-5", "agent: {image_input_mode: text}", streamed("Main."), "Other."],
  ["the other, when the server refuses", "claude-5", "", blind, "Other."]
])("a picture goes to %s", async (_, name, more, reply, seenBy) => {
  const [main, other] = [await startModelServer(reply), await startModelServer(streamed("Other."))]
  const auxiliary = `auxiliary: {vision: {base_url: "${other.baseUrl}", model: eyes}}`
  const { look, run } = open(`${main.config.replace("test-model", name)}${more}\n${auxiliary}`)
  expect((await look(dataUrl)).analysis).toBe(seenBy)

  const id = "one"
  await run(runTurn(id, "Look", undefined, [], undefined, [{ mediaType: "image/png", bytes: png }]))
  const last = main.requests.at(-1)
  expect([hasPicture(last), JSON.stringify(last.body).includes("Other.")]).toEqual([
    seenBy === "Main.",
    seenBy === "Other."
  ])
  await run(runTurn(id, "And now?"))
  expect(hasPicture(main.requests.at(-1))).toBe(false)
})

it("with no model that sees, says which setting names one", async () => {
  const { look } = open((await startModelServer(blind)).config)
  expect((await look(dataUrl)).error).toMatch(/not supported.*auxiliary\.vision\.model/s)
})
