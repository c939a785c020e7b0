/** What a profile's settings make of approvals, and the surfaces that share the decision. Nothing here is run. */

import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { hookVerdictOn, strictest, whyShellIsDenied } from "../../../src/domain/guard/hookVerdicts.js"
import { auditEntryOf } from "../../../src/domain/policy/auditEntryOf.js"
import { addGrants, withGrants } from "../../../src/domain/policy/grants.js"
import * as standalone from "../../../src/domain/policy/standalone.js"
import { judgeWith } from "../../support/judge.js"
import { resolveFrom } from "../../support/resolution.js"

const risky = "git push -f"

describe("a profile's approvals", () => {
  const denying = { single_query_mode: "deny", cron_mode: "deny", unattended_mode: "deny" }

  it.each([
    [{}, { fallbackModes: denying, yolo: "optional", allowlistIsPinned: false }],
    [{ config: "approvals: {timeout: 7}" }, { timeoutSeconds: 7 }],
    [{ managedConfig: "command_allowlist: []" }, { allowlistIsPinned: true }],
    [{ managedConfig: "approvals: {mode: manual}" }, { yolo: "forbidden" }],
    [{ managedConfig: "approvals: {mode: manual}", env: "HERMES_YOLO_MODE=1" }, { yolo: "refused" }],
    ...Object.keys(denying).flatMap((name) => [
      [{ config: `approvals: {${name}: approve}` }, { fallbackModes: { ...denying, [name]: "approve" } }],
      [
        { managedConfig: `approvals: {mode: manual, ${name}: deny}` },
        { fallbackModes: { ...denying, [name]: "pinned deny" } }
      ]
    ])
  ])("under %j have %j", (files, expected) => expect(resolveFrom(files).approvals).toMatchObject(expected))
})

describe("the analysis is told", () => {
  const told = (terminal, state, more = {}) =>
    resolveFrom({ config: `terminal: {${terminal}}`, shell: { HOME: "/home/me" } }).approvals.surroundings(state, {
      hasInput: true,
      gatewayPids: [7],
      ...more
    })

  it.each([
    ["backend: local", "/project", "/home/me"],
    ["backend: bubblewrap", "/project", "/home/me"],
    ["backend: docker", "/workspace", "/root"],
    ["backend: docker, ssh_user: me, cwd: ~/a", "/root/a", "/root"],
    ["backend: docker, docker_env: {HOME: /h}, cwd: '~'", "/h", "/h"],
    ["backend: docker, docker_mount_cwd_to_workspace: true, cwd: /host", "/workspace", "/root"],
    ["backend: singularity, docker_mount_cwd_to_workspace: true, cwd: a", "/workspace/a", "/root"],
    ["backend: ssh", "/root", "/root"],
    ["backend: ssh, ssh_user: far", "/home/far", "/home/far"],
    ["backend: daytona", "/root", "/root"],
    ["backend: modal", "/root", "/root"],
    ["backend: vercel_sandbox, vercel_runtime: node22", "/vercel/sandbox", "/home/vercel-sandbox"]
  ])("that a new session with {%s} starts in %s, and is at home in %s", (terminal, cwd, home) => {
    const surroundings = told(terminal)
    expect([surroundings.cwd, surroundings.home, surroundings.variables.get("HOME")]).toEqual([cwd, home, home])
  })

  it("of our own processes and of all variables only on this machine", () => {
    expect(told("backend: local", undefined, { directory: "~/a" })).toMatchObject({
      cwd: "/home/me/a",
      complete: true,
      hasInput: true,
      policyDirectories: { root: "/profile", managed: "/managed" },
      own: {
        pids: [4100, 7],
        commandLines: ["/usr/bin/node /opt/hermes.cjs gateway run", "node", "hermes gateway run"]
      }
    })
    expect(told("backend: ssh")).toMatchObject({ complete: false, own: { pids: [], commandLines: [] } })
  })

  it("a running session's own state", () => {
    const state = (...exports) => ({ cwd: "/now", exports: new Map(exports) })
    expect(told("backend: ssh", state(["HOME", "h"]), { directory: "a" })).toMatchObject({
      cwd: "/now",
      home: "/now/h",
      complete: true
    })
    expect(["local", "ssh"].map((name) => told(`backend: ${name}`, state()).home)).toEqual(["/home/me", "/root"])
  })
})

describe("outside a profile", () => {
  const { analyse, policyOf } = standalone
  const verdict = (command, texts, options, shell) =>
    standalone.decide(analyse(command, shell), texts && Either.getOrThrow(policyOf(texts)), options).verdict

  it("a command is judged as by an empty profile, or by the given files", () => {
    const pinned = { managed: { config: "approvals: {mode: manual}" } }
    expect(standalone.decide(analyse(risky))).toMatchObject({ verdict: "ask", findings: [{ rule: "git.force-push" }] })
    expect([verdict(risky, {}, { yolo: true }), verdict(risky, pinned, { yolo: true })]).toEqual(["allow", "ask"])
    expect(Either.getOrThrow(policyOf(pinned)).mode).toBe("manual")
    expect(Either.getOrThrow(Either.flip(policyOf({ config: "approvals: [" })))._tag).toBe("PolicyUnavailable")
  })

  it.each([
    ["echo a > /etc/hermes/config.yaml", {}],
    ["echo a > /home/user/.hermes/config.yaml", {}],
    ["echo a > /h/.hermes/config.yaml", { variables: { HOME: "/h" } }],
    ["echo a > /data/config.yaml", { variables: { HERMES_HOME: "/data" } }],
    ["pkill node", {}],
    ["pkill -f 'hermes gateway'", {}]
  ])("%j in %j touches hermes itself", (command, shell) => {
    expect(analyse(command, shell).findings.map(({ rule }) => rule)).toContainEqual(
      expect.stringMatching(/^(policy|gateway)\./)
    )
  })

  it("a config.yaml elsewhere is not hermes's own", () => {
    expect(analyse("echo a > /config.yaml; echo a > config.yaml").findings).not.toContainEqual(
      expect.objectContaining({ rule: "policy.files" })
    )
  })

  it("the shell has no input, and no variables but the given ones", () => {
    expect([verdict("bash"), verdict('echo a > "$UNSET"/etc/hosts')]).toEqual(["allow", "ask"])
  })

  it("a home of / is not written as ~", () => {
    expect(verdict("cat /a", { config: "approvals: {deny: ['cat ~*']}" }, {}, { variables: { HOME: "/" } })).toBe(
      "allow"
    )
  })
})

describe("another agent's hook", () => {
  const denying = { config: "approvals: {deny: [ls]}" }

  it.each([
    [risky, true, { yolo: true }, "allow", "yolo", true, /^$/],
    [risky, true, {}, "ask", "agent", true, /^hermes asks for approval\. git force push.*: /],
    [risky, false, {}, "ask", "nobody", false, /^BLOCKED.*command_allowlist\.$/],
    [`ls; ${risky}`, true, denying, "block", "deny", false, /^BLOCKED.*rephrase it\.$/]
  ])(
    "on %j, where that it can ask is %s, under %j says %s by %s",
    (command, canAsk, setup, verdict, by, goes, reason) => {
      const decision = judgeWith(setup)(command)
      const said = hookVerdictOn(decision, canAsk)
      expect([said.verdict !== "block", said.reason]).toEqual([goes, expect.stringMatching(reason)])
      expect(auditEntryOf(decision, {}, said.answer)).toMatchObject({
        verdict,
        allowed: goes,
        decided_by: by,
        rules: expect.arrayContaining(["git.force-push"])
      })
    }
  )

  it("gives three reasons at most", () => {
    const open = ["a", "b", "c", "d"].map((key) => ({ key, reason: "Why." }))
    expect(hookVerdictOn({ verdict: "ask", concerns: open, open }, true).reason).toMatch(/a: Why\. b: Why\. c: Why\.$/)
  })

  it("takes the first of the strictest decisions", () => {
    const rising = [judgeWith()("ls"), judgeWith({ yolo: true })(risky), judgeWith()(risky), judgeWith(denying)("ls")]
    for (const [at, most] of rising.entries()) {
      expect(strictest(most, [...rising.slice(0, at), { ...most }])).toBe(most)
      expect(strictest(rising[0], rising.slice(0, at + 1))).toBe(most)
    }
    expect(strictest({ ...rising[1], concerns: ["a", "b", "c"] }, [rising[2]])).toBe(rising[2])
  })

  it.each([
    [{ managedConfig: "terminal: {backend: docker}" }, [], /^BLOCKED.*pins the docker backend.*mcp__hermes__terminal/],
    [{ managedConfig: "terminal: {backend: local}" }, [], /^open$/],
    [{ config: "terminal: {backend: docker}" }, ["/other"], /^open$/],
    [{}, ["/other", "/work"], /^BLOCKED.* in \/work\. Use/]
  ])("under %j, with %j sandboxed, finds the agent's own shell %s", (files, sandboxed, reason) => {
    expect(whyShellIsDenied("claude", resolveFrom(files).resolution, ["/a", "/work/b"], sandboxed) ?? "open").toMatch(
      reason
    )
  })
})

describe("a skill's grants", () => {
  const grants = { variables: ["MY_TOKEN", "OPENAI_API_KEY", "UNSET"], files: ["./key.json"] }
  const policyUnder = (managedConfig) =>
    resolveFrom({
      config: "terminal: {backend: docker}",
      env: "MY_TOKEN=mine\nOPENAI_API_KEY=provider-key",
      managedConfig
    }).policy

  it("add up, and stay the same object when nothing is new", () => {
    const held = addGrants(undefined, { variables: ["A"], files: ["a"] })
    expect(addGrants(undefined, { variables: [], files: [] })).toBeUndefined()
    expect(addGrants(held, { variables: ["A"], files: ["a"] })).toBe(held)
    expect(addGrants(held, { variables: ["B"], files: [] })).toEqual({ variables: ["A", "B"], files: ["a"] })
    expect(addGrants(held, { variables: [], files: ["b"] })).toEqual({ variables: ["A"], files: ["a", "b"] })
  })

  it("reach commands and no file tool, hold no provider key, and end at a new pin", () => {
    const policy = policyUnder("")
    const granted = withGrants(policy, grants)
    expect(granted).toMatchObject({
      granted: ["MY_TOKEN"],
      credentialFiles: { paths: ["key.json"] },
      files: { credentialFiles: ["key.json"] }
    })
    expect([Redacted.value(granted.environment.get("MY_TOKEN")), policy.environment.has("MY_TOKEN")]).toEqual([
      "mine",
      false
    ])
    expect(withGrants(policy, grants)).toBe(granted)
    expect(withGrants(policyUnder("terminal: {env_passthrough: [], credential_files: []}"), grants)).toMatchObject({
      granted: [],
      credentialFiles: { paths: [] }
    })
  })
})
