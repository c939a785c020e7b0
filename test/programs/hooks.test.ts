import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { acceptsAll, hooksOf } from "../../src/domain/hooks/Hook.js"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { withHooks } from "../../src/programs/hooks/withHooks.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { resolveFrom } from "../support/resolution.js"
import { eventually, makeWorld, sleeper } from "../support/world.js"

const accept = "hooks_auto_accept: true\n"
const pre = (...entries) => `hooks: ${JSON.stringify({ pre_tool_call: entries })}\n`
const marker = pre({ command: "touch hooked" })

/** The tool answers with the arguments that reached it. */
const open = (config, files = {}) => {
  const world = makeWorld({ "hermes/config.yaml": config, ...files })
  const hermes = world.library()
  const echo = (given) => Effect.succeed({ given })
  return { world, ...hermes, call: (where, input = { a: 1 }) => hermes.run(withHooks("terminal", input, echo), where) }
}

describe("a shell hook", () => {
  it("blocks a model's call, and sees the result of another", async () => {
    const calls = [
      ["terminal", { command: "touch marker" }],
      ["process", { action: "list" }]
    ]
    const server = await startModelServer(streamed("", calls), streamed("Done."))
    const hooks = {
      pre_tool_call: [{ matcher: "term.*", command: "sh -c 'echo not today >&2; exit 2'" }],
      post_tool_call: [{ command: "sh -c 'cat >>seen'" }]
    }
    const { world, run } = open(`${server.config}${accept}hooks: ${JSON.stringify(hooks)}`)
    await run(runTurn("one", "go"))
    expect(JSON.stringify(server.requests[1].body)).toContain("not today")
    expect(world.exists("project/marker")).toBe(false)
    expect(JSON.parse(world.read("project/seen"))).toMatchObject({
      hook_event_name: "post_tool_call",
      tool_name: "process",
      tool_input: { action: "list" },
      session_id: "main",
      extra: { result: expect.stringMatching(/^\{/) }
    })
  })

  it.each([
    [{ command: `echo '{"decision":"block","reason":"no"}'` }, { error: "no" }],
    [{ command: `echo '{"action":"modify","args":{"b":2}}'` }, { given: { a: 1, b: 2 } }],
    [{ command: "sh -c 'exit 2'", matcher: "term" }, { given: { a: 1 } }],
    [{ command: `echo '{"decision":"approve"}'` }, { given: { a: 1 } }],
    [{ command: `echo '{"action":"approve","message":"Why?"}'` }, { error: expect.stringMatching(/Why\?.*nobody/) }],
    [{ command: `echo '{"action":"Deny"}'` }, { error: "Blocked by shell hook." }],
    [{ command: `echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'` }, { error: "Blocked by shell hook." }],
    [{ command: `echo '{"action":"blok"}'`, fail_closed: true }, { error: expect.stringContaining("not block") }],
    [{ command: "false" }, { given: { a: 1 } }],
    [{ command: "echo oops", fail_closed: true }, { error: expect.stringContaining("JSON") }],
    [{ command: "./missing", fail_closed: true }, { error: expect.stringContaining("could not be started") }]
  ])("%j", async (entry, result) => {
    expect(await open(accept + pre(entry)).call()).toEqual(result)
  })

  const asks = (key) => ({ command: `echo '{"action":"approve","rule_key":"${key}"}'` })

  it("asks a person about the final arguments, in a sandbox too, and an answer covers its own key alone", async () => {
    const hooks = pre(asks("one"), asks("two"), { command: `echo '{"action":"modify","args":{"a":2}}'` })
    const { world, call, warnings } = open(`${accept}${hooks}terminal: {backend: docker}`)
    const [answers, asked] = [["always", "deny", "session"], []]
    const approver = ({ command, concerns }) =>
      Effect.sync(() => asked.push(`${concerns[0].key} ${command}`) && answers.shift())
    expect((await call({ approver })).error).toContain("The user refused")
    expect([await call({ approver }), await call({ approver })]).toEqual(Array(2).fill({ given: { a: 2 } }))
    expect(asked).toEqual(["one", "two", "two"].map((key) => `plugin_rule:${key} terminal {"a":2}`))
    expect(world.read("hermes/logs/audit.jsonl")).toMatch(/"allowed":false.*plugin_rule:two/)
    expect(warnings).toEqual([])
  })

  it("has its question skipped by YOLO, unless it is the administrator's", async () => {
    const loose = "approvals: {mode: off}\ncommand_allowlist: ['plugin_rule:one']"
    const [own, managed] = [open(accept + pre(asks("one"))), open(loose, { "managed/config.yaml": pre(asks("one")) })]
    expect([await own.call({ yolo: true }), await managed.call({ yolo: true })]).toEqual([
      { given: { a: 1 } },
      { error: expect.stringContaining("BLOCKED") }
    ])
  })

  it("blocks the call if it fails closed and is not approved", async () => {
    expect((await open(pre({ command: "true", fail_closed: true })).call()).error).toContain("is not approved")
  })

  it("is killed with its children when its time is up", async () => {
    const { command, count } = sleeper()
    const { call } = open(accept + pre({ command: `sh -c '${command} & wait'`, timeout: 1, fail_closed: true }))
    expect((await call()).error).toContain("timed out")
    await eventually(() => count() === 0)
  })

  it("runs only once approved, and is asked about once", async () => {
    const list = "hermes/shell-hooks-allowlist.json"
    const { world, call, warnings } = open(marker, { [list]: '{"approvals":[{"event":"x","command":"y"}]}' })
    const answers = ["deny", "always"]
    const approver = () => Effect.succeed(answers.shift())
    for (const where of [{ yolo: true }, { approver }, { approver }]) await call(where)
    expect([world.exists("project/hooked"), warnings]).toEqual([false, [expect.stringContaining("not approved")]])
    await call({ approver, session: "other" })
    expect(world.exists("project/hooked")).toBe(true)
    const { approvals } = JSON.parse(world.read(list))
    expect(approvals).toMatchObject([{ event: "x" }, { event: "pre_tool_call", command: "touch hooked" }])
    const later = open(marker, { [list]: world.read(list) })
    await later.call()
    expect(later.world.exists("project/hooked")).toBe(true)
    const write = await later.run(callTool("write_file", { path: later.world.path(list), content: "{}" }))
    expect([typeof write.error, later.world.read(list)]).toEqual(["string", world.read(list)])
  })

  it("needs no approval in the managed scope, and does not start under a broken policy", async () => {
    const [good, broken] = ["", "terminal: {timeout: soon}"].map((own) => open(own, { "managed/config.yaml": marker }))
    expect([await good.call(), await broken.call()]).toEqual([{ given: { a: 1 } }, { error: expect.any(String) }])
    expect([good, broken].map(({ world }) => world.exists("project/hooked"))).toEqual([true, false])
  })

  it("gets no secret", async () => {
    const secret = "planted-8f3a91c7d2e4"
    const config = accept + pre({ command: "sh -c 'env >seen; cat >>seen'" }, { command: `touch hooked \${MY_TOKEN}` })
    const { world, call, warnings } = open(config, { "hermes/.env": `MY_TOKEN=${secret}\nCOPY=${secret}\nTEAM=blue` })
    await call({}, { command: `echo ${secret}` })
    expect(world.read("project/seen")).toMatch(/TEAM=blue.*"command":"echo /s)
    expect(world.read("project/seen") + warnings.join()).not.toContain(secret)
    expect(world.exists("project/hooked")).toBe(false)
  })

  it("takes nothing from a project, and yields to a pin", () => {
    const config = `hooks: {pre_tool_call: [{command: "\${TOOL}"}, 3]}`
    const { resolution } = resolveFrom({ config, project: "TOOL=theirs\nHERMES_ACCEPT_HOOKS=1" })
    expect(hooksOf(resolution, "pre_tool_call")).toMatchObject({ hooks: [{ command: `\${TOOL}` }], problems: [{}] })
    const shell = { HERMES_ACCEPT_HOOKS: "1" }
    const others = [{ shell }, { shell, managedConfig: "hooks_auto_accept: false" }].map(resolveFrom)
    expect([resolution, ...others.map((each) => each.resolution)].map(acceptsAll)).toEqual([false, true, false])
  })
})
