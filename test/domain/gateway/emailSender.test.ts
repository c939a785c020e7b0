/** The edges of who a mail is from: where a header's syntax is in doubt, and what the log then says. */
import { describe, expect, it } from "vitest"
import { mailboxIn, plainAddress } from "../../../src/domain/gateway/email/address.js"
import { whyUnauthenticated } from "../../../src/domain/gateway/email/authentication.js"
import { readMail } from "../../../src/domain/gateway/email/IncomingMail.js"

const ann = "ann@example.org"
const pass = "dmarc=pass header.from=example.org"

describe("an address", () => {
  it("has at most 254 characters, and its header 1,000", () => {
    const address = (length) => ann.padStart(length, "a")
    const header = (length) => `<${ann}>`.padStart(length, "a")
    expect([plainAddress(address(254)), plainAddress(address(255))]).toEqual([address(254), undefined])
    expect([mailboxIn(header(1000))?.address, mailboxIn(header(1001))]).toEqual([ann, undefined])
  })

  it.each([
    [ann, ""],
    [` \tAnn\tB <${ann}> `, "Ann B"],
    [`${ann} (Ann B)`, "Ann B"],
    [`"Ann \\"B\\"" <${ann}>`, 'Ann "B"'],
    [`"a\\"b@c" <${ann}>`, 'a"b@c']
  ])("in %j has the name %j", (header, name) => expect(mailboxIn(header)).toEqual({ address: ann, name }))
})

describe("Authentication-Results", () => {
  const why = (header, serverId) => whyUnauthenticated([header], ann, serverId)

  it.each([
    `"mx.test"; ${pass}`,
    `mx.test; ${pass} reason="a (b"`,
    `mx.test; spf=none (a "b" \\( c); ${pass}`,
    `mx.test; spf=none ("a\\)"); ${pass}`,
    "mx.test; dmarc=pass(a)header.from=example.org",
    "mx.test; dmarc=pass\r\nheader.from=example.org",
    'mx.test; dmarc=pass header.from="example.org"',
    "mx.test; dkim/1=pass header.d=example.org",
    `mx.test; spf=fail; dkim=fail; ${pass}`
  ])("takes %j", (header) => expect(why(header, "mx.test")).toBeUndefined())

  it.each([
    `a) (; ${pass}`,
    `${pass} x="open`,
    `${pass} (a "b)")`,
    `${pass} (a "(b")`,
    `"a"; ${pass}`,
    `${pass}; dmarc=fail\\`
  ])("finds %j malformed", (results) => expect(why(`mx.test; ${results}`)).toContain("malformed"))

  it.each([
    `${pass} stray`,
    `${pass}; dmarc=f\\ail`,
    `${pass} a:b=c`,
    "dkim/2=pass header.d=example.org",
    "dmarc=pass1 header.from=example.org",
    "dmarc=pass header.d=example.org",
    "dkim=pass smtp.mailfrom=example.org",
    "spf=pass header.from=example.org",
    `spf=none x=a\\;${pass}`
  ])("finds that %j vouches for nobody", (results) => {
    expect(why(`mx.test; ${results}`)).toContain("did not authenticate example.org")
  })

  it("takes no top-level domain's word, and no server's that has no name", () => {
    expect([why(`a.mx; ${pass}`, "mx"), why(`; ${pass}`, "mx.test")]).toEqual(
      Array(2).fill(expect.stringContaining("EMAIL_AUTHSERV_ID"))
    )
  })

  it("says what the server found, each result once and six at most", () => {
    const many = [..."aabcdefg"].map((outcome) => `spf=${outcome}`).join(";")
    expect(why(`mx.test; ${many}`)).toMatch(/\(spf=a, spf=b, spf=c, spf=d, spf=e, spf=f\)$/)
    expect(why("mx.test; arc=pass;")).toMatch(/\(no DMARC, DKIM or SPF result\)$/)
    expect(whyUnauthenticated([], ann, "mx.test")).toContain("has no Authentication-Results header")
  })
})

describe("a mail", () => {
  const now = Date.UTC(2026, 0, 2)
  const from = `From: ${ann}`
  const results = `Authentication-Results: mx.test; ${pass}`
  const read = (lines, arrivedAt = now) =>
    readMail(
      { head: lines.join("\n"), arrivedAt, now, decode: (text) => text, timeOf: Date.parse },
      { address: "bot@example.org", serverId: "mx.test" }
    )

  it.each([
    [[from, results]],
    [["From:", ` ${ann}`, results]],
    [[`From\t: ${ann}`, results, "no header", "a From: eve@evil.test"]]
  ])("with the lines %j is taken", (lines) =>
    expect(read(lines).right).toMatchObject({ from: { address: ann }, subject: "" })
  )

  it.each([
    [[results], /From is not one plain address/],
    [["From: Ann <ann>", results], /From is not one plain address/],
    [[from], /^A mail from ann@example\.org was ignored: it has no Authentication-Results/],
    [[from, "Subject: a", ` ${results}`], /has no Authentication-Results/],
    [[from, `Subject: a\r${results}`], /has no Authentication-Results/],
    [[from, `a ${results}`], /has no Authentication-Results/],
    [[from, "Authentication-Results: mx.test; spf=fail", results], /did not authenticate/],
    [[from, results, "Auto-Submitted: auto-replied"], /automatic/],
    ...["references", "content-transfer-encoding"].map((name) => [
      [from, results, `${name}: a`, `${name}: b`],
      new RegExp(`more than one ${name} header`)
    ])
  ])("with the lines %j is ignored: %s", (lines, why) => expect(read(lines).left).toMatch(why))

  it("may be a day old, and no more", () => {
    expect([0, 1].map((more) => read([from, results], now - 86_400_000 - more).left)).toEqual([
      undefined,
      expect.stringContaining("over a day old")
    ])
  })
})
