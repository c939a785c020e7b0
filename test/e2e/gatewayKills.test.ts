import { once } from "node:events"
import { createServer } from "node:net"
import { setTimeout as sleep } from "node:timers/promises"
import * as fc from "effect/FastCheck"
import { expect, it, onTestFinished } from "vitest"
import { startDiscord } from "../support/discordServer.js"
import { startObedientModel } from "../support/gateway.js"
import { hmacHex } from "../support/httpBots.js"
import { sized } from "../support/size.js"
import { startSlack } from "../support/slackServer.js"
import { startTelegram } from "../support/telegramServer.js"
import { eventually, makeWorld } from "../support/world.js"

const kills = Number(process.env.HERMES_TEST_KILLS ?? sized(3, 8))
const users = ["1", "2", "3", "4", "5", "6"]
const hookChat = "99"

const freePort = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address()
  await once(server.close(), "close")
  return port
}

it("killed at seeded points under load, it answers or reports each message, and runs nothing twice", {
  timeout: 60_000 + kills * 30_000
}, async () => {
  const [model, telegram, port] = [await startObedientModel(), await startTelegram(), await freePort()]
  onTestFinished(telegram.stop)
  const bot = telegram.bot()
  const route = {
    secret: "a-webhook-secret",
    prompt: "{text}",
    deliver: "telegram",
    deliver_extra: { chat_id: hookChat }
  }
  const more = {
    webhook: { enabled: true, port, rate_limit: 100_000, routes: { ci: route } },
    platform_toolsets: { webhook: ["terminal"] },
    budget: { bot_tokens_per_day: 1e12, user_tokens_per_day: 1e12 }
  }
  const lines = Object.entries(more).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
  const world = makeWorld({
    "hermes/config.yaml": model.config + bot.config + lines.join(""),
    "hermes/.env": `TELEGRAM_ALLOWED_USERS=${users}\n`,
    "home/ran": ""
  })

  const [written, events] = [new Map(users.map((user) => [user, []])), []]
  let serial = 0
  const textOf = (name) => `${serial % 2 === 0 ? `run: echo ${name} >> ~/ran\n` : ""}say: done ${name}`
  const textsIn = (chat) => bot.sent.filter((each) => each.chat === chat).map(({ text }) => text)
  const namesIn = (texts) => [...new Set(texts.flatMap((text) => /\bm\d+\b/.exec(text) ?? []))]
  const topUp = () => {
    for (const [user, names] of written)
      while (names.length - namesIn(textsIn(user)).length < 3) {
        names.push(`m${++serial}`)
        bot.write({ user, text: textOf(names.at(-1)) })
      }
  }
  /** The newest few are sent in each round, whether or not they were accepted before. */
  const postEvents = (count) =>
    Promise.all(
      events.slice(-count).map(async (event) => {
        const headers = { "x-webhook-signature": hmacHex(route.secret, event.body), connection: "close" }
        const sent = fetch(`http://127.0.0.1:${port}/webhooks/ci`, { method: "POST", headers, body: event.body })
        if ((await sent.catch(() => undefined))?.status === 202) event.isAccepted = true
      })
    )
  const launch = async () => {
    const gateway = world.start(["gateway", "run"])
    await Promise.race([once(gateway.child.stderr, "data"), gateway.done])
    return gateway
  }

  // A point is so many requests to the model or the platform, and then so many milliseconds.
  const points = fc.sample(fc.tuple(fc.nat(45), fc.nat(60)), { numRuns: kills, seed: 18, unbiased: true })
  for (const [steps, millis] of points) {
    const progress = () => model.requests.length + bot.sent.length
    const goal = progress() + steps
    const name = `m${++serial}`
    events.push({ name, body: JSON.stringify({ text: `run: echo ${name} >> ~/ran\nsay: done ${name}` }) })
    topUp()
    const gateway = await launch()
    const posts = []
    for (let seen = progress(); progress() < goal; await sleep(2)) {
      expect(gateway.child.exitCode ?? gateway.child.signalCode).toBe(null)
      if (progress() === seen) continue
      seen = progress()
      topUp()
      if (posts.length === 0) posts.push(postEvents(3))
    }
    await sleep(millis)
    gateway.child.kill("SIGKILL")
    await Promise.all([gateway.done, ...posts])
    for (const request of model.requests) request.body = undefined
  }
  const last = await launch()
  await eventually(async () => (await postEvents(3)) && events.at(-1).isAccepted)
  await eventually(() => users.every((user) => namesIn(textsIn(user)).length === written.get(user).length))
  last.child.kill("SIGTERM")
  expect((await last.done).status).toBe(0)

  const isCopy = (text) => text.startsWith("(Sent again")
  const isReport = (text) => text.includes("The gateway stopped before")
  const ran = world.read("home/ran").split("\n").slice(0, -1)
  expect(ran).toEqual([...new Set(ran)])
  const totals = { kills, messages: 0, reported: 0, copies: 0, commands: ran.length, events: 0 }
  for (const [user, names] of written) {
    const texts = textsIn(user)
    expect(namesIn(texts)).toEqual(names)
    for (const name of names) {
      const own = texts.filter((text) => namesIn([text])[0] === name)
      const [first, ...rest] = own.map((text) => text.split("\n\n").at(-1))
      // One outcome, and any further copy of it says that it is one.
      expect([own.slice(1).every(isCopy), rest.every((text) => text === first)]).toEqual([true, true])
      if (!isReport(first)) expect([first, ran.includes(name)]).toEqual([`done ${name}`, name.slice(1) % 2 === 0])
      totals.messages++
      totals.reported += Number(isReport(first))
      totals.copies += rest.length
    }
  }
  // A report names the route, and not the event.
  const results = textsIn(hookChat)
  const unanswered = events.filter(({ name, isAccepted }) => isAccepted && !namesIn(results).includes(name))
  expect(results.filter(isReport).length).toBeGreaterThanOrEqual(unanswered.length)
  const originals = results.filter((text) => !isCopy(text) && !isReport(text))
  expect(originals).toEqual([...new Set(originals)])
  totals.events = events.filter(({ isAccepted }) => isAccepted).length
  expect(totals.reported).toBeGreaterThan(0)
  if (process.env.HERMES_TEST_KILLS !== undefined) process.stdout.write(`${JSON.stringify(totals)}\n`)
})

it("on Discord and Slack, a kill leaves no draft and loses no message, and the next reply is streamed", async () => {
  const [model, ...servers] = [await startObedientModel(), await startDiscord(), await startSlack()]
  for (const { stop } of servers) onTestFinished(stop)
  const bots = servers.map((server) => server.bot())
  const platforms = bots.map(({ config }) => config.replace("platforms:\n", "")).join("")
  const world = makeWorld({
    "hermes/config.yaml": `${model.config}streaming: {edit_interval: 0.05}\nplatforms:\n${platforms}`,
    "hermes/.env": "GATEWAY_ALLOWED_USERS=7\n"
  })
  const write = (text) => bots.forEach((bot) => void bot.write({ text }))
  const allShow = (pattern) => eventually(() => bots.every(({ sent }) => pattern.test(sent.at(-1)?.text)))
  const waitFor = (name) => `run: until [ -e ~/${name} ]; do sleep 0.05; done`
  const gateway = world.start(["gateway", "run"])
  await eventually(() => bots.every(({ socket }) => socket !== undefined))
  write(waitFor("never"))
  await allShow(/Running terminal/)
  await eventually(() =>
    bots.every(({ sent }) => world.read("hermes/conversations.db").includes(`"draft":"${sent[0].id}"`))
  )
  gateway.child.kill("SIGKILL")
  await gateway.done

  write(`${waitFor("open")}\nsay: __Done.__`)
  world.start(["gateway", "run"])
  await allShow(/Running terminal.*open/)
  world.write("home/open", "")
  await allShow(/Done/)
  const cut = expect.stringContaining("not run again")
  expect(bots.map(({ sent }) => sent.map(({ text }) => text))).toEqual([
    [cut, "**Done.**"],
    [cut, "Done."]
  ])
})
