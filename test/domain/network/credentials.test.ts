import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import * as Redacted from "effect/Redacted"
import { explain } from "../../../src/domain/config/explain.js"
import { boundCredential } from "../../../src/domain/network/BoundCredential.js"
import { boundPorts } from "../../../src/domain/network/boundPorts.js"
import { credentialsFor } from "../../../src/domain/network/credentialsFor.js"
import { destinationRules } from "../../../src/domain/network/destinationRules.js"
import { placeholderFor } from "../../../src/domain/network/placeholder.js"
import { bindCredentials } from "../../../src/domain/policy/bindCredentials.js"
import { webRules } from "../../../src/domain/web/WebPolicy.js"
import { resolveFrom } from "../../support/resolution.js"

const env = "GITHUB_TOKEN=value.github\nOPENAI_API_KEY=value.openai\nGOOGLE_API_KEY=value.google\n"

const on = (backend, { terminal, ...settings }, more) =>
  resolveFrom({
    config: JSON.stringify({ terminal: { backend, ssh_host: "h.test", ssh_user: "u", ...terminal }, ...settings }),
    env,
    ...more
  })

const bound = ({ policy }) => Object.fromEntries(policy.network.credentials.map(({ name, hosts }) => [name, hosts]))

const verdict = ({ policy, resolution }, host, address = "93.184.216.34") =>
  destinationRules(policy.network, webRules(resolution, [])).verdictOf(
    { host, port: 443, addresses: [address] },
    new Set()
  ).verdict

describe("a placeholder", () => {
  it.each([
    [`ghp_${"aB3".repeat(12)}`, /^ghp_Placeholder[A-Za-z\d]{25}$/],
    [`sk-ant-api03-${"a_-B".repeat(20)}`, /^sk-ant-api03-Placeholder[A-Za-z\d]{69}$/],
    ["0123456789abcdef0123456789abcdef", /^[\da-f]{32}$/],
    ["7e3f0c52-1b7a-4c1e-9d55-0a6f3b2c9e11", /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/],
    ["eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln", /^eyJ\w{17}\.\w{10}\.\w{4}$/],
    ["pässwörd!", /^\w{11}$/]
  ])("has the shape of %s", (value, shape) => {
    expect(placeholderFor("A_TOKEN", value)).toMatch(shape)
    expect(placeholderFor("A_TOKEN", value)).not.toBe(placeholderFor("B_TOKEN", value))
  })

  const body = fc.stringOf(fc.constantFrom(..."xyzXYZ_-.:!"), { minLength: 20, maxLength: 20 })

  it.prop("tells nothing of the value but that shape", [body, body], ([one, other]) => {
    expect(placeholderFor("A_TOKEN", `ghp_${one}`)).toBe(placeholderFor("A_TOKEN", `ghp_${other}`))
  })
})

describe("network.credentials", () => {
  it.each([
    [["app.test:8080"], ["app.test:8080", "app.test:3000", "db.test:5432"], [8080]],
    [["app.test"], ["*.test:8080", "127.0.0.0/8:3000", "db.test:5432", "app.test"], [8080, 3000]],
    [["github.com"], ["@github", "db.test:5432"], []]
  ])("for %j, with %j allowed, keeps the sandbox's servers off the host's ports %j", (hosts, allow, ports) => {
    const { policy } = on("bubblewrap", { network: { allow, credentials: { GITHUB_TOKEN: hosts } } })
    expect([...boundPorts(policy.network)]).toEqual(ports)
  })

  it.each([[["GITHUB_TOKEN"]], [{ GITHUB_TOKEN: null }], [{ GITHUB_TOKEN: [] }]])(
    "gives a well-known name its usual hosts, written as %j",
    (credentials) => expect(bound(on("docker", { network: { credentials } })).GITHUB_TOKEN).toContain("api.github.com")
  )

  it.each([
    [{ MY_TOKEN: [] }, "MY_TOKEN has no usual hosts"],
    [{ MY_TOKEN: ["https://a.test/x"] }, "is a URL"],
    [{ MY_TOKEN: ["*"] }, "every host"],
    [{ "MY-TOKEN": ["a.test"] }, "no variable name"],
    [{ MY_TOKEN: "ghp_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa" }, "holds a secret"]
  ])("runs nothing under %j", (credentials, cause) => {
    const { unavailable } = on("docker", { network: { credentials } })
    expect(unavailable.message).toContain(cause)
    expect(unavailable.message).not.toContain("ghp_")
  })

  it("shows its hosts, and allows none of them", () => {
    const resolved = on("docker", { network: { mode: "allowlist", credentials: { GITHUB_TOKEN: ["a.test"] } } })
    expect(explain(resolved.resolution, "network.credentials").value).toEqual({ GITHUB_TOKEN: ["a.test"] })
    expect(verdict(resolved, "a.test")).toBe("ask")
  })

  it.each([
    ["local", {}, "the local backend has no proxy"],
    ["docker", { env: "", project: env }, "it has no value"],
    ["docker", { env: "GITHUB_TOKEN=abc\n" }, "too short"],
    ["docker", { env: 'GITHUB_TOKEN="value.1\\r\\nX: y"\n' }, "line breaks"],
    ["docker", { managedConfig: "terminal: {env_passthrough: []}" }, "managed by the administrator"]
  ])("gives commands on %s nothing, and says why, with %j", (backend, files, cause) => {
    const settings = { terminal: { env_passthrough: ["GITHUB_TOKEN"] }, network: { credentials: ["GITHUB_TOKEN"] } }
    const { child, policy } = on(backend, settings, files)
    expect([child.GITHUB_TOKEN, policy.network.credentials]).toEqual([undefined, []])
    expect(policy.warnings).toEqual([expect.stringContaining(cause)])
  })

  it("keeps a pinned entry, and takes the profile out of a shared container", () => {
    const terminal = { docker_shared_container_key: "team" }
    const managedConfig = "network: {credentials: {GITHUB_TOKEN: [a.test]}}"
    const resolved = on(
      "docker",
      { terminal, network: { credentials: { GITHUB_TOKEN: ["b.test"] } } },
      { managedConfig }
    )
    expect([bound(resolved), resolved.policy.owner]).toEqual([{ GITHUB_TOKEN: ["a.test"] }, "default"])
  })

  it.each([
    ["a.test", 443, true],
    ["x.a.test", 443, false],
    ["a.test.evil.test", 443, false],
    ["x.b.test", 443, true],
    ["b.test", 443, false],
    ["c.test", 8443, true],
    ["c.test", 443, false],
    ["10.1.2.3", 443, true],
    ["127.0.0.1", 9, true]
  ])("matches %s:%d: %s", (host, port, matches) => {
    const hosts = ["a.test", "*.b.test", "c.test:8443", "10.0.0.0/8", "localhost:9"]
    const credential = boundCredential("A", Redacted.make("value.a"), hosts)
    expect(credentialsFor([credential], { host, port, addresses: ["10.1.2.3"] }).length > 0).toBe(matches)
  })

  it("can be added to one sandbox's policy, which then holds no copy of the value", () => {
    const { policy } = on("docker", { terminal: { env_passthrough: ["GITHUB_TOKEN"] } })
    const login = boundCredential("LOGIN", Redacted.make("value.github"), ["a.test"])
    const { environment, network, forSkills } = bindCredentials(policy, [login])
    expect([Redacted.value(environment.get("LOGIN")), environment.has("GITHUB_TOKEN")]).toEqual([
      login.placeholder,
      false
    ])
    expect([network.credentials, forSkills.variable("GITHUB_TOKEN").state]).toEqual([[login], "refused"])
  })
})

describe("proxy.enabled", () => {
  const proxy = { enabled: true, extra_allowed_hosts: ["*.corp.test", "10.1.0.0/16"] }

  it("is an allowlist of the providers, with their keys as placeholders", () => {
    const resolved = on("docker", { proxy, network: { allow: ["a.test"] } })
    expect(explain(resolved.resolution, "network.mode").layers.at(-1)).toMatchObject({
      value: "allowlist",
      via: "proxy.enabled"
    })
    expect(Object.keys(bound(resolved))).toEqual(["OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"])
    expect(resolved.child.OPENAI_API_KEY).toBe(placeholderFor("OPENAI_API_KEY", "value.openai"))
    const hosts = ["api.openai.com", "a.test", "corp.test", "x.corp.test", "b.test"]
    expect(hosts.map((host) => verdict(resolved, host))).toEqual(["allow", "allow", "allow", "allow", "ask"])
  })

  it("changes nothing while it is off, or where nothing can enforce it", () => {
    for (const [backend, flags, mode] of [
      ["local", {}, "open"],
      ["ssh", {}, "open"],
      ["docker", { "proxy.enabled": false }, "public"]
    ]) {
      const { policy, child } = on(backend, { proxy }, { flags })
      expect([policy.network.mode, child.OPENAI_API_KEY, policy.warnings]).toEqual([mode, undefined, []])
    }
  })

  it("yields to a mode in the same file, and reaches a vendor's firewall", () => {
    expect(on("docker", { proxy, network: { mode: "off" } }).policy.network.mode).toBe("off")
    const modal = on("modal", { proxy: { enabled: true } }, { env: `${env}MODAL_TOKEN_ID=a\nMODAL_TOKEN_SECRET=b\n` })
    expect([modal.policy.sandbox.firewall.domains.includes("api.openai.com"), bound(modal)]).toEqual([true, {}])
  })

  it("lets its names reach a private address only by an entry or an explicit deny list", () => {
    const at = (more) =>
      ["10.1.0.1", "10.2.0.1", "192.168.0.1"].map((address) =>
        verdict(on("docker", { proxy: { ...proxy, ...more } }), "corp.test", address)
      )
    expect(at({})).toEqual(["allow", "block", "block"])
    expect(at({ upstream_deny_cidrs: ["10.0.0.0/8", "::ffff:0:0/96"] })).toEqual(["block", "block", "allow"])
  })

  it.each(["network: {mode: allowlist}", "network: {allow: []}"])("adds no host under the pin %s", (managedConfig) => {
    const resolved = on("docker", { proxy }, { managedConfig })
    expect(["api.openai.com", "corp.test"].map((host) => verdict(resolved, host))).toEqual(["block", "block"])
  })

  it("pins the mode when an administrator sets it", () => {
    const resolved = on(
      "docker",
      { proxy, network: { mode: "open", allow: ["a.test"] } },
      { managedConfig: "proxy: {enabled: true}" }
    )
    expect(["api.openai.com", "corp.test", "a.test"].map((host) => verdict(resolved, host))).toEqual([
      "allow",
      "block",
      "block"
    ])
  })
})
