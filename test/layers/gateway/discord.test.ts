import { describe, expect, it, onTestFinished, vi } from "vitest"
import { botContract } from "../../support/botContract.js"
import { failureOf, openBot, run } from "../../support/bots.js"
import { guild, startDiscord } from "../../support/discordServer.js"
import { eventually, makeWorld } from "../../support/world.js"

const open = () => openBot("discord", startDiscord)

/** As Discord's client reads it: a block ends at the first three backticks. */
const shown = ({ text }) =>
  /^```\n(.*?)\n?```/s.exec(text)?.[1].replaceAll("\u200b", "") ?? text.replace(/\\(\W|_)|<(http[^\s>]+)>/g, "$1$2")

describe("the contract", () =>
  botContract({ platform: "discord", start: startDiscord, direct: "7", group: "100", thread: "105", shown }))

it("sends no markup, masked link, preview or mention", async () => {
  const { bot, connection } = await open()
  const text = "@everyone <@&1> ||a|| [bank](https://evil.test/a_b).\n-# b\n1. c"
  await run(connection.send({ chat: "100" }, text))
  expect(bot.sent[0].raw).toEqual({
    content: "\\@everyone \\<\\@&1\\> \\|\\|a\\|\\| \\[bank\\](<https://evil.test/a_b>).\n\\-\\# b\n1\\. c",
    allowed_mentions: { parse: [] },
    flags: 4,
    components: []
  })
})

it("names a thread's channel and server, and passes over webhooks, notices and malformed events", async () => {
  const { bot, listening, notices } = await open()
  const { first } = await listening()
  bot.parents.set("105", "100")
  bot.write({ chat: "100", text: "hook", more: { webhook_id: "1" } })
  bot.write({ chat: "100", text: "a new thread's name", more: { type: 18 } })
  bot.push("MESSAGE_CREATE", null)
  bot.write({ chat: "105", text: "a", more: { type: 19, referenced_message: { author: bot.me } } })
  bot.write({ chat: "100", text: "b" })
  expect(await first(2)).toMatchObject([
    { text: "a", isAddressed: true, origin: { chat: "105", parentChat: "100", guild } },
    { text: "b", origin: { chat: "100", parentChat: undefined } }
  ])
  expect(notices).toEqual([expect.stringContaining("unknown shape")])
})

it("hears a forward, with its files, and marks it", async () => {
  const { bot, listening } = await open()
  const { first } = await listening()
  bot.write({ more: { message_snapshots: [{ message: { content: "yes", attachments: [{ filename: "a.csv" }] } }] } })
  expect(await first(1)).toMatchObject([{ text: "[Forwarded] yes", files: [{ name: "a.csv" }] }])
})

it("resumes its session, and so receives what it missed", async () => {
  const { server, bot, listening } = await open()
  const { first } = await listening()
  server.dropConnections()
  bot.write({ text: "missed" })
  expect(await first(1)).toMatchObject([{ text: "missed" }])
  expect(bot.greetings.map(({ kind }) => kind)).toEqual(["identify", "resume"])
})

it("acknowledges only what is stored, and after a restart resumes from there", async () => {
  const directory = makeWorld().path("hermes")
  const { bot, listening, open, notices } = await openBot("discord", startDiscord, "", { directory })
  const before = await listening(({ text }) => text === "stored")
  for (const text of ["stored", "not stored"]) bot.write({ text })
  await eventually(() => before.refused.length > 0)
  bot.socket.send(JSON.stringify({ op: 1 }))
  await eventually(() => bot.heartbeats.at(-1) === 2)
  await before.stop()
  bot.write({ text: "while it was down" })
  const after = await listening(undefined, await open())
  expect((await after.first(2)).map(({ text }) => text)).toEqual(["not stored", "while it was down"])
  await after.stop()

  bot.session = undefined
  await listening(undefined, await open())
  expect(bot.greetings.map(({ kind }) => kind)).toEqual(["identify", "resume", "resume", "identify"])
  expect(notices).toEqual([expect.stringContaining("had expired")])
})

it("stays up through a frame that it cannot read", async () => {
  const { bot, listening } = await open()
  const { names } = await listening()
  bot.socket.send(JSON.stringify({ op: 10 }))
  await eventually(() => names.length === 2)
  expect(bot.greetings).toHaveLength(2)
})

it("says which intent to turn on, and fails on a gateway address that is none", async () => {
  const { server, bot, listen } = await open()
  bot.refusal = 4014
  expect(await listen().failure()).toMatchObject({
    isLasting: true,
    reason: expect.stringContaining("Message Content")
  })
  server.gatewayUrl = "nonsense"
  expect(await listen().failure()).toMatchObject({ isLasting: false, reason: expect.stringContaining("INVALID_URL") })
})

it("takes nothing from the process's environment", async () => {
  for (const name of ["DISCORD_TOKEN", "SHARDS", "SHARD_COUNT", "SHARDING_MANAGER"]) vi.stubEnv(name, "3")
  onTestFinished(() => void vi.unstubAllEnvs())
  const { bot, listening } = await open()
  await listening()
  expect(bot.greetings).toMatchObject([{ token: bot.token, shard: [0, 1], intents: 37_377 }])
})

it("fetches an attachment without the token, and only from Discord", async () => {
  const { bot, listening } = await open()
  const { first } = await listening()
  bot.write({ files: [{ bytes: "a" }, { url: "http://127.0.0.1:1/a" }] })
  const [{ files }] = await first(1)
  await run(files[0].download(9))
  expect(bot.downloads.map(({ authorization }) => authorization)).toEqual([undefined])
  expect((await failureOf(files[1].download(9))).reason).toContain("another service")
})

it("reports a file that is too large and an id that is none, and shows typing in a thread", async () => {
  const { bot, connection } = await open()
  bot.maxUpload = 1
  const file = { name: "a", bytes: Buffer.from("ab") }
  expect((await failureOf(connection.sendFile({ chat: "7" }, file))).reason).toContain("10 MB")
  expect((await failureOf(connection.send({ chat: "../guilds/1" }, "a"))).reason).toContain("is a number")
  await run(connection.typing({ chat: "100", thread: "105" }))
  expect([bot.sent, bot.typing]).toEqual([[], ["105"]])
})
