/** The decision that every surface shares. Nothing here is run. */
import { describe, expect, it } from "vitest"
import { auditEntryOf } from "../../../src/domain/policy/auditEntryOf.js"
import { judge, noApprovals, rulesOf } from "../../../src/domain/policy/judge.js"
import { webPolicy } from "../../../src/domain/web/judgeUrl.js"
import { webRules } from "../../../src/domain/web/WebPolicy.js"
import { resolveFrom } from "../../support/resolution.js"

const state = { cwd: "/project", exports: new Map([["HOME", "/home/u"]]) }
const site = { cwd: "/project", home: "/home/u", accountHome: "/home/u", homes: [], links: [] }
const inContainer = "terminal: {backend: docker}"
const sentence = expect.stringMatching(/^[A-Z].*\.$/)

const judged = (action, config, on = "sandbox") => {
  const { input, resolution } = resolveFrom({ config })
  const rules = { ...rulesOf(input), web: webPolicy(webRules(resolution, []), String) }
  return judge(action, rules, { on, state }, noApprovals)
}

const use = (access, path) => ({
  kind: "file",
  command: `tool ${path}`,
  use: { access, site, found: { path, written: path, real: path, kind: "missing" } }
})

describe("a command", () => {
  it.each([
    ["sandbox", "allow", "docker"],
    ["host", "ask", "local"],
    ["agent", "ask", "local"]
  ])("of a profile with a container, on the %s, gets %s for the %s backend", (on, verdict, backend) => {
    expect(judged({ kind: "command", command: "git push -f" }, inContainer, on)).toMatchObject({ verdict, backend })
  })

  it("is judged in the directory that a new session would run it in", () => {
    const rules = rulesOf(resolveFrom({}).input)
    const action = { kind: "command", command: "ls", directory: "a" }
    expect(judge(action, rules, { on: "sandbox" }, noApprovals).cwd).toBe("/project/a")
  })
})

describe("a file", () => {
  it.each([
    ["/home/u/.ssh/config", "file.ssh-config", "ssh_config_write"],
    ["/profile/SOUL.md", "file.instructions", "write the agent's own instructions"],
    ["/home/u/.bashrc", "file.startup", "write a login start-up file"],
    ["/project/.claude/settings.json", "file.agent-hooks", "change an agent's hook settings"]
  ])("such as %s is written with a person's approval, or its key in the allowlist", (path, rule, key) => {
    expect(judged(use("write", path), "command_allowlist: ['*', tool, ' ']")).toMatchObject({
      verdict: "ask",
      needsPerson: true,
      open: [{ rule, key, start: 5, end: 5 + path.length, reason: sentence, safer: sentence }]
    })
    expect(judged(use("write", path), `command_allowlist: ["${key}"]`).by).toBe("allowlist")
  })

  it.each([
    ["/home/u/.bashrc", "sandbox", "allow"],
    ["/home/u/.bashrc", "host", "ask"],
    ["/home/u/.ssh/config", "sandbox", "ask"]
  ])("such as %s, with a container and on the %s, gets %s", (path, on, verdict) => {
    expect(judged(use("write", path), inContainer, on).verdict).toBe(verdict)
  })

  it("is no text for approvals.deny", () => {
    expect(judged(use("write", "/a"), "approvals: {deny: ['?*']}").verdict).toBe("allow")
  })

  it.each(["sandbox", "host", "agent"])(
    "that is refused on the %s is recorded with its rule, also with approvals off",
    (on) => {
      const entry = auditEntryOf(judged(use("read", "/home/u/.ssh/id_rsa"), "approvals: {mode: off}", on), { id: "s" })
      expect(entry).toMatchObject({ session: "s", allowed: false, rule: "file.protected", decided_by: "paths" })
    }
  )
})

describe("a connection", () => {
  const to = (more) => ({ kind: "connection", command: "GET", to: { text: "https://a.test/", ...more } })

  it.each([
    [{}, null],
    [{ addresses: ["93.184.216.34"] }, null],
    [{ addresses: ["93.184.216.34", "10.0.0.1"] }, "web.private"],
    [{ addresses: [] }, "web.dns"]
  ])("with %j matches the rule %s", (more, rule) => {
    expect(auditEntryOf(judged(to(more)), {})).toMatchObject({ rule, allowed: rule === null })
  })

  it("is refused where no web policy was read", () => {
    expect(judge(to({}), rulesOf(resolveFrom({}).input), { on: "host" }, noApprovals).verdict).toBe("block")
  })
})
