import { describe, expect, it } from "vitest"
import { parseNetworkEntry } from "../../../src/domain/config/networkEntry.js"
import { networkPresets } from "../../../src/domain/config/networkPresets.js"
import { pinAgainst } from "../../../src/domain/config/pins.js"
import { whyEntryRefused } from "../../../src/domain/config/whyRefused.js"
import { destinationIn } from "../../../src/domain/network/destinationIn.js"
import { resolveFrom } from "../../support/resolution.js"

const from = (config, managed, more) =>
  resolveFrom({ config: JSON.stringify(config), managedConfig: managed && JSON.stringify(managed), ...more })

describe("an entry", () => {
  it.each([
    ["Example.COM.", { host: "example.com", port: undefined }],
    ["*.example.com:8443", { host: "example.com", isWildcard: true, port: 8443 }],
    ["10.0.0.0/8:5432", { host: "10.0.0.0", prefixBits: 8, port: 5432 }],
    ["fd00::1", { host: "[fd00::1]", port: undefined }],
    ["fd00::/8:80", { host: "[fd00::]", prefixBits: 8, port: 80 }],
    ["[fd00::/8]:80", { host: "[fd00::]", prefixBits: 8, port: 80 }]
  ])("%s is read", (text, entry) => expect(parseNetworkEntry(text)).toMatchObject([entry]))

  it.each([
    "*",
    "a*.com",
    "*.10.0.0.1",
    "8080",
    "10.1",
    "a.com:0",
    "a.com:65536",
    "a.com/8",
    "10.0.0.0/33",
    "a b",
    "u@a.com",
    "a..com",
    "@constructor"
  ])("%s is invalid, and no command runs", (text) => {
    for (const key of ["allow", "deny"])
      expect(from({ network: { [key]: ["ok.test", text] } }).unavailable.message).toContain(`network.${key}: `)
    expect(whyEntryRefused("network.allow", text)).toContain("network.allow: ")
  })

  it("is named with its line and its fix, unless it may hold a password", () => {
    const problem = (entry) =>
      resolveFrom({ config: `network:\n  allow:\n    - a.test\n    - "${entry}"\n` }).problems[0]
    expect(problem("@pypy")).toMatch(/config.yaml:4: network.allow: '@pypy' is no preset.*Did you mean '?@pypi/)
    expect(problem("https://u:secret@a.test/")).toMatch(/an entry is a URL/)
  })

  it("is one of at most 5,000", () => {
    const problems = (length) => from({ network: { allow: Array.from({ length }, (_, at) => `h${at}.test`) } }).problems
    expect([problems(5000), problems(5001)]).toEqual([[], [expect.stringContaining("the limit is 5000")]])
  })

  it("of a preset is valid", () => {
    for (const [name, hosts] of Object.entries(networkPresets))
      expect(parseNetworkEntry(`@${name}`)).toHaveLength(hosts.length)
  })
})

describe("the mode", () => {
  const named = { backend: "docker", docker_extra_args: ["--network=lab"] }
  const proxied = { network: false, proxied: true }

  it.each([
    [{ backend: "bubblewrap" }, undefined, "public", proxied],
    [{ backend: "docker" }, undefined, "public", proxied],
    [{ backend: "singularity" }, "allowlist", "allowlist", proxied],
    [{ backend: "bubblewrap" }, "open", "open", { network: true }],
    [{ backend: "singularity" }, "off", "off", { network: false }],
    [{ backend: "docker", docker_network: false }, "open", "off", { network: false }],
    [named, undefined, "open", { network: true }],
    [named, "public", "public", proxied],
    [{ backend: "local" }, undefined, "open", {}],
    [{ backend: "local" }, "open", "open", {}]
  ])("of %j with network.mode %s is %s", (terminal, mode, effective, access) => {
    const { network, sandbox } = from({ terminal, network: { mode } }).policy
    expect([network.mode, { network: sandbox.network, proxied: sandbox.proxied }]).toEqual([effective, access])
  })

  it.each(["off", "allowlist", "public"])("%s refuses a backend that cannot enforce it", (mode) => {
    for (const terminal of [{ backend: "local" }, { backend: "ssh", ssh_host: "h.test" }])
      expect(from({ terminal }, { network: { mode } }).unavailable.message).toContain(
        `network.mode is ${mode}, which the ${terminal.backend} backend cannot enforce`
      )
  })

  it("keeps the sandbox when the rules change, unless profiles share it", () => {
    const specs = (terminal) =>
      [{}, { mode: "allowlist", allow: ["a.test"] }].map((network) =>
        JSON.stringify(from({ terminal, network }).policy.sandbox)
      )
    expect(new Set(specs({ backend: "docker" })).size).toBe(1)
    expect(new Set(specs({ backend: "docker", docker_shared_container_key: "team" })).size).toBe(2)
  })

  it("warns of entries that do nothing", () => {
    const warnings = (network) => from({ terminal: { backend: "bubblewrap" }, network }).policy.warnings
    expect(warnings({ mode: "open", deny: ["a.test"] })).toEqual([
      expect.stringContaining("network.deny has no effect")
    ])
    expect(warnings({ allow: ["localhost"] })).toEqual([expect.stringContaining("loopback needs a port")])
    expect(warnings({ allow: ["localhost:80"], deny: ["a.test"] })).toEqual([])
  })

  it("when pinned closes what would open the network, the user's own proxy included, until that is handed back", () => {
    const own = { terminal: { backend: "docker" }, network: { allow: ["a.test"], deny: ["b.test"], publish: "all" } }
    const under = (managed) =>
      from(own, { network: { mode: "allowlist" }, ...managed }, { env: "https_proxy=http://mine.test" })
    const { policy, resolution } = under({})
    expect(policy.network).toMatchObject({ allow: [], deny: [{ value: ["b.test"] }], publish: [], allowIsFixed: true })
    expect(policy.network.outbound.proxies.https).toBeUndefined()
    expect(policy.warnings).toContainEqual(expect.stringContaining("network.allow has no effect: it is closed by"))
    expect(pinAgainst(resolution.managed, "network.allow").closedBy).toBe("network.mode")
    expect(under({ user_may_set: ["network.allow", "HTTPS_PROXY"] }).policy.network).toMatchObject({
      allow: [{ value: ["a.test"] }],
      allowIsFixed: false,
      outbound: { proxies: { https: { name: "https_proxy" } } }
    })
  })
})

it.each([
  ["https://u:p@Example.com/a?b", "example.com", 443],
  ["example.com", "example.com", 443],
  ["http://[::1]:8080/", "[::1]", 8080],
  ["db.internal:5432", "db.internal", 5432],
  ["git@github.com:a/b.git", "github.com", 22],
  ["postgres://db/app", "db", 5432]
])("`network test` reads %s", (text, host, port) => expect(destinationIn(text)).toEqual({ host, port }))

describe("a vendor's firewall", () => {
  const on = (backend, network, more) =>
    from({ terminal: { backend }, network: { mode: "allowlist", ...network }, ...more })

  it("gets the presets and the addresses, without what is denied, and nothing unless a mode is set", () => {
    const { policy } = on("modal", {
      allow: ["@debian", "*.a.test", "1.2.3.4"],
      deny: ["security.debian.org", "a.test"]
    })
    expect(policy.sandbox.firewall).toEqual({ domains: ["deb.debian.org"], blocks: ["1.2.3.4/32"] })
    const usual = on("modal", { mode: undefined }).policy
    expect([usual.network.mode, "firewall" in usual.sandbox]).toEqual(["open", false])
  })

  it.each([
    ["modal", { mode: "public" }, "Set it to allowlist"],
    ["modal", { allow: ["db.test:5432"] }, "no ports"],
    ["vercel_sandbox", { allow: ["*.a.test"], deny: ["b.a.test"] }, "no exceptions"],
    ["vercel_sandbox", { allow: ["*.a.test"], deny: ["1.2.3.4"] }, "no exceptions"],
    ["daytona", { allow: ["a.test", "1.2.3.4"] }, "not both"],
    [
      "daytona",
      { allow: ["a.test"] },
      "blocklist",
      { security: { website_blocklist: { enabled: true, domains: ["a.test"] } } }
    ]
  ])("of %s refuses %j, which it cannot say", (backend, network, cause, more) =>
    expect(on(backend, network, more).unavailable.message).toMatch(new RegExp(`cannot enforce.*${cause}`))
  )
})
