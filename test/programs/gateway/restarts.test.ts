import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { PlatformFailed } from "../../../src/domain/gateway/Platform.js"
import { inDatabase } from "../../../src/layers/agent/conversationDatabase.js"
import { startGateway, startObedientModel } from "../../support/gateway.js"
import { eventually, makeWorld, sleeper } from "../../support/world.js"

const setUp = async (config = "", files = {}) => {
  const model = await startObedientModel()
  const world = makeWorld({
    "hermes/config.yaml": `${model.config}webhook: {enabled: true, secret: hook}\n${config}`,
    "hermes/.env": "TELEGRAM_BOT_TOKEN=token-one\nTELEGRAM_ALLOWED_USERS=1,2\nDB_PASSWORD=hunter2-x9\n",
    ...files
  })
  const start = async () => {
    const gateway = await startGateway(world)
    return { gateway, bot: gateway.bot("token-one"), ann: gateway.person("token-one", "1") }
  }
  const query = (sql) =>
    Effect.runPromise(inDatabase(world.path("hermes/conversations.db"), (database) => database.all(sql)))
  const settled = () =>
    eventually(async () => (await query("SELECT id FROM inbox UNION SELECT id FROM outbox")).length === 0)
  return { model, world, start, query, settled, ...(await start()) }
}

const textsOf = (person) => person.inbox().map(({ text }) => text)

/** Starts a turn that notes its run and then hangs. */
const hang = async (person, more) => {
  const slow = sleeper()
  await person.write(`run: echo once >> ran; ${slow.command}`, more)
  await eventually(() => slow.count() === 1)
}

const event = { kind: "event", id: "1", route: "ci", deliver: { platform: "telegram", chat: "1" }, isRelayed: false }

describe("after a crash", () => {
  it("a started turn is reported and not run again, and what waited is answered in order, once", async () => {
    const { gateway, ann, world, start, settled, query } = await setUp()
    await hang(ann, { id: "a" })
    await ann.write("second hunter2-x9", { id: "b", replyContext: { subject: "hunter2-x9" } })
    await ann.write("third", { id: "c", files: [{ name: "a.csv", reference: "1,2" }] })
    await gateway.crash()
    expect(world.read("hermes/conversations.db")).not.toContain("hunter2-x9")
    // A process in another container leaves a lock that looks alive.
    const [{ conversation }] = await query("SELECT conversation FROM chats")
    world.write(`hermes/runtime/turns/${conversation}.hermes-lock/1@elsewhere@0/x`, "")

    const next = await start()
    for (const id of ["a", "b", "c"]) await next.ann.write("delivered again", { id })
    await next.ann.write("fourth")
    await settled()
    expect(textsOf(next.ann)).toEqual([
      expect.stringMatching(/stopped before I had finished with "run: echo once.*not run again/),
      "echo: second [REDACTED]",
      expect.stringMatching(/^echo: third\n.*attached "a.csv"/),
      "echo: fourth"
    ])
    expect([world.read("project/ran"), next.bot.downloads]).toEqual(["once\n", ["1,2"]])
  })

  it("a stored reply is sent with its files, and only the part that was in flight is marked", async () => {
    const { gateway, ann, bot, world, start, settled, model } = await setUp("", { "project/out.txt": "result" })
    let isSending = false
    bot.beforeSend = () => {
      isSending = true
      return Effect.never
    }
    await ann.write(`say: Here.\nMEDIA:${world.path("project/out.txt")}\nMEDIA:${world.path("hermes/.env")}`)
    await eventually(() => isSending)
    await gateway.crash()
    const next = await start()
    await settled()
    expect([textsOf(next.ann), model.requests.length]).toEqual([
      ["(Sent again, in case it did not arrive.)\n\nHere.", "result", expect.stringMatching(/^Not delivered/)],
      1
    ])
  })

  it("a yes or a /stop that is delivered again does nothing, and what /stop dropped stays dropped", async () => {
    const { gateway, ann, start, settled, model } = await setUp("approvals: {mode: manual}\n")
    await ann.ask("run: touch a && chmod 777 a")
    await ann.ask("yes", { id: "yes" })
    await hang(ann)
    await ann.write("dropped")
    await ann.ask("/stop", { id: "stop" })
    await gateway.crash()
    const [next, asked] = [await start(), model.requests.length]
    await next.ann.write("new")
    await next.ann.write("/stop", { id: "stop" })
    await next.ann.write("yes", { id: "yes" })
    await settled()
    expect([textsOf(next.ann), model.requests.length]).toEqual([["echo: new"], asked + 1])
  })

  it("a webhook's cut turn is reported, and its replay is dropped", async () => {
    const { gateway, start, settled, world } = await setUp("platform_toolsets: {webhook: [terminal]}\n")
    const slow = sleeper()
    const delivery = () => ({ ...event, text: `run: echo once >> ran; ${slow.command}` })
    await gateway.deliver("hook", delivery)
    await eventually(() => slow.count() === 1)
    await gateway.crash()
    const next = await start()
    expect(await next.gateway.deliver("hook", delivery)).toBe(true)
    await settled()
    expect([textsOf(next.ann), world.read("project/ran")]).toEqual([
      [expect.stringMatching(/webhook 'ci'.*not run again/)],
      "once\n"
    ])
  })

  it("nothing runs for a user who has lost access, or for a message that is over a day old", async () => {
    const { gateway, ann, world, start, settled, query, model } = await setUp("gateway: {max_concurrent_turns: 1}\n")
    await hang(ann)
    await ann.write("old")
    await gateway.person("token-one", "2").write("revoked")
    await gateway.crash()
    await query(
      `UPDATE inbox SET json = json_set(json, '$.receivedAt', ${Date.now() - 25 * 3_600_000}) WHERE json LIKE '%"old"%'`
    )
    world.write("hermes/.env", "TELEGRAM_BOT_TOKEN=token-one\nTELEGRAM_ALLOWED_USERS=1\n")
    const next = await start()
    await settled()
    expect([next.bot.sent.map(({ text }) => text), model.requests.length]).toEqual([
      [expect.stringContaining("not run again"), expect.stringContaining('did nothing about "old"')],
      1
    ])
  })
})

it("what has not started when the drain ends is left for the next gateway", async () => {
  const { gateway, ann, start, settled } = await setUp("agent: {restart_drain_timeout: 0.05}\n")
  await hang(ann)
  await ann.write("waits")
  await gateway.stop()
  const next = await start()
  await settled()
  expect([textsOf(ann), textsOf(next.ann)]).toEqual([[expect.stringContaining("not run again")], ["echo: waits"]])
})

it("replies outlast an outage in order, and one that is refused holds up no other", async () => {
  const { gateway, ann, bot, settled } = await setUp()
  let [isDown, tries] = [true, 0]
  bot.beforeSend = ({ text }) => {
    tries++
    if (isDown) return new PlatformFailed({ platform: "telegram", reason: "Down.", isPassing: true })
    return text.includes("bad") ? new PlatformFailed({ platform: "telegram", reason: "Refused." }) : undefined
  }
  for (const text of ["one", "bad"]) await ann.write(text)
  await eventually(() => tries >= 2)
  isDown = false
  await ann.write("two")
  await settled()
  expect(textsOf(ann)).toEqual([expect.stringMatching(/^\(Sent again.*echo: one$/s), "echo: two"])
  expect(gateway.log()).toMatch(/Down\. The reply is kept.*Refused\./s)
})

it("what cannot be stored is not run: a person is told, and a webhook's sender may try again", async () => {
  const { gateway, ann, model } = await setUp("", { "hermes/conversations.db": "damaged ".repeat(100) })
  expect(await ann.ask("hello")).toMatch(/dropped, since it could not be stored.*move it away/)
  expect([await gateway.deliver("hook", () => ({ ...event, text: "hello" })), model.requests]).toEqual([false, []])
})

it("a job's result that was not sent is sent by the next gateway, and the job does not run again", async () => {
  const job = {
    id: "a",
    name: "a",
    prompt: "say: News.",
    deliver: "telegram:1",
    schedule: { kind: "interval", minutes: 600 }
  }
  const { gateway, bot, world, start, settled, model } = await setUp()
  bot.beforeSend = () => new PlatformFailed({ platform: "telegram", reason: "Down.", isPassing: true })
  world.write(
    "hermes/cron/jobs.json",
    JSON.stringify({ jobs: [{ ...job, run_request: { at: "2026-01-01T00:00:00Z" } }] })
  )
  await eventually(() => world.read("hermes/cron/jobs.json").includes("The reply is kept"))
  await gateway.crash()
  const next = await start()
  await settled()
  expect([textsOf(next.ann), model.requests.length]).toEqual([[expect.stringMatching(/News\.$/)], 1])
})
