import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { probeScript, probesFor } from "../../src/domain/policy/probes.js"
import { inRepository } from "../support/project.js"
import { bubblewrap, docker, makeWorld } from "../support/world.js"

const secrets =
  "GITHUB_TOKEN=ghp_bound0123456789\nOPENAI_API_KEY=sk-withheld0123456789\nDB_PASSWORD=granted0123456789\n"

describe("hermes policy", () => {
  it("gives each answer with its source, for each surface", async () => {
    const world = makeWorld({
      "managed/config.yaml": "network:\n  mode: allowlist\n  allow: ['@npm']\n",
      "hermes/config.yaml": "terminal: {backend: bubblewrap}\napprovals:\n  cron_mode: approve\n  deny: ['git push*']\n"
    })
    const page = (...args) => world.json("policy", "--json", ...args)
    expect(await page()).toMatchObject({
      backend: "bubblewrap",
      files: { host: "read-only", write: [{ path: world.path("project"), kind: "project" }] },
      network: { mode: "allowlist", asks: false, allow: [{ value: "@npm", source: { layer: "managed", line: 3 } }] },
      secrets: { granted: [] },
      approvals: { unattended: { value: "deny" }, deny: [{ value: "git push*", source: { layer: "config", line: 4 } }] }
    })
    expect(await page("--surface", "cron")).toMatchObject({
      files: { write: [{ path: world.path("hermes/workspace") }] },
      approvals: { unattended: { value: "approve" } }
    })
    expect(await page("--surface", "guard")).toMatchObject({
      backend: "local",
      files: { host: "all" },
      network: { mode: "open" }
    })
    expect((await world.hermes("policy")).stdout).toMatch(
      /Network +allowlist.*\n +network\.mode: managed by your administrator, .*config\.yaml:2/
    )
    expect((await world.hermes("policy", "--surface", "web")).stderr).toContain("must be one of exec, cron")
    world.write("hermes/config.yaml", "terminal: [")
    expect((await world.hermes("policy")).status).toBe(125)
  })

  it.for([
    ["bubblewrap", bubblewrap],
    ["docker", docker]
  ])("finds every claim true on %s, and shows no secret", async ([backend, server], { skip }) => {
    if (server === undefined) skip()
    const files = { "hermes/.env": secrets, "home/.ssh/id_rsa": "key" }
    const world = inRepository(backend, { files, terminal: { env_passthrough: ["DB_PASSWORD"], docker_network: true } })
    const config = {
      ...JSON.parse(world.read("hermes/config.yaml")),
      network: { credentials: { GITHUB_TOKEN: ["github.com"] } }
    }
    world.write("hermes/config.yaml", JSON.stringify(config))
    const { status, stdout, stderr } = await world.hermes("policy", "--json", "--verify")
    const { verified } = JSON.parse(stdout || JSON.stringify({ verified: [{ claim: stderr }] }))
    expect([status, verified.filter(({ holds }) => !holds), stdout.includes("0123456789")]).toEqual([0, [], false])
    expect(verified.map(({ claim }) => claim).join("\n")).toMatch(
      /can write.*cannot read the profile.*no route.*by the proxy.*has DB_PASSWORD.*placeholder for GITHUB_TOKEN.*none of the other/s
    )
    expect(fs.readdirSync(world.path("hermes")).filter((name) => name.startsWith("probe"))).toEqual([])
  })

  it.skipIf(bubblewrap === undefined)(
    "shows and verifies a run, although the profile's own commands cannot run",
    async () => {
      const world = makeWorld(
        { "hermes/config.yaml": "network: {mode: public}" },
        { ANTHROPIC_API_KEY: "sk-ant-0123456789abcdef" }
      )
      const { status, stdout } = await world.hermes("policy", "--surface", "run", "--verify", "--json", "claude")
      expect([status, JSON.parse(stdout)]).toMatchObject([
        0,
        {
          backend: "bubblewrap",
          files: { agent_state: expect.arrayContaining([expect.stringContaining("home/.claude/")]) },
          network: {
            mode: "allowlist",
            allow: expect.arrayContaining([expect.objectContaining({ value: "api.anthropic.com" })])
          },
          secrets: { placeholders: [{ value: "ANTHROPIC_API_KEY" }] }
        }
      ])
    }
  )

  it("has probes that fail where a sandbox's claims are not true", async () => {
    const world = makeWorld({
      "hermes/canary": "x",
      "home/.ssh/id_rsa": "key",
      "hermes/config.yaml": "terminal: {backend: bubblewrap}"
    })
    const page = await world.json("policy", "--json")
    const targets = {
      canary: world.path("hermes/canary"),
      home: world.path("home"),
      stores: [world.path("home/.ssh")],
      port: 1,
      greeting: "hi"
    }
    const probes = probesFor({ ...page, network: { mode: "open" }, files: { ...page.files, write: [] } }, targets, {
      hasProxy: false,
      withheld: ["HOME"],
      placeholders: new Map([["PATH", "x"]])
    })
    const onFiles = probes.filter(({ test }) => !test.includes("/dev/tcp"))
    expect(execFileSync("bash", ["-c", probeScript(onFiles)], { env: world.environment, encoding: "utf8" })).toBe(
      "nnnnn"
    )
  })
})
