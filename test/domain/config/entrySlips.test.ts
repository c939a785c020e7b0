import { describe, expect, it } from "vitest"
import { misspeltToolsets } from "../../../src/domain/agent/toolsets.js"
import { analyse } from "../../../src/domain/approvals/analyse.js"
import { slipIn } from "../../../src/domain/config/entrySlips.js"
import { settings } from "../../../src/domain/config/settings.js"
import { resolveFrom } from "../../support/resolution.js"

describe("a deny entry", () => {
  it.each([
    ["“git push*”", ["git push*"]],
    ["‘git push*’", ["git push*"]],
    ['"git push*"', ["git push*"]],
    ["git\u00a0push*", ["git push*"]],
    ["git push\u200b*", ["git push*"]],
    ["git  push*", ["git push*"]],
    ["git push*, npm publish*", ["git push*", "npm publish*"]],
    ["git push*,npm publish*", ["git push*", "npm publish*"]],
    ["reboot, git push*", ["reboot", "git push*"]],
    ["git push*\nnpm publish*\n", ["git push*", "npm publish*"]],
    ["[“git push*”, “npm publish*”]", ["git push*", "npm publish*"]],
    ['["git push*"', ["git push*"]],
    ["[*sudo*]", ["*sudo*"]],
    ["git push —force*", ["git push --force*", "git push -force*"]],
    ["Bash(git push:*)", ["git push*"]],
    ["^git\\s+push.*", ["git push*"]]
  ])("%j means %j", (entry, meant) => expect(slipIn(settings["approvals.deny"], entry).meant).toEqual(meant))

  it.each([
    "git push*",
    "[rR]m *",
    "[ -f a ]*",
    "*DROP TABLE a, b*",
    "*print(a, b)*",
    "cut -d, -f1*",
    "chmod u+x,g+x *",
    'git commit -m "a  b"',
    "*curl*|*sh*",
    "rm .*",
    "echo a[,] b",
    "rm données/*"
  ])("%j stands as it is", (entry) => expect(slipIn(settings["approvals.deny"], entry)).toBeUndefined())

  it("with a slip is reported at its own line, and blocks what it was meant to", () => {
    const { approvals, warnings } = resolveFrom({ config: "approvals:\n  deny:\n    - ls\n    - “git push*”\n" })
    const denials = approvals.deny(analyse("git push", approvals.surroundings(undefined, { gatewayPids: [] })))
    expect([warnings, denials.length]).toEqual([
      ['/profile/config.yaml:4: an entry of approvals.deny has curly quotes. Write it as ["git push*"].'],
      1
    ])
  })
})

it.each([
  ["skills: {disabled: 'a, b'}", 'Write it as ["a","b"]'],
  ["security: {website_blocklist: {domains: [“a.test”]}}", 'Write it as ["a.test"]'],
  ["approvals: {ask: [a]}", "'approvals.ask' is not a setting"],
  ["disabled_toolsets: [web]", "Did you mean 'agent.disabled_toolsets'?"],
  ["platforms: {slack: {require_mentoin: true}}", "Did you mean 'slack.require_mention'?"]
])("%j in a profile is reported", (config, said) => {
  expect(resolveFrom({ config }).warnings).toEqual([expect.stringContaining(said)])
})

it("a toolset is misspelt only if it nearly names one of ours, and is no MCP server", () => {
  const config = "agent: {disabled_toolsets: [webb, web, browser, files]}\nmcp_servers: {files: {command: a}}"
  expect(misspeltToolsets(resolveFrom({ config }).resolution)).toEqual([expect.stringMatching(/'webb'.*mean 'web'/)])
})
