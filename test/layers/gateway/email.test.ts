import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { describe, expect, it, onTestFinished } from "vitest"
import { email } from "../../../src/layers/gateway/email/AdapterEmail.js"
import { Launch } from "../../../src/services/Launch.js"
import { Notices } from "../../../src/services/Notices.js"
import { asStored, failureOf, run, specFrom } from "../../support/bots.js"
import { mailFrom, multipart, openMailbox, useDovecot } from "../../support/mail.js"
import { dotenv, eventually, makeWorld } from "../../support/world.js"

const dovecot = await useDovecot()
const ann = "ann@example.org"
const to = { chat: ann }

/** Each `start` is a new process as far as the adapter can tell. The gateway admits everybody at example.org. */
const setUp = async (options) => {
  const [box, world] = [await openMailbox(dovecot, options), makeWorld()]
  const start = async (variables = {}) => {
    const scope = Effect.runSync(Scope.make())
    const close = () => run(Scope.close(scope, Exit.void))
    onTestFinished(close)
    const spec = Either.getOrThrow(specFrom("email", { env: dotenv({ ...box.variables, ...variables }) }))
    const connection = await email
      .open(spec, { profile: { name: "default", directory: world.path("hermes") }, prefix: "", installs: "off" })
      .pipe(Effect.provideService(Launch, {}), Effect.provideService(Notices, {}), Scope.extend(scope), run)
    const bot = { connection, close, received: [], refused: [], warnings: [], names: [], hasRoom: true }
    const listen = connection.listen({
      admits: ({ user }) => Effect.succeed(user.endsWith("@example.org")),
      receive: (item) =>
        Effect.sync(() => (bot.hasRoom ? bot.received : bot.refused).push(asStored(item, connection)) && bot.hasRoom),
      warn: (text) => Effect.sync(() => bot.warnings.push(text)),
      connected: (name) => Effect.sync(() => bot.names.push(name))
    })
    const first = (count) => eventually(() => bot.received.length >= count).then(() => bot.received)
    return Object.assign(bot, {
      first,
      texts: async (count) => (await first(count)).map(({ text }) => text),
      failure: () => failureOf(listen),
      listen: async (isRetried = false) => {
        const before = bot.names.length
        const fiber = Effect.runSync(Effect.forkIn(isRetried ? Effect.eventually(listen) : listen, scope))
        await Promise.race([eventually(() => bot.names.length > before), run(Fiber.join(fiber))])
        return { failure: () => failureOf(Fiber.join(fiber)) }
      }
    })
  }
  const listening = async (variables) => {
    const bot = await start(variables)
    await bot.listen()
    return bot
  }
  return { box, world, start, listening }
}

describe.skipIf(!dovecot)("receiving", () => {
  it("hears of a mail without polling, and replies in its thread to its From alone", async () => {
    const { box, listening } = await setUp()
    const bot = await listening({ EMAIL_POLL_INTERVAL: 3600 })
    await box.deliver(
      mailFrom(ann, "Grüße", {
        From: "=?utf-8?q?J=C3=BC?= <Ann@Example.org>",
        Subject: "=?utf-8?q?Z=C3=A4hlen=0D=0ABcc:_eve@evil.test?=",
        "Message-ID": "<b@x>",
        References: "<a@x>",
        "Reply-To": "eve@evil.test",
        Cc: "eve@evil.test"
      })
    )
    expect(await bot.first(1)).toMatchObject([
      {
        origin: { platform: "email", chat: ann, user: ann, userName: "Jü", isDirect: true },
        text: "[Subject: Zählen Bcc: eve@evil.test]\n\nGrüße",
        files: []
      }
    ])
    const text = `<b>a</b> 😀\n.\n  trailing \nFrom x ${"long".repeat(20_000)}\n`
    await run(bot.connection.send(to, text))
    const reply = await box.next()
    expect(reply).toMatchObject({ text, recipients: [ann], subject: "Re: Zählen Bcc: eve@evil.test" })
    expect(["in-reply-to", "references", "auto-submitted", "bcc"].map(reply.header)).toEqual([
      "<b@x>",
      "<a@x> <b@x>",
      "auto-replied",
      undefined
    ])
    expect([bot.names, bot.warnings]).toEqual([[box.address], []])
  })

  it("fetches only the headers of what is forged, automatic or a stranger's, and leaves it unread", async () => {
    const { box, listening } = await setUp({ imap: "plain" })
    const bot = await listening()
    const forged = "mx.bot.test; dmarc=fail\r\nAuthentication-Results: mx.bot.test; dmarc=pass header.from=example.org"
    await box.deliver(
      mailFrom(ann, "forged", { "Authentication-Results": forged }),
      mailFrom(ann, "away", { "Auto-Submitted": "auto-replied" }),
      mailFrom("eve@evil.test", "stranger", { From: `"${ann}" <eve@evil.test>` }),
      mailFrom(ann, "padded", { "X-Pad": `${"x".repeat(900)}\r\n `.repeat(300).trim() }),
      mailFrom(ann, "real")
    )
    expect(await bot.texts(1)).toEqual(["real"])
    expect(bot.warnings.join("\n")).toMatch(/dmarc=fail.*\n.*auto-submitted.*\n.*256 KiB/)
    const fetches = box.relay.asked.match(/FETCH [1-4] .*/g)
    expect(fetches.map((line) => line.match(/BODY\S*|RFC822\S*/g))).toEqual(
      Array(4).fill([expect.stringContaining("BODY.PEEK[HEADER]")])
    )
    await eventually(async () => (await box.unread()).join() === "1,2,3,4")
  })

  it("reads other charsets, flowed text and HTML, and leaves out what they quote", async () => {
    const { box, listening } = await setUp()
    const bot = await listening()
    const reply = { "In-Reply-To": "<q@x>" }
    const html = (body) => mailFrom(ann, body, { ...reply, "Content-Type": "text/html; charset=utf-8" })
    const typed = (body, type, more) => mailFrom(ann, body, { "Content-Type": `text/${type}`, ...more })
    const said = 'On Sat, Dec 26, 2026 at 9:00 AM &lt;<a href="mailto:b@bot.test">b@bot.test</a>&gt; wrote:'
    const cases = [
      [
        "café €",
        typed("caf=E9 =80", "plain; charset=windows-1252", { "Content-Transfer-Encoding": "quoted-printable" })
      ],
      ["да", typed(Buffer.from([0xc4, 0xc1]), "plain; charset=koi8-r")],
      ["日本", typed("\x1b$BF|K\\\x1b(B", "plain; charset=iso-2022-jp")],
      ["é", typed(Buffer.from('<meta charset="latin1"><p>\xe9', "latin1"), "html; charset=iso-8859-1")],
      ["odd", typed("odd", "plain; charset=no-such")],
      ["untyped", mailFrom(ann, "untyped", { "Content-Type": undefined })],
      ["one line", typed("one \nline\n-- \nAnn", "plain; format=flowed")],
      ["yes", typed("yes\n\n> a \n> b\n>\n", "plain; format=flowed", reply)],
      ["yes", html(`<style>p{}</style><div>yes</div><br><div>${said}<br></div><blockquote>no<br>x</blockquote>`)],
      ["", html("<blockquote><p>yes</p></blockquote>")],
      ["no", html("<div>no</div><hr><div><b>From:</b> Bot<br><b>Sent:</b> Saturday<br></div><div>yes</div>")],
      ["a & b", html("<div>a &amp; b</div>-- <br><div>Ann</div>")],
      [
        "plain",
        mailFrom(
          ann,
          ...multipart("alternative", ["Content-Type: text/plain", "plain"], ["Content-Type: text/html", "x"])
        )
      ],
      ["[Subject: Only]", mailFrom(ann, "", { Subject: "Only" })]
    ]
    await box.deliver(...cases.map(([, mail]) => mail), mailFrom(ann, `${"x".repeat(99)}\n`.repeat(11_000)))
    const texts = await bot.texts(cases.length + 1)
    expect(texts.slice(0, -1)).toEqual(cases.map(([text]) => text))
    expect(texts.at(-1).slice(-60)).toContain("too long")
    expect(texts.at(-1).length).toBeLessThan(2 ** 20 + 100)
  })

  it("fetches an attachment only when asked, byte for byte and up to the cap", async () => {
    const { box, listening } = await setUp({ imap: "plain" })
    const bot = await listening()
    const bytes = Buffer.from(Array.from({ length: 70_000 }, (_, index) => index))
    const mail = () =>
      mailFrom(
        ann,
        ...multipart(
          "mixed",
          ["Content-Type: text/plain", "see these"],
          [
            "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\nContent-Disposition: attachment; filename*=utf-8''%C3%BC.pdf",
            bytes.toString("base64").replace(/.{76}/g, "$&\n")
          ],
          ["Content-Type: text/plain; charset=latin1; name=a.txt\nContent-Transfer-Encoding: quoted-printable", "=E9"],
          ["Content-Type: message/rfc822", "From: eve@evil.test\n\nyes"],
          ["Content-Disposition: attachment; filename=empty", ""]
        )
      )
    await box.deliver(mail())
    const [{ text, files }] = await bot.first(1)
    expect([text, ...files.map(({ name }) => name)]).toEqual(["see these", "ü.pdf", "a.txt", "attachment.eml", "empty"])
    expect(box.relay.asked).not.toMatch(/\[[234]/)
    await bot.close()
    expect(bytes.equals(await run(files[0].download(70_000)))).toBe(true)
    expect([...(await run(files[1].download(1)))]).toEqual([0xe9])
    expect(String(await run(files[2].download(99)))).toBe("From: eve@evil.test\r\n\r\nyes")
    expect(await run(files[3].download(1))).toHaveLength(0)
    expect((await failureOf(files[0].download(69_999))).reason).toContain("limit of 69999 bytes")
    await eventually(() => box.relay.sockets.size === 0)

    const skipping = await listening({ EMAIL_SKIP_ATTACHMENTS: true })
    await box.deliver(mail())
    expect(await skipping.first(1)).toMatchObject([{ text: "see these", files: [] }])
  })

  it("skips what was there at the first start, takes what came while it was stopped, and takes nothing twice", async () => {
    const { box, listening } = await setUp()
    await box.deliver(mailFrom(ann, "old"))
    const before = await listening()
    const once = mailFrom(ann, "once")
    await box.deliver(once)
    expect(await before.texts(1)).toEqual(["once"])
    await before.close()
    await box.markAllUnread()
    await box.deliver(once, mailFrom(ann, "meanwhile"))
    expect(await (await listening()).texts(1)).toEqual(["meanwhile"])
  })

  it("answers nothing again after the inbox is renumbered, and fetches no file by an old number", async () => {
    const { box, listening } = await setUp()
    const before = await listening()
    const file = mailFrom(ann, "%PDF", { "Content-Type": "application/pdf", "Message-ID": undefined })
    await box.deliver(mailFrom(ann, "first"), file)
    const [, { files }] = await before.first(2)
    expect(String(await run(files[0].download(9)))).toBe("%PDF")
    await before.close()
    await box.markAllUnread()
    // The new list starts above the old numbers, so both mails would pass for new.
    for (const name of fs.readdirSync(box.maildir))
      if (/^dovecot.*index/.test(name)) fs.rmSync(`${box.maildir}/${name}`, { force: true })
    fs.writeFileSync(`${box.maildir}/dovecot-uidlist`, "3 V7 N50\n")
    const after = await listening()
    await box.deliver(mailFrom(ann, "new"))
    expect([await after.texts(1), after.warnings]).toEqual([["new"], [expect.stringContaining("renumbered")]])
    expect((await failureOf(files[0].download(9))).reason).toContain("renumbered")
  })

  it("offers again what found no room, and what it handed over but could not note", async () => {
    const { box, world, start } = await setUp()
    const bot = await start()
    const { failure } = await bot.listen()
    bot.hasRoom = false
    await box.deliver(mailFrom(ann, "waits"))
    await eventually(() => bot.refused.length > 0)
    bot.hasRoom = true
    const [{ id }] = await bot.first(1)
    const name = fs.readdirSync(world.path("hermes/runtime")).find((each) => /^email-\w+\.json$/.test(each))
    await eventually(() => world.read(`hermes/runtime/${name}`).includes(id))
    const noted = world.read(`hermes/runtime/${name}`)
    fs.rmSync(world.path("hermes/runtime"), { recursive: true })
    world.write("hermes/runtime", "")
    await box.deliver(mailFrom(ann, "not noted"))
    expect((await failure()).reason).toContain("its place cannot be kept")
    fs.rmSync(world.path("hermes/runtime"))
    world.write(`hermes/runtime/${name}`, noted)
    await bot.listen()
    const [, first, again] = await bot.first(3)
    expect([first.text, again.id]).toEqual(["not noted", first.id])
  })

  it("loses nothing when the line breaks, and gives up on a mail that breaks it each time", async () => {
    const { box, start } = await setUp({ imap: "plain" })
    const bot = await start()
    const { failure } = await bot.listen()
    box.relay.cut()
    expect(await failure()).toMatchObject({ isLasting: false })
    await box.deliver(mailFrom(ann, "during"), mailFrom(ann, "poison"), mailFrom(ann, "after"))
    box.relay.cutsAt = /FETCH 2 .*BODYSTRUCTURE/
    await bot.listen(true)
    expect([await bot.texts(2), bot.warnings]).toEqual([["during", "after"], [expect.stringContaining("3 tries")]])
  })

  it("stops answering an address that writes without end", async () => {
    const { box, listening } = await setUp()
    const bot = await listening()
    await box.deliver(...Array.from({ length: 61 }, () => mailFrom(ann, "")), mailFrom("bo@example.org", "other"))
    expect((await bot.texts(61)).at(-1)).toBe("other")
    expect(bot.warnings).toEqual([expect.stringContaining("60 within an hour")])
  })
})

describe.skipIf(!dovecot)("sending", () => {
  it("sends a file's bytes under a harmless name, and only to one plain address", async () => {
    const { box, start } = await setUp()
    const { connection } = await start()
    const bytes = new TextEncoder().encode("..a\nb\r\n").subarray(2)
    await run(connection.sendFile(to, { name: 'ü "a";\r\n.txt', bytes }))
    const { attachments, subject, header } = await box.next()
    expect(attachments.map(({ filename, content }) => [filename, String(Buffer.from(content))])).toEqual([
      ["ü _a____.txt", "a\nb\r\n"]
    ])
    expect([subject, header("auto-submitted")]).toEqual(["Message from Hermes", "auto-generated"])
    for (const chat of [`${ann}\r\nBcc: eve@evil.test`, `${ann}, eve@evil.test`, `${ann}\n`, ""])
      expect((await failureOf(connection.send({ chat }, "x"))).reason).toContain("one bare address")
    expect(box.smtp.sent).toHaveLength(1)
  })

  it("tries again after a 4xx and not after a 5xx, and ends a waiting send when it closes", async () => {
    const { box, start } = await setUp()
    const { connection, close } = await start()
    box.smtp.refusals.push(451)
    await run(connection.send(to, "once"))
    box.smtp.refusals.push(552)
    expect((await failureOf(connection.send(to, "never"))).reason).toBe("the SMTP server refused (552 No, ***).")
    box.smtp.refusals.push(451, 451, 451, 451)
    const failure = failureOf(connection.send(to, "late"))
    await eventually(() => box.smtp.refusals.length < 4)
    await close()
    expect((await failure).reason).toBe("the bot has stopped.")
    expect(box.smtp.sent.map(({ text }) => text)).toEqual(["once\n"])
  })
})

describe.skipIf(!dovecot)("logging in", () => {
  it.each(["tls", "starttls"])("verifies both servers' certificates with %s", async (security) => {
    const { box, start, listening } = await setUp({ imap: security, smtp: { secure: security === "tls" } })
    const own = { EMAIL_SMTP_SECURITY: security }
    const refusal = async (more) => (await (await start({ ...own, ...more })).failure()).reason
    const untrusted = { NODE_EXTRA_CA_CERTS: "" }
    expect(await refusal(untrusted)).toMatch(/certificate of the SMTP server.*NODE_EXTRA_CA_CERTS/)
    expect(await refusal({ EMAIL_SMTP_HOST: "localhost" })).toMatch(/certificate of the SMTP server/)
    expect(box.smtp.logins).toEqual([])
    expect(await refusal({ ...untrusted, EMAIL_SMTP_TLS_VERIFY: false })).toMatch(/certificate of the IMAP server/)
    expect(await refusal({ EMAIL_IMAP_HOST: "localhost" })).toMatch(/certificate of the IMAP server/)
    await listening(own)
    await listening({ ...own, ...untrusted, EMAIL_SMTP_TLS_VERIFY: false, EMAIL_IMAP_TLS_VERIFY: false })
    expect(box.smtp.logins.every(({ secure }) => secure)).toBe(true)
    expect(box.relay.asked).not.toMatch(/LOGIN|AUTHENTICATE/)
  })

  it("sends no password to a server without STARTTLS, unless told to", async () => {
    const { box, start } = await setUp({ smtp: { disabledCommands: ["STARTTLS"], allowInsecureAuth: true } })
    expect((await failureOf((await start()).connection.send(to, "x"))).reason).toContain("EMAIL_SMTP_SECURITY")
    expect(box.smtp.logins).toEqual([])
    await run((await start({ EMAIL_SMTP_SECURITY: "none" })).connection.send(to, "x"))
    expect(box.smtp.logins).toEqual([{ secure: false }])
  })

  it.each([
    ["SMTP", {}],
    ["IMAP", { onAuth: (_auth, _session, done) => done(null, { user: "any" }) }]
  ])("says that %s refused the password, without showing it", async (protocol, smtp) => {
    const { start } = await setUp({ smtp })
    const failure = await (await start({ EMAIL_PASSWORD: "wrong-secret" })).failure()
    expect(failure).toMatchObject({ isLasting: true, reason: expect.stringMatching(`${protocol}.*EMAIL_PASSWORD`) })
    expect(JSON.stringify(failure)).not.toContain("secret")
  })

  it("names the setting when a port does not speak TLS", async () => {
    const { start } = await setUp({ imap: "plain" })
    expect(await (await start({ EMAIL_IMAP_SECURITY: "ssl" })).failure()).toMatchObject({
      isLasting: false,
      reason: expect.stringMatching(/does not start with TLS.*EMAIL_IMAP_SECURITY/)
    })
  })
})
