import { describe, expect, it } from "vitest"
import { judgeUrl } from "../../src/domain/web/judgeUrl.js"
import { toSharedList, webRules } from "../../src/domain/web/WebPolicy.js"
import { asRead, resolveFrom } from "../support/resolution.js"
import { makeWorld } from "../support/world.js"

describe("a refusal says whose rule it is, as does its audit entry", () => {
  const files = {
    "hermes/config.yaml": "approvals:\n  deny:\n    - touch both\n    - “touch it's*”\n    - touch mine*\n",
    "managed/config.yaml": "approvals:\n  mode: manual\n  deny:\n    - ls\n    - touch both\n"
  }
  const sources = async (world) => (await world.json("audit", "--json")).map(({ rule_source }) => rule_source)

  it("for the profile's entry, with a command that removes it", async () => {
    const world = makeWorld(files)
    const file = world.path("hermes/config.yaml")
    const remedy = "The user can remove it with `hermes config remove approvals.deny 'touch mine*'`."
    expect((await world.hermes("exec", "--", "touch mine")).stderr).toContain(
      `Matches "touch mine*" in approvals.deny (the profile's config, ${file}:5). ${remedy}`
    )
    expect(await sources(world)).toEqual([
      { key: "approvals.deny", pattern: "touch mine*", layer: "config", file, line: 5, remedy }
    ])
    expect((await world.hermes("exec", "--", `touch "it's"`)).stderr).toContain(
      String.raw`${file}:4). The user can remove it with ${"`"}hermes config remove approvals.deny '“touch it'\''s*”'`
    )
  })

  it("for the administrator's, also through the guard, and for a key that their pin closed", async () => {
    const world = makeWorld(files)
    const file = world.path("managed/config.yaml")
    const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "touch both" } }
    const { stdout, stderr } = await world.start(["guard", "claude"], { input: JSON.stringify(call) }).done
    expect(stdout + stderr).toContain(`(managed by your administrator, ${file}:5). Only the administrator can change`)
    expect((await world.hermes("exec", "--", "chmod 777 missing")).stderr).toContain(
      `approvals.single_query_mode is deny (managed by your administrator, ${file}:2)`
    )
    expect(await sources(world)).toMatchObject([
      { pattern: "touch both", layer: "managed", file, line: 5 },
      { key: "approvals.single_query_mode", pattern: "deny", layer: "managed", file, line: 2 }
    ])
  })

  it.each([
    ["mine.test", { pattern: "https://www.mine.test/", layer: "config", file: "/profile/config.yaml", line: 4 }],
    ["both.test", { pattern: "both.test", layer: "managed", file: "/managed/list", line: 2 }]
  ])("for the blocked site %s", (host, source) => {
    const { resolution } = resolveFrom({
      config: "security.website_blocklist:\n  enabled: true\n  domains:\n  - https://www.mine.test/\n  - both.test",
      managedConfig: "security: {website_blocklist: {shared_files: [list]}}"
    })
    const policy = webRules(resolution, [toSharedList("/managed/list", asRead("# sites\nboth.test"))])
    expect(judgeUrl(policy, { text: `https://${host}/` }, String)).toMatchObject({
      source,
      reason: expect.stringContaining(`${source.file}:${source.line}`)
    })
  })
})
