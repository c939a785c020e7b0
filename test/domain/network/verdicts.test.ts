import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { grantFor } from "../../../src/domain/network/Destination.js"
import { judgeWith } from "../../support/judgeNetwork.js"

const publicIp = "93.184.216.34"

describe("a sandbox's connection", () => {
  const allow = [
    "@npm",
    "*.github.com",
    "db.internal:5432",
    "localhost:11434",
    "10.1.0.0/16",
    "[fd00::1]:80",
    "BÜCHER.example."
  ]
  const lists = {
    allow: [...allow, "127.0.0.2", "169.254.169.254:80", "app.test:3000"],
    deny: ["gist.github.com", "8.8.8.0/24", "a.test:25"]
  }
  const [listed, open] = ["allowlist", "public"].map((mode) => judgeWith({ network: { mode, ...lists } }))

  it.each([
    ["registry.npmjs.org", 443, [publicIp], "allow", "allow"],
    ["API.github.com.", 22, [publicIp], "allow", "allow"],
    ["bücher.example", 443, [publicIp], "allow", "allow"],
    ["github.com", 443, undefined, "unlisted", "public"],
    ["evilgithub.com", 443, undefined, "unlisted", "public"],
    ["a.registry.npmjs.org", 443, undefined, "unlisted", "public"],
    [publicIp, 443, undefined, "unlisted", "public"],
    ["gist.github.com", 443, undefined, "deny", "deny"],
    ["a.gist.github.com", 443, undefined, "deny", "deny"],
    ["api.github.com", 443, [publicIp, "8.8.8.8"], "deny", "deny"],
    ["a.test", 25, undefined, "deny", "deny"],
    ["a.test", 26, undefined, "unlisted", "public"],
    ["db.internal", 5432, ["10.9.9.9"], "allow", "allow"],
    ["db.internal", 5433, ["10.9.9.9"], "private", "private"],
    ["other.test", 443, [publicIp, "192.168.0.1"], "private", "private"],
    ["10.1.2.3", 9, undefined, "allow", "allow"],
    ["::ffff:10.1.2.3", 9, undefined, "allow", "allow"],
    ["fd00::1", 80, undefined, "allow", "allow"],
    ["fd00::1", 81, undefined, "private", "private"],
    ["localhost", 11434, undefined, "allow", "allow"],
    ["2130706433", 11434, undefined, "allow", "allow"],
    ["::1", 11434, undefined, "allow", "allow"],
    ["localhost", 22, undefined, "loopback", "loopback"],
    ["0.0.0.0", 11434, undefined, "loopback", "loopback"],
    ["127.0.0.2", 80, undefined, "loopback", "loopback"],
    ["api.github.com", 443, ["127.0.0.1"], "loopback", "loopback"],
    ["app.test", 3000, ["127.0.0.1"], "allow", "allow"],
    ["169.254.169.254", 80, undefined, "metadata", "metadata"],
    ["metadata.google.internal", 80, undefined, "metadata", "metadata"],
    ["db.internal", 5432, ["64:ff9b::a9fe:a9fe"], "metadata", "metadata"],
    ["registry.npmjs.org", 443, [], "dns", "dns"],
    ["registry.npmjs.org", 443, [publicIp, "nonsense"], "dns", "dns"]
  ])("to %s:%i at %j is decided by %s, and in public mode by %s", (host, port, addresses, ...rules) => {
    const verdictOf = (rule) => ({ allow: "allow", public: "allow", unlisted: "ask" })[rule] ?? "block"
    expect([listed, open].map((verdict) => verdict(host, port, addresses))).toMatchObject(
      rules.map((rule) => ({ rule: `network.${rule}`, verdict: verdictOf(rule), by: "network" }))
    )
  })

  it("is refused in words that name the host, the setting and the fix", () => {
    expect(listed("example.com").reason).toBe(
      "the sandbox may not connect to example.com:443: it is not in network.allow. The user can allow it with `hermes config add network.allow example.com`."
    )
    expect(open("::1", 80).reason).toContain("`hermes config add network.allow '[::1]:80'`")
    expect(open("gist.github.com").reason).toMatch(/'gist.github.com' is in network.deny \(.*config.yaml:1\)/)
  })

  it("is asked about under YOLO too, and a yes opens only that host's public addresses", () => {
    const grants = new Set([grantFor("new.test")])
    expect(listed("new.test", 443, undefined, { yolo: true }).verdict).toBe("ask")
    expect(listed("new.test", 22, [publicIp], { grants }).rule).toBe("network.approved")
    expect(listed("new.test", 443, ["192.168.0.1"], { grants }).verdict).toBe("block")
    expect(listed("a.new.test", 443, undefined, { grants }).verdict).toBe("ask")
  })

  it("obeys the website blocklist, and not security.allow_private_urls", () => {
    const security = {
      allow_private_urls: true,
      website_blocklist: { enabled: true, domains: ["bad.test", "9.9.9.9"] }
    }
    const verdict = judgeWith({ security, network: { allow: ["www.bad.test"] } })
    expect(
      [verdict("www.bad.test"), verdict("a.test", 443, ["9.9.9.9"]), verdict("10.0.0.1")].map(({ rule }) => rule)
    ).toEqual(["network.blocklist", "network.blocklist", "network.private"])
  })

  it("leaves only a listed name to a company's proxy when the host cannot resolve it", () => {
    const verdict = judgeWith({ network: { allow: ["listed.test"] } }, { env: "HTTPS_PROXY=http://proxy.test:3128" })
    expect([verdict("listed.test", 443, []).rule, verdict("other.test", 443, []).rule]).toEqual([
      "network.allow",
      "network.dns"
    ])
  })

  const hosts = ["a.test", "b.a.test", "c.test", "localhost", "10.0.0.1", publicIp, "169.254.169.254"]
  const entry = fc
    .tuple(
      fc.constantFrom(...hosts, "*.test", "*.a.test", "10.0.0.0/8", "0.0.0.0/0"),
      fc.constantFrom("", ":80", ":443")
    )
    .map((parts) => parts.join(""))
  const entries = fc.array(entry, { maxLength: 4 })
  const mode = fc.constantFrom("allowlist", "public")
  const destination = fc.tuple(
    fc.constantFrom(...hosts),
    fc.constantFrom(80, 443),
    fc.array(fc.constantFrom(publicIp, publicIp, "10.0.0.1", "127.0.0.1", "169.254.169.254"), {
      minLength: 1,
      maxLength: 2
    })
  )
  const everyGrant = { yolo: true, grants: new Set(hosts.map(grantFor)) }

  it("is refused by a deny entry or a metadata address, whatever is allowed or approved", () =>
    fc.assert(
      fc.property(mode, entries, entries, destination, (mode, allow, deny, [host, port, addresses]) => {
        const denied = judgeWith({ network: { mode, allow, deny } }, { managed: { network: { deny: [host] } } })
        expect(denied(host, port, addresses, everyGrant).verdict).toBe("block")
        const usual = judgeWith({ network: { mode, allow, deny } })
        expect(usual("a.test", port, [...addresses, "169.254.169.254"], everyGrant).rule).toBe("network.metadata")
      })
    ))

  it("under a pinned mode gets the administrator's verdict, whatever the user allows or approves", () =>
    fc.assert(
      fc.property(
        mode,
        entries,
        entries,
        fc.constantFrom("open", "public"),
        destination,
        (mode, pinned, allow, own, to) => {
          const managed = { network: { mode, ...(pinned.length > 0 && { allow: pinned }) } }
          const { verdict, rule } = judgeWith({}, { managed })(...to)
          expect(verdict).not.toBe("ask")
          expect(judgeWith({ network: { mode: own, allow } }, { managed })(...to, everyGrant)).toMatchObject({
            verdict,
            rule
          })
        }
      )
    ))
})
