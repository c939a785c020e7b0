import { describe, expect, it } from "vitest"
import { daytonaStandIn } from "../../support/daytonaStandIn.js"
import { hostedWorld } from "../../support/hostedSuite.js"
import { vercelStandIn } from "../../support/vercelStandIn.js"

const yaml = (network) => JSON.stringify({ network })

describe.each([
  {
    name: "daytona",
    standIn: daytonaStandIn,
    rulesOf: ({ networkBlockAll, networkAllowList, domainAllowList }) => ({
      networkBlockAll,
      networkAllowList,
      domainAllowList
    }),
    expected: [{ domainAllowList: "*.b.test,a.test" }, { networkAllowList: "10.0.0.0/8" }, { networkBlockAll: true }],
    update: /network-settings$/
  },
  {
    name: "vercel_sandbox",
    standIn: vercelStandIn,
    rulesOf: ({ session }) => session.networkPolicy,
    expected: [
      { mode: "custom", allowedDomains: ["*.b.test", "a.test"], allowedCIDRs: [] },
      { mode: "custom", allowedDomains: [], allowedCIDRs: ["10.0.0.0/8"] },
      { mode: "deny-all" }
    ],
    update: /network-policy$/
  }
])("the firewall of $name", ({ standIn, rulesOf, expected, update }) => {
  const names = { mode: "allowlist", allow: ["a.test", "*.b.test"] }
  const policies = [names, { mode: "allowlist", allow: ["10.0.0.0/8"] }, { mode: "off" }]

  it("follows the policy before each command, in a sandbox that keeps its files", async () => {
    const { service, world, hermes } = await hostedWorld(standIn)
    const seen = []
    for (const network of [...policies, names]) {
      world.write("hermes/config.yaml", yaml(network))
      const { stdout } = await hermes.sh("printf x >>kept; cat kept")
      seen.push([stdout.length, ...service.sandboxes.map(rulesOf)])
    }
    expect(seen).toEqual([...expected, expected[0]].map((rules, at) => [at + 1, rules]))
  })

  it("runs no command when the vendor will not change it", async () => {
    const { service, world, hermes, sent } = await hostedWorld(standIn, {}, { "hermes/config.yaml": yaml(names) })
    await hermes.sh("true")
    expect(sent(update)).toEqual([])
    world.write("hermes/config.yaml", yaml({ mode: "off" }))
    service.sandboxes[0].isFirewallFixed = true
    expect((await hermes.refusal(`touch ${world.path("marker")}`)).message).toMatch(/set the sandbox's network rules/)
    expect(world.exists("marker")).toBe(false)
  })
})
