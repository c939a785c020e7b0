/** What each of the three bots must do alike. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { expect, it, onTestFinished, vi } from "vitest"
import { invalidSetting } from "../../src/domain/gateway/platformSettings.js"
import { failureOf, openBot, run, specFrom } from "./bots.js"
import { resolveFrom } from "./resolution.js"
import { eventually } from "./world.js"

const buttons = [
  { label: "Allow", value: "a:".padEnd(60, "x") },
  { label: "Deny", value: "d:1" }
]

/** `direct` is user 7's own chat. `shown` gives the text of a sent message as a reader sees it. */
export const botContract = ({ platform, start, direct, group, thread, shown }) => {
  const open = () => openBot(platform, start)
  const to = { chat: direct }

  it("has no bot without a token, and names a bad setting without quoting it", () => {
    const variable = `${platform.toUpperCase()}_BOT_TOKEN`
    const env = `SLACK_APP_TOKEN=xapp-1\n${variable}=`
    expect(specFrom(platform, {})).toEqual(Either.right(undefined))
    expect(specFrom(platform, { project: `${env}1:abc` })).toEqual(Either.right(undefined))
    expect(specFrom(platform, { env: `${env}1:abc` }).right.token).toBe("1:abc")
    expect(specFrom(platform, { env: `${env}secret/../x` }).left).toMatch(new RegExp(`^${variable}(?!.*secret)`))
    const config = `${platform}: {base_url: "ftp://secret"}`
    expect(invalidSetting(resolveFrom({ env: `${env}1:abc`, config }).resolution, platform)).toMatch(
      /base_url must be(?!.*secret)/
    )
  })

  it("receives what people write, and says whether it is addressed", async () => {
    const { bot, listening } = await open()
    const { first, names } = await listening()
    bot.write({ user: "8", isBot: true, chat: group, text: "from a bot" })
    bot.write({ text: "a < b && ü" })
    bot.write({ chat: group, text: "chatter" })
    bot.write({ chat: group, text: "/new", isMention: true })
    // Only each chat's own order is kept.
    const received = (await first(3)).toSorted((left, right) => right.origin.isDirect - left.origin.isDirect)
    expect(received.map(({ text, isAddressed, origin }) => [text, isAddressed, origin.chat, origin.isDirect])).toEqual([
      ["a < b && ü", true, direct, true],
      ["chatter", false, group, false],
      ["/new", true, group, false]
    ])
    expect(received[0]).toMatchObject({ kind: "message", origin: { platform, user: "7" }, files: [] })
    expect(String(received[0].sentAt)).toMatch(/^\d{13}$/)
    expect(new Set(received.map(({ id }) => id)).size).toBe(3)
    expect(names).toEqual([expect.stringContaining("hermes")])
  })

  it("offers again what found no room, and meanwhile offers the rest", async () => {
    const { bot, listening } = await open()
    let isFull = true
    const { first } = await listening(({ text }) => !isFull || text === "/approve")
    bot.write({ text: "waits" })
    bot.write({ text: "/approve" })
    await first(1)
    isFull = false
    await first(2)
    bot.write({ text: "last" })
    expect((await first(3)).map(({ text }) => text)).toEqual(["/approve", "waits", "last"])
  })

  it("sends long text in order, within the limit after escaping", async () => {
    const { bot, connection } = await open()
    const text = `${"<&>*_`😀".repeat(1200)}${"http://a.b/c,".repeat(400)}`
    await run(connection.send(to, text))
    expect(bot.sent.length).toBeGreaterThan(2)
    expect(bot.sent.map(shown).join("")).toBe(text)
  })

  it("edits one draft, puts the reply in its place, and sends anew if it is gone", async () => {
    const { bot, connection } = await open()
    const { show, remove } = connection.drafts
    const id = await run(show(to, { markdown: "", status: "Running <@7> a_b" }, undefined))
    expect(shown(bot.sent[0])).toContain("Running <@7> a_b")
    const long = "word ".repeat(1000).trim()
    for (const markdown of [long, long]) await run(show(to, { markdown, status: "" }, id))
    expect(bot.sent.map(shown)).toEqual([expect.stringMatching(/^word word.*Writing… 4999 characters/s)])
    await run(connection.send(to, long, { isMarkdown: true, replaces: id }))
    expect([String(bot.sent[0].id), bot.sent.map(shown).join(" ")]).toEqual([id, long])
    await run(remove(to, id))
    await run(connection.send(to, "*anew*", { replaces: id }))
    expect([bot.sent.some((each) => String(each.id) === id), shown(bot.sent.at(-1))]).toEqual([false, "*anew*"])
  })

  it("goes on with a long text where it broke off", async () => {
    const { bot, connection } = await open()
    const [text, progress] = [Array.from({ length: 1500 }, (_, at) => `w${at}`).join(" "), { sent: 0 }]
    const { push } = bot.sent
    bot.sent.push = (message) => bot.throttles.push(3600) && delete bot.sent.push && push.call(bot.sent, message)
    expect(await failureOf(connection.send(to, text, { isMarkdown: true, progress }))).toMatchObject({
      isPassing: true
    })
    await run(connection.send(to, text, { isMarkdown: true, progress }))
    expect(bot.sent.map(shown).join(" ")).toBe(text)
  })

  it("shows a long question exactly, with buttons on its last part that can be taken away", async () => {
    const { bot, connection, listening } = await open()
    const { first } = await listening()
    const text = `echo \`\`\` *a* <@7> &amp; @everyone [a](b) \\\n${" ".repeat(9000)}${"`".repeat(3000)}\t; true\u202e`
    const withdraw = await run(connection.ask({ chat: group, thread }, text, buttons))
    expect(bot.sent.map(shown).join("").replaceAll("[…][…]", "")).toBe(text.replace("\u202e", "\\u202e"))
    expect(bot.sent.map((each) => each.buttons)).toEqual([...bot.sent.slice(1).map(() => []), buttons])
    bot.press(bot.sent.at(-1), buttons[0].value, { user: "8" })
    expect(await first(1)).toMatchObject([
      { kind: "press", value: buttons[0].value, origin: { chat: group, thread, user: "8", isDirect: false } }
    ])
    await eventually(() => bot.acknowledged.length === 1)
    await run(withdraw)
    expect(bot.sent.at(-1).buttons).toEqual([])
    expect(shown(bot.sent.at(-1))).toContain("; true")
  })

  it("waits out a rate limit, but not a long one and not for ever", async () => {
    const { bot, connection } = await open()
    bot.throttles.push(0, 0)
    await run(connection.send(to, "once"))
    bot.throttles.push(3600)
    expect((await failureOf(connection.send(to, "never"))).reason).toContain("Try again in 3600 s")
    bot.throttles.push(...Array(50).fill(0))
    expect((await failureOf(connection.send(to, "never"))).reason).toContain("rate limit")
    expect(bot.sent.map(shown)).toEqual(["once"])
  })

  it("sends a file's bytes under a harmless name", async () => {
    const { bot, connection } = await open()
    const bytes = Uint8Array.from({ length: 70_000 }, (_, index) => index)
    await run(connection.sendFile(to, { name: 'ü "a";\r\n.bin', bytes }))
    expect(bot.sent).toMatchObject([{ chat: direct, file: { name: "ü _a____.bin" } }])
    expect(bot.sent[0].file.bytes.equals(bytes)).toBe(true)
  })

  it("fetches an attachment only when asked, up to the cap, and from no other origin", async () => {
    const { server, bot, listening } = await open()
    const { first } = await listening()
    const elsewhere = await start()
    onTestFinished(elsewhere.stop)
    for (const file of [{ bytes: "1,2,3" }, { isEndless: true }, { location: `${elsewhere.url}/x` }]) {
      bot.write({ files: [{ name: "a.csv", ...file }] })
    }
    const [small, endless, moved] = (await first(3)).map(({ files }) => files[0])
    expect(small.name).toBe("a.csv")
    expect((await failureOf(small.download(4))).reason).toContain("limit of 4 bytes")
    expect(bot.downloads).toEqual([])
    expect(Buffer.from(await run(small.download(5))).toString()).toBe("1,2,3")
    expect((await failureOf(endless.download(2 ** 20))).reason).toContain("limit of 1 MB")
    expect((await failureOf(moved.download(100))).reason).toContain("redirects elsewhere")
    await eventually(() => server.openSockets() <= 1)
  })

  it("tells a revoked token from an outage, shows the token in neither, and recovers", async () => {
    const { server, bot, connection, listen, listening } = await open()
    const logs = ["log", "info", "warn", "error", "debug"].map((name) => vi.spyOn(console, name))
    onTestFinished(() => logs.forEach((log) => void log.mockRestore()))
    const failures = async () => [await listen().failure(), await failureOf(connection.send(to, "x"))]
    server.isDown = true
    const outages = await failures()
    server.isDown = false
    bot.isRevoked = true
    const refusals = await failures()
    expect([...outages, ...refusals].map(({ isLasting }) => isLasting)).toEqual([false, false, true, true])
    expect(refusals[1].message).toContain(`${platform.toUpperCase()}_BOT_TOKEN`)
    expect(JSON.stringify([outages, refusals])).not.toContain("secret")
    expect(logs.flatMap(({ mock }) => mock.calls)).toEqual([])
    bot.isRevoked = false
    await listening()
    await run(connection.send(to, "back"))
    expect(bot.sent.map(shown)).toEqual(["back"])
  })

  it("receives again after its connection breaks", async () => {
    const { server, bot, connection, close } = await open()
    const [texts, names] = [[], []]
    const listen = connection.listen({
      receive: ({ text }) => Effect.sync(() => texts.push(text) > 0),
      connected: (name) => Effect.sync(() => names.push(name))
    })
    const ended = failureOf(Effect.retry(listen, { until: ({ reason }) => reason.includes("has stopped") }))
    await eventually(() => names.length === 1 && (bot.poll ?? bot.socket) !== undefined)
    server.dropConnections()
    await eventually(() => names.length === 2)
    bot.write({ text: "again" })
    await eventually(() => texts.length > 0)
    expect(texts).toEqual(["again"])
    await close()
    await ended
    await eventually(() => server.openSockets() === 0)
  })

  it("leaves no socket when it stops listening, and ends a waiting send when it closes", async () => {
    const { server, bot, connection, listening, close } = await open()
    await (await listening()).stop()
    await eventually(() => server.openSockets() === 0)
    bot.throttles.push(100)
    const failure = failureOf(connection.send(to, "late"))
    await eventually(() => bot.throttles.length === 0)
    await close()
    expect((await failure).reason).toBe("the bot has stopped.")
    expect(bot.sent).toEqual([])
  })

  if (platform === "telegram") return

  it("opens its WebSocket through the profile's proxy, and never around it", async () => {
    const env = ({ url }) => `HTTP_PROXY=${url.replace("//", "//me:pw@")}\n`
    const { server, bot, listen, listening } = await openBot(platform, start, "", { env })
    const tunnels = []
    server.gatewayUrl = "ws://sockets.example.test:81"
    // The stand-in is its own proxy.
    server.http.on("connect", ({ url, headers }, socket) => {
      if (tunnels.push([url, headers["proxy-authorization"]]) === 1) return socket.end("HTTP/1.1 403 No\r\n\r\n")
      socket.write("HTTP/1.1 200 OK\r\n\r\n")
      server.http.emit("connection", socket)
    })
    expect((await listen().failure()).reason).toContain("the proxy in HTTP_PROXY: status 403")
    const { first } = await listening()
    bot.write({ text: "tunnelled" })
    expect(await first(1)).toMatchObject([{ text: "tunnelled" }])
    expect(tunnels).toEqual(Array(2).fill(["sockets.example.test:81", `Basic ${btoa("me:pw")}`]))
  })

  it("closes a WebSocket that is still connecting", async () => {
    const { server, listen } = await open()
    const upgrades = []
    server.http.removeAllListeners("upgrade").on("upgrade", (_, socket) => {
      upgrades.push(socket.resume().on("end", () => socket.end()))
    })
    const { stop } = listen()
    await eventually(() => upgrades.length === 1)
    await stop()
    await eventually(() => server.openSockets() === 0)
    expect(upgrades).toHaveLength(1)
  })
}
