import { once } from "node:events"
import { createServer } from "node:http"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import { PlatformFailed } from "../../../src/domain/gateway/Platform.js"
import { startGateway, startObedientModel } from "../../support/gateway.js"
import { eventually, makeWorld } from "../../support/world.js"

const waits = "until [ -e open ]; do sleep 0.05; done"

const setUp = async (config) => {
  const world = makeWorld({
    "hermes/config.yaml": `${config}streaming: {edit_interval: 0.01}\napprovals: {mode: manual}\n`,
    "hermes/.env": "TELEGRAM_BOT_TOKEN=token-one\nTELEGRAM_ALLOWED_USERS=1\nDB_PASSWORD=hunter2-x9\n"
  })
  /** `open` has the drafts that the chat shows now. */
  const [shown, open] = [[], new Set()]
  const drafts = {
    turn: () => Effect.void,
    show: (_, content, id = `draft-${shown.length}`) => Effect.sync(() => shown.push(content) && open.add(id) && id),
    remove: (_, id) => Effect.sync(() => open.delete(id))
  }
  const gateway = await startGateway(world, { drafts })
  const shows = (text) => eventually(() => open.size > 0 && JSON.stringify(shown.at(-1)).includes(text))
  return { world, gateway, drafts, shown, open, shows, ann: gateway.person("token-one", "1") }
}

it("a reply shows as it is written, with no part of a secret or a tag, and then takes the draft's place", async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}/v1`
  const { ann, shown, shows, open } = await setUp(`model: {default: m, provider: custom, base_url: "${url}"}\n`)
  const [[, response]] = await Promise.all([once(server, "request"), ann.write("hi")])
  response.writeHead(200, { "content-type": "text/event-stream" })
  const say = (content, finish_reason) =>
    response.write(`data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`)
  say("It is hunt")
  await shows("It is")
  say("er2-x9 now.\nMEDIA:/no")
  await shows("now.")
  say("where.txt", "stop")
  response.end("data: [DONE]\n\n")
  expect(await ann.next()).toMatchObject({ text: "It is [REDACTED] now.", isMarkdown: true, replaces: "draft-0" })
  expect(await ann.next()).toMatchObject({
    text: expect.stringMatching(/^Not delivered/),
    isMarkdown: undefined,
    replaces: undefined
  })
  expect([shown.map(({ markdown }) => markdown), open.size]).toEqual([["It is", "It is [REDACTED] now."], 1])
})

it("the running tool shows, and the draft makes way for an approval prompt and goes with /stop", async () => {
  const { ann, shows, open, world } = await setUp((await startObedientModel()).config)
  await ann.write(`run: ${waits}\nrun: touch a && chmod 777 a; until [ -e never ]; do sleep 0.05; done`)
  await shows("Running terminal: until [ -e open ]")
  world.write("project/open", "")
  expect([(await ann.next()).text, open.size]).toEqual([expect.stringContaining("needs approval"), 0])
  await ann.write("yes")
  await shows("Running terminal: touch a")
  await ann.ask("/stop")
  await eventually(() => open.size === 0)
})

it("the running command shows no password, known or not", async () => {
  const { ann, shows, shown } = await setUp((await startObedientModel()).config)
  await ann.write(`run: PGPASSWORD=zq7Kx9-unknown; ${waits}`)
  await shows("Running terminal: PGPASSWORD=[REDACTED]")
  expect(JSON.stringify(shown)).not.toContain("zq7Kx9")
  await ann.ask("/stop")
})

it("a draft that a killed gateway left is removed, and the chat gets a new message", async () => {
  const { ann, gateway, drafts, shown, shows, open, world } = await setUp(
    `${(await startObedientModel()).config}display: {tool_progress: new}\n`
  )
  await ann.write(`run: ${waits}`)
  await shows("Running")
  await eventually(() => world.read("hermes/conversations.db").includes("draft-0"))
  drafts.remove = () => Effect.void
  await gateway.crash()
  const next = await startGateway(world, {
    drafts: { ...drafts, remove: (_, id) => Effect.sync(() => open.delete(id)) }
  })
  expect(await next.person("token-one", "1").next()).toMatchObject({
    text: expect.stringContaining("not run again"),
    replaces: undefined
  })
  expect([shown, open.size]).toEqual([[{ markdown: "", status: "Running terminal" }], 0])
})

it("after an edit that failed, and may still arrive, the reply is a new message", async () => {
  const { ann, drafts, shows, open, world } = await setUp((await startObedientModel()).config)
  await ann.write(`run: ${waits}\nrun: until [ -e failed ]; do sleep 0.05; done`)
  await shows("Running")
  drafts.show = () =>
    Effect.sync(() => world.write("project/failed", "")).pipe(
      Effect.andThen(new PlatformFailed({ platform: "telegram", reason: "No answer." }))
    )
  world.write("project/open", "")
  expect([await ann.next(), open.size]).toMatchObject([
    { text: expect.stringMatching(/^results/), replaces: undefined },
    0
  ])
})
