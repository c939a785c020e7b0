import { domainToUnicode } from "node:url"
import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { ignoredRestrictions } from "../../../src/domain/config/ignored.js"
import { parseBlocklist } from "../../../src/domain/web/blocklist.js"
import { judgeAddresses, judgeUrl } from "../../../src/domain/web/judgeUrl.js"
import { outboundOf } from "../../../src/domain/web/Outbound.js"
import { proxyFor } from "../../../src/domain/web/proxyFor.js"
import { isRedirect, redirected } from "../../../src/domain/web/redirect.js"
import { sharedFiles, toSharedList, webRules } from "../../../src/domain/web/WebPolicy.js"
import { asRead, resolveFrom, savedAs, unreadable } from "../../support/resolution.js"

const policyOf = (files = {}, shared = []) => webRules(resolveFrom(files).resolution, shared)
const security = (text) => ({ config: `security: {${text}}` })
const listing = (text) => `security: {website_blocklist: {${text}}}`
const ruleOf = (text, policy = policyOf(), configured = false) =>
  judgeUrl(policy, { text, configured }, domainToUnicode).rule?.slice(4) ?? "allow"
const words = (text) => text.trim().split(/\s+/)

describe("a URL's text", () => {
  it.each(
    Object.entries({
      loopback: `127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 127.0.0.1. ①②⑦.0.0.1 127。0。0。1 %31%32%37.0.0.1 0
        0.0.0.0 [::] [::1] [::ffff:127.0.0.1] [::ffff:0:7f00:1] [64:ff9b::7f00:1] [2002:7f00:1::] LOCALHOST. a.localhost
        127.0.0.1\\@a.test`,
      private: "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 [fd00::1] [fec0::1] [64:ff9b:1::1] [2002:c0a8:101::1]",
      "link-local": "169.254.1.1 [fe80::1]",
      shared: "100.64.0.0 100.127.255.255",
      metadata: `169.254.169.254 2852039166 [::ffff:a9fe:a9fe] [fd00:ec2::254] 100.100.100.200 168.63.129.16
        metadata.google.internal METADATA.goog. metadata instance-data`,
      reserved: "0.1.2.3 198.18.0.1 192.0.2.1 224.0.0.1 255.255.255.255 [ff02::1] [::7f00:1] [2001::1] [2001:db8::1]",
      userinfo: "a.test@127.0.0.1 u:p@a.test :p@a.test",
      invalid: "127.0.0.1.. a..test 1.2.3.4.5 [::1 a.test:99999",
      "look-alike": `pаypal.com аррӏе.com xn--80ak6aa92e.com gοogle.com ɡoogle.com mıcrosoft.com a.com∕b.test оса.guru оса.run
        οκ1.com οκ.agency οκ.green օս1.com օս.cam օս.amazon mıx.attr mıx.trade gi\u0307t.com`,
      allow: `a.test a.test.:8080 1.1.1.1 172.32.0.1 100.128.0.1 [2606:4700::1111] [64:ff9b::101:101] [::ffff:1.1.1.1]
        münchen.de пример.рф яндекс.com оса.рф оса.ru 日本語abc.jp ελλάδα.gr ısı.com.tr 한국.kr مثال.com localhost.test
        сад.com οκ.gr ολο.com օս.am օբօ.com mıx.tr metadata.goog.test nometadata metadata.test`
    })
  )("gives %s", (rule, hosts) => {
    for (const host of words(hosts)) expect(ruleOf(`http://${host}/`), host).toBe(rule)
  })

  it("takes only http and https", () => {
    for (const url of words(
      "file:///a ftp://a.test data:,a ws://a.test javascript:1 git+https://a.test httpx://a.test"
    ))
      expect(ruleOf(url)).toBe("scheme")
  })

  it("has a limit, and so has its host", () => {
    const url = (length) => "http://a.test/".padEnd(length, "a")
    const host = (length) => `http://${"a.".repeat(120).padEnd(length, "a")}`
    expect([url(8192), url(8193), host(253), host(254)].map((text) => ruleOf(text))).toEqual(
      words("allow invalid allow invalid")
    )
  })

  it.each([
    ["10.0.0.1", /^Blocked: 10\.0\.0\.1 leads to a private .*security\.allow_private_urls/],
    ["198.18.0.1", /a reserved .*security\.fake_ip_ranges/],
    ["169.254.169.254", /a cloud metadata address/],
    ["localhost", /a loopback address/],
    ["169.254.1.1", /a link-local address/],
    ["100.64.0.1", /a shared \(CGNAT\) address/],
    ["a.test", /forbids a\.test: '\*\.test' in security\.website_blocklist\.domains \(the profile's/]
  ])("that leads to %s is refused with the cause and the setting", (host, message) => {
    const policy = policyOf({ config: listing("enabled: true, domains: ['*.test']") })
    expect(judgeUrl(policy, { text: `http://${host}` }, domainToUnicode).message).toMatch(message)
  })

  it.each([
    ["a.test", /not a URL\. Write it like https:/],
    ["ftp://a.test", /only http and https/],
    ["http://u:p@a.test", /a password before its host\. Leave that out/],
    ["http://a..test", /no valid name/],
    ["http://pаypal.com", /xn--\S+ uses letters that make it look like another/],
    ["http://a.test/token-value", /^(?!.*token-value).*secrets\. Leave it out/],
    ["http://a.test/".padEnd(9000, "a"), /longer than 8192 characters/]
  ])("that is at fault is refused with the cause (%#)", (text, message) => {
    expect(judgeUrl(policyOf({ env: "MY_TOKEN=token-value" }), { text }, domainToUnicode).message).toMatch(message)
  })

  it("opens private addresses on request, but never look-alikes", () => {
    const open = policyOf(security("allow_private_urls: true"))
    const rules = words("10.0.0.1 localhost metadata.goog pаypal.com").map((host) => ruleOf(`http://${host}`, open))
    expect(rules).toEqual(["allow", "allow", "allow", "look-alike"])
    const pinned = { ...security("allow_private_urls: true"), managedConfig: "security: {allow_private_urls: false}" }
    for (const files of [pinned, security("allow_private_urls: maybe")])
      expect(ruleOf("http://10.0.0.1", policyOf(files))).toBe("private")
  })

  it("lets the operator's own server be private, but not metadata", () => {
    expect(ruleOf("http://10.0.0.1", policyOf(), true)).toBe("allow")
    expect(ruleOf("http://169.254.169.254", policyOf(), true)).toBe("metadata")
  })

  it("refuses a known secret, also encoded", () => {
    const policy = policyOf({ env: "MY_TOKEN=Ab/cd+12345" })
    for (const rest of ["?k=Ab/cd+12345", "%41b%2Fcd%2B12345", "%ff%2541b/cd+12345", "#Ab/c\td+12345"])
      expect(ruleOf(`https://a.test/${rest}`, policy), rest).toBe("secret")
    expect(ruleOf("https://a.test/?k=Ab%20cd", policy)).toBe("allow")
    const spaced = policyOf({ env: "MY_TOKEN=grüne wiese 123" })
    expect(ruleOf("https://a.test/?k=gr%C3%BCne+wiese+123", spaced)).toBe("secret")
  })
})

it("exempts only fake-IP ranges that hold no internal host", () => {
  const policy = policyOf(security("fake_ip_ranges: [198.18.0.0/15, 0.0.0.0/0, '::/0', 10.1.0.0/16, 100.0.0.0/8, x]"))
  const rule = (...addresses) => judgeAddresses(policy, {}, new URL("http://a.test"), addresses)?.rule
  expect([rule("198.18.0.5"), rule("::ffff:0:198.19.0.5")]).toEqual([undefined, undefined])
  expect([rule("10.1.0.1"), rule("192.0.2.1"), rule("1.1.1.1", "fe80::1%eth0"), rule(), rule("x")]).toEqual(
    words("web.private web.reserved web.link-local web.dns web.dns")
  )
  expect([rule("1.1.1.1", "x"), rule("2606[::1]")]).toEqual(["web.dns", "web.dns"])
  expect(judgeAddresses(policy, {}, new URL("http://a.test"), []).message).toContain("a.test cannot be looked up")
  expect(policy.warnings).toEqual([
    ...Array(4).fill(expect.stringContaining("overlaps addresses that stay blocked")),
    "security.fake_ip_ranges: 'x' is no CIDR block, and is ignored."
  ])
})

it("takes one address for a range of just that one", () => {
  const policy = policyOf(security("fake_ip_ranges: [' 198.18.0.1', '2001:db8::1']"))
  const rules = words("198.18.0.1 198.18.0.0 [2001:db8::1] [2001:db8::2]").map((host) =>
    ruleOf(`http://${host}`, policy)
  )
  expect(rules).toEqual(words("allow reserved allow reserved"))
})

describe("the blocklist", () => {
  const text = `# list\n*.wild.test\nA.test # why\nhttps://u@www.b.test:8443/path\n0.0.0.0 c.test d.test\n||e.test^\n.f.test.
münchen.test\n\n1.2.3.0/24\n2606:4700::1\nhttp://8.8.8.8/x\n<html>\n`

  it.each(Object.keys(savedAs))("is read from a file in %s", (encoding) => {
    const policy = policyOf({}, [toSharedList("/list", asRead(savedAs[encoding](text)))])
    const blocked = `x.y.wild.test a.test x.A.TEST. b.test c.test d.test e.test f.test xn--mnchen-3ya.test 0x1020304
      [2606:4700:0::1] [::ffff:8.8.8.8]`
    for (const host of words(blocked)) expect(ruleOf(`http://${host}`, policy), host).toBe("blocklist")
    for (const host of words("wild.test nota.test a.test.org why 1.2.4.1"))
      expect(ruleOf(`http://${host}`, policy), host).toBe("allow")
    expect(judgeAddresses(policy, {}, new URL("http://ok.test"), ["1.2.3.9"]).rule).toBe("web.blocklist")
    expect(policy.warnings).toEqual(["/list: entry 13 names no site, and is skipped."])
  })

  it.each([
    ...words("0.0.0.0 127.0.0.1 :: ::1").map((address) => [`${address} a.test`, "a.test"]),
    ["0.0.0.0", "0.0.0.0"],
    ["10.0.0.0 a.test", "a.test 10.0.0.0"],
    ["::1:2 a.test", "a.test ::1:2"],
    [`"a.test", 'b.test'`, "a.test b.test"],
    ["//a.test b.test/x://y c.test//x", "a.test b.test c.test"],
    ["www.long.test a.www.b.test www.test", "long.test a.www.b.test www.test"],
    ["http://[2606::1]:80/", "http://[2606::1]:80/"],
    ["%2A.a.test", "*.a.test"],
    ["a!.test a.test! a'b.test a||b.test", ""]
  ])("reads the line %j as %j", (line, rules) => {
    const { domains, globs, ranges } = parseBlocklist("list", [line])
    expect([...domains, ...[...globs, ...ranges].map(([rule]) => rule)].join(" ")).toBe(rules)
  })

  it("blocks an address that is listed with a port", () => {
    const policy = policyOf({}, [parseBlocklist("/list", ["[2606::1]:80 1.2.3.4:80"])])
    expect(words("[2606::1] 1.2.3.4").map((host) => ruleOf(`http://${host}`, policy))).toEqual([
      "blocklist",
      "blocklist"
    ])
  })

  it("names at most five entries that it skips, and takes a blank one for no file", () => {
    expect(policyOf({}, [parseBlocklist("/list", Array(7).fill("<"))]).warnings[0]).toContain(
      "entry 1, 2, 3, 4, 5 names"
    )
    const { resolution } = resolveFrom({ config: listing("enabled: true, shared_files: [' ', ' a']") })
    expect(sharedFiles(resolution, "/profile", "/home/u")).toEqual(["/profile/a"])
  })

  it.each([
    [asRead(undefined), "/list: the file is missing"],
    [unreadable, "/list: cannot be read"],
    [asRead(Buffer.from([0xff, 0xfe, 0, 0xd8, 0x41])), "/list:1: this line is not text"],
    [asRead(Buffer.from("a.test # é\nmünchen.test\n", "latin1")), "/list:2: this line is not text"],
    [asRead(Buffer.from("# list\na.test\n", "utf16le")), "/list:1: this line is not text"]
  ])("says why a file counts for nothing (%#)", (read, reason) => {
    const policy = policyOf({}, [toSharedList("/list", read)])
    expect(judgeUrl(policy, { text: "http://a.test" }, domainToUnicode).message).toContain(reason)
  })

  it("refuses everything while a file cannot be read", () => {
    for (const read of [unreadable, asRead(undefined), { state: "oversize" }, asRead("PK\x03\x04\0\0")])
      expect(ruleOf("http://a.test", policyOf({}, [toSharedList("/list", read)]))).toBe("blocklist-unreadable")
  })

  it.each([
    ["enabled: true, domains: [user.test]", "domains: [admin.test]", ["blocklist", "blocklist"]],
    ["enabled: false, domains: [user.test]", "domains: [admin.test]", ["allow", "blocklist"]],
    ["enabled: false, domains: user.test", "enabled: true, domains: [admin.test]", ["blocklist", "blocklist"]],
    ["enabled: true, domains: []", "enabled: false, domains: [admin.test]", ["allow", "allow"]]
  ])("joins {%s} with the pinned {%s}", (own, pinned, rules) => {
    const policy = policyOf({ config: listing(own), managedConfig: listing(pinned) })
    expect([ruleOf("http://user.test", policy), ruleOf("http://admin.test", policy)]).toEqual(rules)
  })

  it("finds each layer's files from that layer's directory", () => {
    const config = listing("enabled: true, shared_files: [a, ~/b]")
    const { resolution } = resolveFrom({ config, managedConfig: listing("shared_files: [a]") })
    expect(sharedFiles(resolution, "/profile", "/home/u")).toEqual(["/profile/a", "/home/u/b", "/managed/a"])
    expect(ignoredRestrictions(resolution)).toEqual([])
  })

  it("never drops a list that is written wrongly without a word", () => {
    for (const config of [listing("domains: {a: b}"), listing("enabled: ture"), "security: {website_blocklist: [a]}"])
      expect(resolveFrom({ config }).unavailable, config).toBeDefined()
    expect(resolveFrom({ config: listing("domain: [a]") }).warnings[0]).toMatch(
      /mean 'security.website_blocklist.domains'/
    )
  })
})

describe("the proxy", () => {
  const proxyOf = (url, files) => proxyFor(outboundOf(resolveFrom(files).resolution), new URL(url))?.name

  it("is skipped for loopback and NO_PROXY", () => {
    const env = "HTTPS_PROXY=p:1\nNO_PROXY=.a.test, B.test:8443 10.0.0.0/8,2606::1"
    for (const host of words("a.test x.a.test b.test:8443 10.1.1.1 [2606::1] localhost 127.0.0.1"))
      expect(proxyOf(`https://${host}`, { env }), host).toBeUndefined()
    for (const host of words("nota.test b.test 11.1.1.1"))
      expect(proxyOf(`https://${host}`, { env })).toBe("HTTPS_PROXY")
    expect(proxyOf("http://c.test", { env })).toBeUndefined()
  })

  it("comes from no project, from the shell only for the launch profile, and from a pin first", () => {
    const shell = { HTTPS_PROXY: "p:1" }
    expect(proxyOf("https://a.test", { shell })).toBe("HTTPS_PROXY")
    expect(proxyOf("https://a.test", { shell, launch: false })).toBeUndefined()
    expect(proxyOf("https://a.test", { project: "HTTPS_PROXY=p:1" })).toBeUndefined()
    const env = "https_proxy=q:1\nNO_PROXY=*"
    expect(proxyOf("https://a.test", { env, managedEnv: "HTTPS_PROXY=p:1" })).toBe("HTTPS_PROXY")
    expect(outboundOf(resolveFrom({ env, managedEnv: "HTTPS_PROXY=p:1" }).resolution).proxies.https.except).toBe("")
  })

  it.each([
    ["*", "https://a.test", true],
    ["a.test:443", "https://a.test", true],
    ["a.test:443", "http://a.test", false],
    ["a.test:80", "http://a.test", true],
    ["a.test:80x", "http://a.test", false],
    ["[2606::1]:80", "http://[2606::1]", true],
    ["2606::a:80", "http://a", false],
    ["", "http://was.here", false]
  ])("with NO_PROXY=%s, that %s is direct is %s", (except, url, isDirect) => {
    expect(proxyOf(url, { env: `ALL_PROXY=p:1\nNO_PROXY=${except}` })).toBe(isDirect ? undefined : "ALL_PROXY")
  })

  it.each([
    [{ env: "HTTP_PROXY=p:1\nALL_PROXY=q:1" }, "HTTP_PROXY"],
    [{ env: "HTTP_PROXY=p:1\nhttp_proxy=q:1" }, "http_proxy"],
    [{ env: "HTTP_PROXY=p:1", shell: { http_proxy: "q:1" } }, "HTTP_PROXY"],
    [{ shell: { HTTP_PROXY: " " } }, undefined],
    [{ managedEnv: "HTTP_PROXY=p:1" }, "HTTP_PROXY"],
    [{ managedEnv: "HTTP_PROXY=p:1\nNO_PROXY=a.test" }, undefined]
  ])("under %j is %s", (files, name) => expect(proxyOf("http://a.test", files)).toBe(name))

  it("keeps its address, and extra certificates come from no project", () => {
    const outbound = (files) => outboundOf(resolveFrom(files).resolution)
    const certificates = "NODE_EXTRA_CA_CERTS=/ca.pem"
    expect(Redacted.value(outbound({ shell: { HTTP_PROXY: " p:1 " } }).proxies.http.address)).toBe("p:1")
    expect(outbound({ env: certificates }).extraCaFile).toBe("/ca.pem")
    expect(outbound({ project: certificates }).extraCaFile).toBeUndefined()
    const { resolution } = resolveFrom({ shell: { HTTP_PROXY: "p:1" } })
    const ofProject = new Map([["HTTP_PROXY", { ...resolution.variables.get("HTTP_PROXY"), source: "project" }]])
    expect(outboundOf({ ...resolution, variables: ofProject }).proxies.http).toBeUndefined()
    expect(["http://a.test", "https://a.test"].map((url) => proxyFor({}, new URL(url)))).toEqual([undefined, undefined])
  })
})

describe("a redirect", () => {
  const headers = { accept: "a", authorization: "b", "content-type": "c" }
  const request = { url: "https://a.test/x", headers, body: "text", configured: true }
  const follow = (status, location, given = request) => redirected(given, new URL(request.url), status, location)

  it("has one of five statuses", () => {
    expect([200, 300, 301, 302, 303, 304, 307, 308].filter(isRedirect)).toEqual([301, 302, 303, 307, 308])
  })

  it.each([
    [307, "/y", { url: "https://a.test/y", headers, body: "text" }],
    [303, "/y", { url: "https://a.test/y", headers: { accept: "a", authorization: "b" } }],
    [302, "https://b.test/", { url: "https://b.test/", headers: { accept: "a" } }],
    [302, "http://a.test/", { url: "http://a.test/", headers: { accept: "a" } }]
  ])("%i to %s keeps credentials with their origin, and loses the operator's leave", (status, location, next) => {
    expect(follow(status, location)).toStrictEqual(next)
  })

  it("takes no body to another origin, and goes to no invalid URL", () => {
    expect(follow(308, "https://b.test/").message).toMatch(/^a\.test .*another origin/)
    expect(follow(302, "http://[").message).toMatch(/^a\.test .*invalid URL/)
    expect(follow(308, "https://b.test/", { url: request.url })).toEqual({ url: "https://b.test/", headers: {} })
  })
})
