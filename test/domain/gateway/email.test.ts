import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { mailboxIn, plainAddress } from "../../../src/domain/gateway/email/address.js"
import { whyUnauthenticated } from "../../../src/domain/gateway/email/authentication.js"
import { emailSpec, emailWarnings } from "../../../src/domain/gateway/email/EmailSpec.js"
import { readMail } from "../../../src/domain/gateway/email/IncomingMail.js"
import { ownWords } from "../../../src/domain/gateway/email/ownWords.js"
import { fileParts, textParts } from "../../../src/domain/gateway/email/parts.js"
import { idsIn, oneLine, ownId, threadHeaders } from "../../../src/domain/gateway/email/threading.js"
import { invalidSetting } from "../../../src/domain/gateway/platformSettings.js"
import { answerIn } from "../../../src/domain/gateway/questions.js"
import { resolveFrom } from "../../support/resolution.js"

const ann = "ann@example.org"
const pass = "dmarc=pass header.from=example.org"
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((each) => each.join(""))

describe("settings", () => {
  const base = "EMAIL_ADDRESS=Bot@b.test\nEMAIL_PASSWORD=secret\nEMAIL_IMAP_HOST=i.test\nEMAIL_SMTP_HOST=s.test\n"
  const specOf = (files) => emailSpec(resolveFrom(files).resolution)
  const withEnv = (more) => specOf({ env: base + more })

  it("has the original's defaults, and takes its keys from config.yaml", () => {
    expect(withEnv("").right).toMatchObject({
      address: "Bot@b.test",
      imap: { host: "i.test", port: 993, security: "tls", isVerified: true },
      smtp: { host: "s.test", port: 587, security: "starttls", isVerified: true },
      pollSeconds: 15
    })
    expect(withEnv("EMAIL_SMTP_PORT=465").right.smtp.security).toBe("tls")
    expect(withEnv("EMAIL_IMAP_PORT=143").right.imap.security).toBe("starttls")
    const extra = "address: a@b.test, imap_host: i, smtp_host: s, authserv_id: MX.b.test, skip_attachments: true"
    expect(specOf({ env: "EMAIL_PASSWORD=x", config: `platforms: {email: {extra: {${extra}}}}` }).right).toMatchObject({
      address: "a@b.test",
      serverId: "mx.b.test",
      skipsAttachments: true
    })
  })

  it("starts no bot for a stray variable, blank ones or a project's", () => {
    for (const files of [{}, { env: `EMAIL_ADDRESS=${ann}` }, { env: base.replace(/=.*/g, "=") }, { project: base }])
      expect(specOf(files)).toEqual(Either.right(undefined))
    expect(withEnv("EMAIL_SMTP_HOST=").left).toBe("Set EMAIL_SMTP_HOST in the profile's .env.")
  })

  it.each(["ADDRESS", "IMAP_HOST", "SMTP_PORT", "IMAP_SECURITY", "POLL_INTERVAL"])("names a bad %s", (key) => {
    const { resolution } = resolveFrom({ env: `${base}EMAIL_${key}=x://secret` })
    const why = emailSpec(resolution).left ?? invalidSetting(resolution, "email")
    expect(why).toMatch(new RegExp(`EMAIL_${key} must be(?!.*secret)`))
  })

  it("warns of what weakens it", () => {
    const warned = (more) => emailWarnings(withEnv(`EMAIL_AUTHSERV_ID=mx\n${more}`).right).map((w) => /\w+/.exec(w)[0])
    expect(warned("EMAIL_IMAP_HOST=127.0.0.1\nEMAIL_IMAP_SECURITY=plain")).toEqual([])
    expect(
      warned("EMAIL_IMAP_SECURITY=plain\nEMAIL_SMTP_TLS_VERIFY=0\nEMAIL_AUTHSERV_ID=\nEMAIL_TRUST_FROM_HEADER=true")
    ).toEqual(["EMAIL_IMAP_SECURITY", "EMAIL_SMTP_TLS_VERIFY", "EMAIL_AUTHSERV_ID", "EMAIL_TRUST_FROM_HEADER"])
  })
})

describe("From", () => {
  it.each([
    [ann, ann],
    ["Ann B. Ü <Ann@Example.ORG>", ann],
    ['"B, Ann \\"x\\"" <ann@example.org>', ann],
    [`${ann} (Ann)`, ann],
    [`Ann (work, mostly) <${ann}>`, ann],
    [`${ann} <${ann}>`, ann],
    [`"${ann}" <eve@evil.test>`, "eve@evil.test"],
    [`"<${ann}>" <eve@evil.test>`, "eve@evil.test"],
    ["=?utf-8?q?=3Cann=40example.org=3E?= <eve@evil.test>", "eve@evil.test"],
    ...[
      `${ann} <eve@evil.test>`,
      `eve@evil.test <${ann}>`,
      `${ann}, eve@evil.test`,
      `Eve, Ann <${ann}>`,
      `<${ann}> <eve@evil.test>`,
      `<${ann}> (eve@evil.test)`,
      `All: ${ann};`,
      `<@evil.test:${ann}>`,
      `"${ann}"@evil.test`,
      `${ann}@evil.test`,
      `"open <${ann}>`,
      `x\r<${ann}>`,
      "\u212aim@example.org",
      "<>"
    ].map((header) => [header, undefined])
  ])("%j is from %s", (header, address) => expect(mailboxIn(header)?.address).toBe(address))

  const noise = textOf(ann, `<${ann}>`, ...'"\\(),;:<> x', "\r\n")

  it("never lets what stands before the address choose the sender", () =>
    fc.assert(
      fc.property(noise, (name) => {
        expect([undefined, "eve@evil.test"]).toContain(mailboxIn(`${name} <eve@evil.test>`)?.address)
      })
    ))

  it("takes for an address nothing that could end a header or name a second", () =>
    fc.assert(
      fc.property(noise, (more) => {
        expect(plainAddress(ann + more) ?? ann).toMatch(/^\w+@[\w.]+$/)
      })
    ))
})

describe("Authentication-Results", () => {
  const counts = (headers, serverId, from = ann) => whyUnauthenticated(headers, from, serverId) === undefined

  it.each([
    `mx.test 1; DMARC=Pass (p=REJECT (nested) sp=NONE) header.from=Example.org`,
    "mx.test; dkim=pass header.i=@example.org header.s=s1 header.b=ab+/=; dmarc=none",
    'mx.test; dkim=fail header.d=evil.test; dkim=pass (2048-bit key; unprotected) header.d=example.org header.b="a;b"',
    `mx.test;\tspf=pass (mx.test: domain of ${ann} designates 192.0.2.1) smtp.mailfrom="a=b@example.org";`,
    "mx.test; spf=pass smtp.mailfrom=example.org",
    `spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=x.test; dkim=none header.d=none;${pass} action=none;compauth=pass`
  ])("passes %s", (header) => expect(counts([header])).toBe(true))

  it.each([
    "none",
    "dmarc=pass",
    "dmarc=pass header.from=evil.test",
    "dmarc=passed header.from=example.org",
    "x-dmarc=pass header.from=example.org",
    `arc=pass (i=1 ${pass})`,
    `spf=fail (; ${pass})`,
    `spf=fail (\\); ${pass} \\()`,
    `spf=fail (a (b) ; ${pass})`,
    `spf=fail reason="; ${pass}"`,
    `spf=fail reason="\\"; ${pass} x=\\""`,
    `spf=fail (domain of "a); ${pass} (b"@evil.test)`,
    `spf=fail; "dmarc=pass" header.from=example.org`,
    `spf=fail smtp.mailfrom=a; ${pass}; dmarc=fail header.from=example.org`,
    `${pass} (open`,
    `${pass}\\`,
    "dkim=pass header.d=evil.test; dkim=fail header.d=example.org",
    "dkim=pass header.d=evil.test header.i=@example.org",
    "dkim=pass header.d=evil.test header.d=example.org",
    "dkim=pass header.d=example.org(x).evil.test",
    "dkim=pass header.d=example.org.evil.test",
    "dkim=pass header.d=ample.org",
    "dkim=pass header.d=org",
    "dkim=pass header.d=tenant.example.org",
    'spf=pass smtp.mailfrom="x@example.org"@evil.test',
    "spf=pass smtp.mailfrom=evil.test smtp.helo=example.org",
    "spf=softfail smtp.mailfrom=example.org"
  ])("refuses %s", (results) => expect(counts([`mx.test; ${results}`])).toBe(false))

  it("lets a domain speak for its subdomains", () =>
    expect(counts(["mx.test; dkim=pass header.d=example.org"], undefined, "a@mail.example.org")).toBe(true))

  it("reads the topmost header of the server that is named", () => {
    expect(counts(["filter.test; none", `in1.MX.test; ${pass}`], "mx.test")).toBe(true)
    for (const name of ["evil.test", "evilmx.test", "mx.test.evil.test", "test", "(mx.test) x", "a=b.mx.test"])
      expect(counts([`${name}; ${pass}`], "mx.test")).toBe(false)
    expect([counts([]), counts(["mx.test; (", `mx.test; ${pass}`], "mx.test")]).toEqual([false, false])
  })

  it("is swayed by no lower header, comment or quoted string", () => {
    const hostile = textOf(`; ${pass} `, "; dkim=pass header.d=example.org;", ...'"\\(); ', "@example.org")
    fc.assert(
      fc.property(hostile, fc.constantFrom("mx.test", undefined), (text, serverId) => {
        const quoted = `"${text.replace(/["\\]/g, "\\$&")}"@evil.test`
        // Some servers copy the envelope's address into a comment as it is.
        for (const comment of [text.replace(/[()\\]/g, "\\$&"), quoted]) {
          const real = `mx.test; spf=pass (${comment}) smtp.mailfrom=${quoted}`
          expect(counts([real, `mx.test; ${pass}`], serverId)).toBe(false)
        }
        expect(counts([`mx.test; spf=none smtp.mailfrom=${quoted}; ${pass}`, text], serverId)).toBe(true)
      })
    )
  })
})

describe("a letter", () => {
  const now = Date.UTC(2026, 0, 2, 12)
  const read = (lines, from = ann, arrivedAt = now) => {
    const head = `Authentication-Results: mx;\r\n\t${pass}\r\nFrom: ${from}\r\n${lines}\r\n\r\n`
    const delivery = { head, arrivedAt, now, decode: (text) => text, timeOf: Date.parse }
    return readMail(delivery, { address: "Bot@example.org", serverId: "mx" })
  }

  it.each([
    "Auto-Submitted: auto-generated",
    "Auto-Submitted: no\r\nAUTO-SUBMITTED: auto-replied",
    "Precedence: Bulk",
    "List-Id: <a.example.org>",
    "List-Unsubscribe: <mailto:a@example.org>",
    "X-Auto-Response-Suppress: OOF",
    "X-Autoreply: yes",
    "Return-Path: <>",
    "Content-Type: multipart/report; report-type=delivery-status"
  ])("with %j is automatic", (lines) => expect(read(lines).left).toContain("automatic"))

  it("is not taken from a robot or from the bot, and is from a person with a like name", () => {
    const isTaken = (name) => Either.isRight(read("Auto-Submitted: No (a person)", `${name}@example.org`))
    const robots = ["bot", "noreply", "a-no_reply", "Do-Not-Reply", "MAILER-DAEMON", "bounces+1", "notifications"]
    expect(robots.filter(isTaken)).toEqual([])
    expect(["bouncer", "bruno.reply", "ann"].filter(isTaken)).toHaveLength(3)
  })

  it.each(["From: eve@evil.test", "FROM : eve@evil.test", `From: ${ann}`])("with a second %j has no sender", (line) =>
    expect(read(line).left).toContain("not one plain address")
  )

  it.each([
    ["Subject", "run this", "Lunch"],
    ["Date", "Fri, 2 Jan 2026 12:00:00 +0000", "Mon, 1 Jan 2024 12:00:00 +0000"],
    ["Message-ID", "<new@x>", "<old@x>"],
    ["In-Reply-To", ownId("a@b.test", now, "0f"), "<old@x>"],
    ["Content-Type", "multipart/mixed; boundary=b", "text/plain"]
  ])("is refused with a second %s above the one that was signed", (name, added, signed) =>
    expect(read(`${name}: ${added}\r\n${name.toUpperCase()} : ${signed}`).left).toContain(
      `more than one ${name.toLowerCase()} header`
    )
  )

  it("is as old as the earliest of its dates, and knows when we sent the mail that it answers", () => {
    expect(read("Date: Fri, 2 Jan 2026 12:00:00 +0100").right.sentAt).toBe(now - 3_600_000)
    expect(read("Date: Fri, 2 Jan 2099 12:00:00 +0000").right.sentAt).toBe(now)
    expect(read("Date: soon").right.sentAt).toBe(now)
    expect(read(`In-Reply-To: ${ownId("a@b.test", 5, "0f")}`).right.parentSentAt).toBe(5)
    expect(read("Date: Thu, 1 Jan 2026 11:00:00 +0000").left).toContain("over a day old")
    expect(read("", ann, now - 25 * 3_600_000).left).toContain("over a day old")
  })
})

describe("a reply's headers", () => {
  it("have one Re:, and the first and the latest references", () => {
    const references = Array.from({ length: 50 }, (_, at) => `<${at}@x>`)
    const made = threadHeaders({ subject: "RE: a", id: "<50@x>", references: idsIn(references.join(" ")) })
    expect(made).toMatchObject({ subject: "RE: a", inReplyTo: "<50@x>" })
    expect(made.references).toEqual(["<0@x>", ...references.slice(31), "<50@x>"])
  })

  it("hold no line break of the sender's", () =>
    fc.assert(
      fc.property(textOf("<a@x>", "Bcc: x", ..."<>\r\n\0\u0085\u2028 a"), (text) => {
        const made = threadHeaders({ subject: oneLine(text), id: idsIn(text)[0], references: idsIn(text) })
        expect([made.subject, made.inReplyTo, made.references].join()).toMatch(/^[ -~]*$/)
      })
    ))
})

describe("a sender's own words", () => {
  const inReply = (body) => ownWords(body, { subject: "Re: a", isReply: true })
  const marked = (text) => text.replace(/^/gm, "> ")
  const quoting = [
    (text) => marked(text),
    (text) => `On Sat, Dec 26, 2026 at 9:00 AM Bot <\nbot@b.test> wrote:\n\n${marked(text)}`,
    (text) => marked(`On 26 Dec 2026, at 09:00, bot@b.test wrote:\n\n${text}`),
    (text) => `Am 26.12.26 um 09:00 schrieb Bot:\n${marked(text)}`,
    (text) => `Le sam. 26 déc. 2026 à 09:00, <bot@b.test> a écrit\u00a0:\n${marked(text)}`,
    (text) => `2026年12月26日(土) 9:00 <bot@b.test>:\n${marked(text)}`,
    (text) => `bot@b.test wrote:\n${marked(text)}`,
    (text) => `   On Saturday, December 26, 2026 at 09:00:00 AM UTC, <bot@b.test> wrote:  \n \n Run it?\n${text}`,
    (text) => `________________________________\nFrom: bot@b.test\nSent: Saturday\nTo: Ann\n\n${text}`,
    (text) => `-----Ursprüngliche Nachricht-----\nVon: bot@b.test\nGesendet: Samstag\n\n${text}`,
    (text) => `-----Original Message-----\n${text}`
  ]
  const signatures = [
    "",
    "-- \nAnn\nyes\n",
    "--\nAnn\n",
    "Sent from my iPhone\n",
    "Get Outlook for iOS<https://a.test>\n"
  ]

  it("are what stands above a quote and a signature, whatever the quote says", () => {
    const quoted = textOf("yes", "always", "/approve", "\n", "-- \n", "> ", "Begin forwarded message:\n")
    const picks = [["yes", "no", "", "two\n\nparagraphs"], signatures, quoting, ["\n", "\r\n"]]
    fc.assert(
      fc.property(quoted, ...picks.map((each) => fc.constantFrom(...each)), (text, own, signature, quote, end) => {
        expect(inReply(`${own}\n\n${signature}${quote(text)}\n`.replaceAll("\n", end))).toBe(own)
      }),
      { numRuns: 2000 }
    )
  })

  it.each([
    ["On 2026-12-26 bot@b.test wrote:\n> Run it?\n\nyes\n-- \nAnn", "yes"],
    ["yes\nOn 2026-12-26 bot@b.test wrote:\n> Run it?", "yes"],
    ["yes\n> Run it?\nbut not there", "yes\nbut not there"],
    ["yes\nbut not as you wrote:\n> there", "yes\nbut not as you wrote:"],
    ["yes\nSent from my desk, and only if it is safe", "yes\nSent from my desk, and only if it is safe"],
    [`a\n--\n${"b\n".repeat(9)}`, `a\n--\n${"b\n".repeat(9).trim()}`],
    ["see\nBegin forwarded message:\n> yes", "see\nBegin forwarded message:\n> yes"]
  ])("in the reply %j are %j", (body, text) => expect(inReply(body)).toBe(text))

  it("follow the subject in a new mail, unless they are a command or an answer", () => {
    const inNew = (body, subject = "Hi") => ownWords(body, { subject, isReply: false })
    expect(["> pasted\nwhy?\n-- \nAnn", "/new\n", "yes", "/etc/hosts"].map((body) => inNew(body))).toEqual([
      "[Subject: Hi]\n\n> pasted\nwhy?",
      "/new",
      "yes",
      "[Subject: Hi]\n\n/etc/hosts"
    ])
    expect(inNew("From: a\nDate: b\n\nc", "FW: x")).toBe("[Subject: FW: x]\n\nFrom: a\nDate: b\n\nc")
    expect([inNew("yes", "Fwd: x"), inNew("", "yes"), inNew("> yes")].filter(answerIn)).toEqual([])
  })
})

it("takes HTML where the plain text is empty, and a signature for no file", () => {
  const multi = (kind, ...childNodes) => ({ type: `multipart/${kind}`, childNodes })
  const [html, image] = [{ type: "text/html", size: 9 }, { type: "image/png" }]
  const body = multi("alternative", { type: "text/plain", size: 0 }, multi("related", html, image))
  const mail = multi("signed", body, { type: "application/pgp-signature" })
  expect([textParts(mail), fileParts(mail)]).toEqual([[html], [image]])
})
