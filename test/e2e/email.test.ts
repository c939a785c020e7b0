import { expect, it } from "vitest"
import { startObedientModel } from "../support/gateway.js"
import { mailFrom, multipart, openMailbox, password, useDovecot } from "../support/mail.js"
import { dotenv, eventually, makeWorld } from "../support/world.js"

const dovecot = await useDovecot()
const ann = "ann@example.org"

const replyTo = ({ messageId, subject, text }, words, headers) =>
  mailFrom(ann, `${words}\n\nOn Sat, 26 Dec 2026, <bot@bot.test> wrote:\n${text.replace(/^/gm, "> ")}`, {
    Subject: subject,
    "In-Reply-To": messageId,
    ...headers
  })

it.skipIf(!dovecot)("by mail, a stranger pairs, sends a file, approves a command and gets a file back", async () => {
  const [model, box] = [await startObedientModel(), await openMailbox(dovecot)]
  const world = makeWorld({
    "hermes/config.yaml": `${model.config}approvals: {mode: manual}\nplatforms: {email: {unauthorized_dm_behavior: pair}}\n`,
    "hermes/.env": dotenv(box.variables)
  })
  const log = () => (world.exists("hermes/logs/gateway.log") ? world.read("hermes/logs/gateway.log") : "")
  const connections = (count) => eventually(() => log().split("email is connected").length > count)
  const ask = (...mails) => box.deliver(...mails).then(box.next)
  const gateway = world.start(["gateway", "run"])
  await eventually(() => world.exists("hermes/gateway_state.json"))
  await eventually(
    () => JSON.parse(world.read("hermes/gateway_state.json")).hermes_policy?.bots[0]?.state === "connected"
  )

  const [, command] = /^hermes (.*)$/m.exec((await ask(mailFrom(ann, "hello"))).text)
  expect(await box.unread()).toEqual([1])
  expect((await world.hermes(...command.split(" "))).status).toBe(0)

  const parts = [
    ["Content-Type: text/html", "<p>my numbers</p>"],
    ["Content-Type: text/csv; name=a.csv", "3,5"]
  ]
  const echo = await ask(mailFrom(ann, ...multipart("mixed", ...parts)))
  const [, data] = /my numbers\n.*It is at (.*)\]/.exec(echo.text)
  const copy = world.path("home/copy.csv")
  const script = `cp '${data}' ${copy}; chmod 777 ${copy}`
  const question = await ask(mailFrom(ann, `run: ${script}\nsay: Here.\nMEDIA:${copy}`, { Subject: "Copy" }))
  expect(question).toMatchObject({ subject: "Re: Copy", text: expect.stringContaining(script) })

  const earlier = { ...question, messageId: `<hermes-${Date.now() - 600_000}-0a@bot.test>` }
  const refusal = await ask(
    replyTo(question, "yes", { "Authentication-Results": "mx.bot.test; dmarc=fail header.from=example.org" }),
    replyTo({ ...question, text: "yes" }, ""),
    replyTo(earlier, "yes")
  )
  expect([refusal.text, world.exists("home/copy.csv")]).toEqual([expect.stringContaining("does not answer"), false])
  expect((await ask(replyTo(question, "Yes\n\nSent from my iPhone"))).html).toContain("<div>Here.</div>")
  expect(String(Buffer.from((await box.next()).attachments[0].content))).toBe("3,5")

  box.relay.cut()
  await connections(2)
  gateway.child.kill("SIGKILL")
  expect((await gateway.done).stderr).not.toContain(password)
  await box.markAllUnread()
  await box.deliver(mailFrom(ann, "say: while it was down"))
  world.start(["gateway", "run"])
  expect((await box.next()).text.trim()).toBe("while it was down")
  expect(log()).toMatch(/Unauthorized user ann@example.org.*A mail from ann@example.org was ignored.*dmarc=fail/s)
})
