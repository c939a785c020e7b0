import * as Either from "effect/Either"
import * as toml from "smol-toml"
import { describe, expect, it } from "vitest"
import * as yaml from "yaml"
import { agents } from "../../../src/domain/guard/Agent.js"
import { hookCommand, serverFor } from "../../../src/domain/guard/hookCommand.js"
import { hooksIn, unmatchedTools, withHook, withoutHook } from "../../../src/domain/guard/hookSettings.js"
import { mended, mendFor } from "../../../src/domain/guard/Receipts.js"
import { agentRuns } from "../../../src/domain/guard/runs.js"
import { installedServer, withoutServer, withServer } from "../../../src/domain/guard/serverSettings.js"
import { hooksOf } from "../../../src/domain/hooks/Hook.js"

const script = '/it\'s "a" `b` ${c} $& \\ #é\u2028\n/hermes.cjs'
const launcher = { node: "/bin/node", script, otherNodes: [], otherScripts: [], variables: {}, profile: "work" }
const commandOf = (agent, projects = []) => hookCommand(agent, launcher, projects)
const get = Either.getOrThrowWith((fault) => new Error(fault))
const commands = (agent, text) => [...new Set(get(hooksIn(agent, text)).map(({ command }) => command))]
const withCrlf = (texts) => texts.flatMap((text) => [text, text.replaceAll("\n", "\r\n")])

it.each(agents)("%s's file holds any path as text, is replaced by a newer entry, and goes again", (agent) => {
  const older = get(withHook(agent, undefined, commandOf(agent, ["/old"])))
  const text = get(withHook(agent, older, commandOf(agent)))
  expect(commands(agent, text)).toEqual([commandOf(agent)])
  expect(unmatchedTools(agent, get(hooksIn(agent, text)))).toEqual([])
  expect(get(withHook(agent, text, commandOf(agent)))).toBe(text)
  expect(get(withoutHook(agent, text))).toBeUndefined()
})

/** Gives the installed text, once it has seen that the original comes back. */
const installedIn = (agent, text) => {
  const installed = get(withHook(agent, text, commandOf(agent)))
  for (const comment of text.match(/#.*/g) ?? []) expect(installed).toContain(comment)
  expect(text.includes("\r") && /(?<!\r)\n/.test(installed)).toBe(false)
  const left = get(withoutHook(agent, installed))
  expect(commands(agent, left)).toEqual(commands(agent, text))
  expect(mended(left, mendFor(left, text))).toBe(text)
  return installed
}

describe("Kimi Code's config", () => {
  const mine = '[[hooks]] # mine\nevent = "PreToolUse"\ncommand = "lint"\n'

  it.each(withCrlf(["a = 1", "hooks = []\nb = 2\n", `a = 1\n\n${mine}\n[models.x]\nsize = 1 # why\n`]))(
    "keeps what is in %j",
    (text) => {
      const [before, after] = [text, installedIn("kimi", text)].map((each) => toml.parse(each))
      const entry = { event: "PreToolUse", matcher: expect.any(String), command: commandOf("kimi"), timeout: 60 }
      expect(after).toEqual({ ...before, hooks: [...(before.hooks ?? []), entry] })
    }
  )

  it("keeps a hook that was added after ours", () =>
    expect(get(withoutHook("kimi", `${installedIn("kimi", "a = 1\n")}\n${mine}`))).toBe(`a = 1\n\n${mine}`))

  it("gets no timeout that Kimi Code would reject", () =>
    expect(toml.parse(get(withHook("kimi", undefined, "x", 900))).hooks[0].timeout).toBe(600))
})

describe("Hermes Agent's config", () => {
  it.each(
    withCrlf([
      "model: m # why",
      "hooks: {}\nmodel: m\n",
      "hooks:\nmodel: m\n",
      "hooks:\n  pre_tool_call: []\n",
      "hooks:\n  pre_tool_call: [{command: lint}]\n",
      "hooks:\n  pre_tool_call:\n  # mine\n  - command: lint\n    timeout: 5\n  post_tool_call:\n  - command: log\n"
    ])
  )("keeps what is in %j", (text) => {
    const [before, after] = [text, installedIn("hermes-agent", text)].map((each) => yaml.parse(each))
    const entry = expect.objectContaining({
      command: expect.stringMatching(/^.bin.sh -c '/),
      timeout: 60,
      fail_closed: true
    })
    const pre_tool_call = [...(before.hooks?.pre_tool_call ?? []), entry]
    expect(after).toEqual({ ...before, hooks: { ...before.hooks, pre_tool_call } })
  })

  it("loses our entry after another program has laid it out anew", () => {
    const config = yaml.parse(installedIn("hermes-agent", "model: m\n"))
    config.hooks.pre_tool_call.push({ command: "lint" })
    const left = get(withoutHook("hermes-agent", yaml.stringify(config)))
    expect(yaml.parse(left)).toEqual({ model: "m", hooks: { pre_tool_call: [{ command: "lint" }] } })
  })

  it("has no guard among the hooks that our own agent runs", () => {
    const own = ["lint", "sh -c 'lint && hermes guard hermes-agent'"]
    const value = [
      ...yaml.parse(installedIn("hermes-agent", "")).hooks.pre_tool_call,
      ...["hermes -p work guard hermes-agent", ...own].map((command) => ({ command }))
    ]
    const leaves = new Map([["hooks.pre_tool_call", { value, winner: { source: "profile" } }]])
    expect(hooksOf({ leaves }, "pre_tool_call")).toMatchObject({
      hooks: own.map((command) => ({ command })),
      problems: []
    })
  })

  it("enters a sandbox with its model, and without its secrets", () => {
    const text = "model: {default: m, api_key: hush}\nplatforms: {telegram: {token: hush}}\n"
    const inside = get(agentRuns["hermes-agent"].folders[0].hooks["config.yaml"](text, "guard", 60))
    expect(yaml.parse(inside)).toMatchObject({ model: { default: "m" }, hooks_auto_accept: true })
    expect(inside).not.toContain("hush")
  })
})

it.each([
  ["kimi", "a = [", "line 1 is not valid TOML"],
  ["kimi", 'hooks = [{ event = "Stop", command = "a" }]', "not written as [[hooks]] tables"],
  ["hermes-agent", "a: 1\nb: [", "line 2 is not valid YAML"],
  ["hermes-agent", "hooks: [a]", '"hooks" is not a map'],
  ["hermes-agent", "hooks:\n  pre_tool_call:\n    command: a", "is not a list"],
  ["pi", "export default () => {}", "not the plugin that hermes writes"]
])("%s's hook is not put into %j", (agent, text, fault) =>
  expect(Either.getOrThrow(Either.flip(withHook(agent, text, commandOf(agent))))).toContain(fault)
)

it.each([
  [
    "opencode",
    ({ command, args, env }) => ({ mcp: { hermes: { type: "local", command: [command, ...args], environment: env } } })
  ],
  ["amp", (hermes) => ({ "amp.mcpServers": { hermes } })]
])("%s gets the MCP server in its own form", (agent, expected) => {
  const server = serverFor(agent, launcher, "/app", "docker")
  const text = get(withServer(agent, undefined, server))
  expect(JSON.parse(text)).toEqual(expected(server))
  expect([installedServer(agent, text), get(withoutServer(agent, text))]).toEqual([server, undefined])
})
