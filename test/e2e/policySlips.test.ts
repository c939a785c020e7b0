/** The slips that leave a policy looking set and doing nothing. Each must be named, and none counted as a pin. */

import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { idlePins, pinnedKeys } from "../../src/domain/config/pins.js"
import { invalidSetting } from "../../src/domain/gateway/platformSettings.js"
import { resolveFrom } from "../support/resolution.js"
import { makeWorld } from "../support/world.js"

const faultsIn = async (files) => {
  const { checks } = await makeWorld(files).json("doctor", "--json")
  return checks
    .filter(({ status, message }) => /warning|broken/.test(status) && !message.includes("writable by this user"))
    .map(({ status, message }) => `${status} ${message}`)
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern))

describe("a managed key", () => {
  it.each([
    ["terminal:\n  approvals:\n    mode: manual", "approvals.mode"],
    ["approvals:\n  command_allowlist: []", "command_allowlist"],
    ["approvals:\ndeny: [a]", "approvals.deny"],
    ["security:\n  cron_mode: deny", "approvals.cron_mode"],
    ["security:\n  allow_all_users: false", "gateway.allow_all_users"],
    ["website_blocklist:\n  domains: [a.test]", "security.website_blocklist.domains"],
    ["env_passthrough: []", "terminal.env_passthrough"],
    ["TERMINAL_ENV: docker", "terminal.backend"]
  ])("in the wrong place, as in %j, runs nothing and is no pin", (managedConfig, meant) => {
    const { problems, resolution } = resolveFrom({ managedConfig })
    expect(problems).toEqual([expect.stringContaining(`is not a setting. Did you mean '${meant}'?`)])
    expect([pinnedKeys(resolution.managed), idlePins(resolution.managed)]).toEqual([[], []])
  })

  it.each([
    [{ managedConfig: "hermes:\n  terminal:\n    backend: docker" }, "Did you mean 'terminal.backend'?"],
    [{ managedConfig: "managed: {approvals: {deny: [a]}}" }, "Did you mean 'approvals.deny'?"],
    [{ managedConfig: "sandbox: {backend: docker}" }, "Did you mean 'terminal.backend'?"],
    [{ managedConfig: "sandbox: bubblewrap" }, "Did you mean 'terminal.backend'?"],
    [{ managedConfig: "terminal: {type: Docker}" }, "Did you mean 'terminal.backend'?"],
    [{ managedEnv: "terminal.backend=docker" }, "Move terminal.backend to the config.yaml beside it."]
  ])("that was meant as a pin, as in %j, runs nothing", (files, advice) => {
    expect(resolveFrom(files).problems).toEqual([expect.stringContaining(advice)])
  })

  it.each([
    "mcp_servers: {a: {command: docker}}",
    "allow_all_users: false",
    "terminal: {env_type: local}",
    "browser: {allow_private_urls: false}",
    "security: {redact_secrets: true}",
    "memory: {backend: a}",
    "telegram: {require_mention: true}"
  ])("of the original, as in %j, gets none", (managedConfig) => {
    const { problems, warnings, resolution } = resolveFrom({ managedConfig })
    expect([problems, warnings, idlePins(resolution.managed)]).toEqual([[], [], []])
    expect(pinnedKeys(resolution.managed)).not.toEqual([])
  })
})

it("a port that Kubernetes exports for another service draws no warning, and still stops ours", () => {
  const { warnings, resolution } = resolveFrom({ shell: { WEBHOOK_PORT: "tcp://10.0.0.1:80" } })
  expect(warnings).toEqual([])
  expect(invalidSetting(resolution, "webhook")).toContain("WEBHOOK_PORT")
})

it.each([
  ["add", "security.website_blocklist.domains", "a.test", "until security.website_blocklist.enabled is true"],
  ["set", "security.website_blocklist.domains", '["a.test"]', "until security.website_blocklist.enabled is true"],
  ["add", "agent.disabled_toolsets", "wbe", "disables nothing. Did you mean 'web'?"]
])("config %s %s %s says that it restricts nothing", async (verb, key, value, why) => {
  expect((await makeWorld().hermes("config", verb, key, value)).stderr).toContain(why)
})

describe("doctor names", () => {
  it("each managed line that pins nothing", async () => {
    expect(
      await faultsIn({
        "managed/enforce": "",
        "managed/config.yaml": "terminal:\n  backend:\napprovals:\n  blocklist: [a]\nHERMES_YOLO_MODE: 0\n",
        "managed/.env": "TERMINAL_BACKEND=docker\n"
      })
    ).toEqual(
      matching(
        /^broken .*\.env:1: TERMINAL_BACKEND is not a setting/,
        /^broken .*config\.yaml:4: 'approvals\.blocklist' is not a setting/,
        /^broken .*config\.yaml:5: config\.yaml sets no variable\. Move HERMES_YOLO_MODE to the \.env/,
        /^broken terminal policy unavailable/,
        /config\.yaml:5: HERMES_YOLO_MODE has no effect.*\.env/
      )
    )
  })

  it("a file with the wrong name, unless the right one is there", async () => {
    const files = ["managed/config.yml", "managed/enforce.txt", "hermes/env", "hermes/config.yaml", "hermes/config.yml"]
    expect(await faultsIn(Object.fromEntries(files.map((file) => [file, ""])))).toEqual(
      matching(
        /^broken .*managed\/config\.yml: this file is not read\. Name it config\.yaml/,
        /^broken .*managed\/enforce\.txt: this file is not read\. Name it enforce/,
        /^broken terminal policy unavailable/,
        /^warning .*hermes\/env: this file is not read\. Name it \.env/
      )
    )
  })

  it("a blocklist that is missing, and a range that is ignored", async () => {
    const security = {
      website_blocklist: { enabled: true, shared_files: ["there.txt", "gone.txt"] },
      fake_ip_ranges: ["10.0.0.0/8"]
    }
    expect(
      await faultsIn({ "hermes/config.yaml": JSON.stringify({ security }), "hermes/there.txt": "a.test\n" })
    ).toEqual(matching(/^warning .*10\.0\.0\.0\/8.*ignored/, /^broken Web access is off.*hermes\/gone\.txt/))
  })
})

it("a managed directory that cannot be entered is named as the cause", async () => {
  const world = makeWorld()
  const uid = world.unprivileged()
  fs.chmodSync(world.path("managed"), 0o600)
  expect(await world.start(["exec", "--", "true"], { uid }).done).toMatchObject({
    status: 125,
    stderr: expect.stringContaining("permission denied on its directory")
  })
})

it("config explain does not call a section pinned for one of its keys", async () => {
  const world = makeWorld({ "managed/config.yaml": "approvals: {mode: manual}" })
  expect((await world.hermes("config", "explain", "approvals")).stdout).toMatch(/^approvals: 1 of \d+ keys pinned\n/)
})

describe("a broken managed file", () => {
  it.each([
    [{ "managed/config.yaml": "terminal: [" }, "config.yaml:1"],
    [{ "managed/config.yaml": "terminal: {backned: docker}" }, "Did you mean 'terminal.backend'"],
    [{ "managed/config.yml": "terminal: {backend: ssh}" }, "Name it config.yaml"]
  ])("as in %j stops commands and the guard, and lets config say so", async (files, cause) => {
    const world = makeWorld({ ...files, "hermes/config.yaml": "model: mine" })
    const said = expect.stringContaining(cause)
    const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "true" } }
    const [exec, get, show, hook] = await Promise.all([
      world.hermes("exec", "--", "touch marker"),
      world.hermes("config", "get", "model.default"),
      world.hermes("config"),
      world.start(["guard", "claude"], { input: JSON.stringify(call) }).done
    ])
    expect([exec, world.exists("project/marker")]).toMatchObject([{ status: 125, stderr: said }, false])
    expect([get, show]).toMatchObject([
      { status: 0, stdout: "mine\n", stderr: said },
      { status: 0, stderr: said }
    ])
    expect(hook.stdout + hook.stderr).toEqual(said)
  })
})

it("a profile that has only a config.yml runs nothing", async () => {
  const world = makeWorld({ "hermes/config.yml": "terminal: {backend: ssh}" })
  expect(await world.hermes("exec", "--", "true")).toMatchObject({
    status: 125,
    stderr: expect.stringContaining("config.yml: this file is not read. Name it config.yaml.")
  })
})

it("a command that a pin moves to another folder says so", async () => {
  const world = makeWorld({ "managed/config.yaml": "terminal: {cwd: /usr}" })
  expect(await world.hermes("exec", "--", "pwd")).toMatchObject({
    stdout: "/usr\n",
    stderr: expect.stringContaining("commands run in /usr, not here")
  })
  expect((await world.start(["exec", "--", "pwd"], { cwd: "/usr" }).done).stderr).toBe("")
})
