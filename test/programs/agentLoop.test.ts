import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import sqlite from "node-sqlite3-wasm"
import { describe, expect, it } from "vitest"
import { fitHistory } from "../../src/domain/agent/history.js"
import { isOffered } from "../../src/domain/agent/toolsets.js"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { resolveFrom } from "../support/resolution.js"
import { makeWorld } from "../support/world.js"

const open = async (replies, config = "", files = {}) => {
  const server = await startModelServer(...replies)
  const world = makeWorld({ "hermes/config.yaml": server.config + config, ...files })
  const hermes = world.library()
  const events = []
  const turn = (text) =>
    hermes.run(Effect.merge(runTurn("one", text, (event) => Effect.sync(() => events.push(event)))))
  const sent = (index = -1) => JSON.stringify(server.requests.at(index).body)
  return { server, world, events, turn, sent, ...hermes }
}

describe.each(["chat_completions", "anthropic_messages"])("the loop, over %s", (mode) => {
  const config = `  api_mode: ${mode}\n`

  it("waits out a 429, asks again after a cut stream, and runs no call twice", async () => {
    const append = [["terminal", { command: "echo ran >>log; cat log" }]]
    const limited = { status: 429, headers: { "retry-after": "0.05" }, json: { error: { message: "slow down" } } }
    const { turn, events, sent, world } = await open(
      [limited, streamed("Hal", append, { cut: true }), streamed("", append), streamed("All done.")],
      config
    )
    expect(await turn("go")).toMatchObject({ reply: "All done.", ending: "done", footer: undefined })
    expect(events.filter(({ type }) => type === "retry")).toMatchObject([
      { reason: expect.stringContaining("429"), seconds: 0.05 },
      { reason: expect.stringContaining("cut short") }
    ])
    expect([world.read("project/log"), sent()]).toEqual([
      "ran\n",
      expect.stringMatching(/Commands run on the local backend.*ran\\\\n/)
    ])
    expect(sent()).toContain('"required":["command"]')
  })

  it("calls web_search by that name", async () => {
    const replies = [streamed("", [["web_search", { query: 1 }]]), streamed("Done.")]
    const { turn, events } = await open(replies, config, { "hermes/.env": "SEARXNG_URL=http://127.0.0.1:1" })
    await turn("go")
    expect(events.find(({ type }) => type === "result")).toMatchObject({
      call: { name: "web_search" },
      result: { error: expect.stringContaining("query") }
    })
  })

  it("tells the model that the output limit cut its call, and stops when that happens again", async () => {
    const whole = streamed("", [["write_file", '{"path": "a", "content": "Once upon']])
    const cut = (request) =>
      JSON.parse(
        JSON.stringify(whole(request))
          .replace('_reason":"tool_calls', '_reason":"length')
          .replace('_reason":"tool_use', '_reason":"max_tokens')
      )
    const { turn, sent, server, world } = await open([cut], config)
    expect(await turn("go")).toMatchObject({ ending: "length", footer: expect.stringContaining("did NOT") })
    expect([server.requests.length, world.exists("project/a")]).toEqual([2, false])
    expect([sent().includes("output limit"), sent().includes("valid JSON")]).toEqual([true, false])
  })

  it("tells the model of malformed arguments and of a tool that does not exist", async () => {
    const replies = [
      streamed("", [["terminal", '{"command": "touch marker']]),
      streamed("", [["shell", {}]]),
      streamed("", [["terminal", { cmd: 1 }]]),
      streamed("Sorry.")
    ]
    const { turn, sent, world } = await open(replies, config)
    expect((await turn("go")).reply).toBe("Sorry.")
    expect([sent(1), sent(2), sent(3)]).toEqual(
      [/valid JSON/, /does not exist/, /`command` is missing/].map((words) => expect.stringMatching(words))
    )
    expect(world.exists("project/marker")).toBe(false)
  })
})

describe("a turn", () => {
  it("stops at the limit, and at once for a wrong key or a long Retry-After", async () => {
    const { turn, server } = await open([streamed("", [["process", { action: "list" }]])], "agent: {max_turns: 3}")
    expect([(await turn("go")).ending, server.requests.length]).toEqual(["limit", 3])
    const refused = await open([
      { status: 401, json: {} },
      { status: 429, headers: { "retry-after": "3600" } }
    ])
    expect([(await refused.turn("a")).message, (await refused.turn("b")).message]).toEqual([
      expect.stringContaining("401"),
      expect.stringContaining("3600 s")
    ])
    expect(refused.server.requests).toHaveLength(2)
  })

  it.each([
    [400, { code: "context_length_exceeded" }],
    [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens."],
    [400, { message: "Prompt exceeds max length" }],
    [400, { message: "Range of input length should be [1, 30720]" }],
    [200, { message: "The number of tokens to keep is greater than the context length" }]
  ])("sends less after %d %j", async (status, error) => {
    const reply = (request) =>
      JSON.stringify(request.body.messages).length > 30_000 ? { status, json: { error } } : streamed("ok")(request)
    const { turn, sent } = await open([reply])
    for (const letter of "ab") expect((await turn(letter.repeat(20_000))).reply).toBe("ok")
    expect([sent().includes("bbb"), sent().includes("aaa")]).toEqual([true, false])
  })

  it("names the edits that did not happen, whatever the model says", async () => {
    const calls = [
      ["write_file", { path: "~/.ssh/id_rsa", content: "" }],
      ["patch", { path: "a", old_string: "x", new_string: "y" }],
      ["write_file", { path: "a", content: "y" }],
      ["patch", { path: "b" }]
    ]
    const { footer } = await (await open([streamed("", calls), streamed("I edited them all.")])).turn("go")
    expect(footer.split("\n")).toEqual(
      [/2 files did NOT/, /id_rsa \(write_file\): Write denied/, / b \(patch\)/].map((words) =>
        expect.stringMatching(words)
      )
    )
  })

  it("names none with display.file_mutation_verifier off", async () => {
    const replies = [streamed("", [["patch", { path: "b" }]]), streamed("Edited.")]
    const { turn } = await open(replies, "display: {file_mutation_verifier: false}")
    expect(await turn("go")).toMatchObject({ reply: "Edited.", ending: "done", footer: undefined })
  })

  it("under a broken policy still reaches the model, with no hint of a machine, and its tools refuse", async () => {
    const calls = [
      ["terminal", { command: "touch marker" }],
      ["execute_code", { code: "open('marker', 'w')" }]
    ]
    const { turn, sent, world } = await open([streamed("Hello."), streamed("", calls), streamed("I cannot.")])
    await turn("hi")
    world.write("hermes/config.yaml", "terminal: [")
    expect((await turn("go")).reply).toBe("I cannot.")
    // That `local` is where a job delivers, and no backend.
    expect(sent(1).replace("`local` (only stored)", "")).not.toMatch(/Commands run|local|Linux|hermes-test-/)
    expect([sent().match(/terminal policy unavailable/g).length, world.exists("project/marker")]).toEqual([2, false])
    expect((await world.library().run(Effect.flip(runTurn("two", "hi")))).message).toMatch(/config\.yaml:1/)
  })

  it("law 8: a planted secret is in no request, stored message, audit line or child's environment", async () => {
    const [key, granted] = ["sk-planted0123456789abcdef", "zq7Kx9Lm2Vb8Nc4Rt6Yw"]
    const calls = [
      ["terminal", { command: "env >seen; cat seen note" }],
      ["read_file", { path: "note" }]
    ]
    const files = { "hermes/.env": `OPENAI_API_KEY=${key}\nMY_TOKEN=${granted}\n`, "project/note": key }
    const { turn, server, world } = await open(
      [streamed("", calls), streamed("ok")],
      "terminal: {env_passthrough: [MY_TOKEN]}",
      files
    )
    await turn(`my key is ${key}`)
    const outward = [
      JSON.stringify(server.requests.map(({ body }) => body)),
      world.read("hermes/conversations.db"),
      world.read("hermes/logs/audit.jsonl")
    ]
    for (const text of outward) expect(text).not.toMatch(new RegExp(`${key}|${granted}`))
    expect([
      world.read("project/seen").includes(key),
      world.read("project/seen").includes(granted),
      server.requests[0].headers.authorization
    ]).toEqual([false, true, `Bearer ${key}`])
  })

  it("stores nothing more once another process has taken its lock, as after a suspension", async () => {
    const { turn, world } = await open([
      (request) => {
        fs.renameSync(world.path("hermes/runtime/turns"), world.path("hermes/runtime/lost"))
        return streamed("late")(request)
      }
    ])
    expect((await turn("hi")).message).toContain("another process went on")
    expect(world.read("hermes/conversations.db")).not.toContain("late")
  })

  it("leaves alone a store that is damaged or newer, and the original's", async () => {
    const { turn, world } = await open([streamed("ok")], "", { "hermes/state.db": "theirs" })
    await turn("hi")
    const path = world.path("hermes/conversations.db")
    const database = new sqlite.Database(path)
    database.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version = 99")
    database.close()
    expect([(await turn("hi")).message, fs.statSync(path).mode & 0o777]).toEqual([
      expect.stringMatching(/newer hermes/),
      0o600
    ])
    world.write("hermes/conversations.db", "damaged ".repeat(100))
    expect((await turn("hi")).message).toMatch(/not a database.*move it away/)
    expect([world.read("hermes/conversations.db").length, world.read("hermes/state.db")]).toEqual([800, "theirs"])
  })
})

it("a history that is cut to fit keeps the last request, and a result for each call", () => {
  const size = fc.integer({ min: 1, max: 3000 }).map((length) => "x".repeat(length))
  const step = fc.tuple(fc.boolean(), size, fc.array(fc.option(size), { maxLength: 2 }))
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), fc.integer({ min: 2000, max: 20_000 }), (steps, budget) => {
      const messages = [[true, "first", []], ...steps].flatMap(([isUser, text, results], at) =>
        isUser
          ? [{ role: "user", text: `${at} ${text}` }]
          : [
              {
                role: "assistant",
                text,
                calls: results.map((_, index) => ({ id: `${at}.${index}`, name: "t", input: {} }))
              },
              ...results.flatMap((result, index) =>
                result === null ? [] : { role: "tool", id: `${at}.${index}`, name: "t", result }
              )
            ]
      )
      const fitted = fitHistory(messages, budget)
      const request = (list) => list.findLast(({ role }) => role === "user").text.split(" ")[0]
      expect([fitted[0].role, request(fitted)]).toEqual(["user", request(messages)])
      expect(fitted.flatMap(({ id }) => id ?? []).sort()).toEqual(
        fitted.flatMap(({ calls = [] }) => calls.map(({ id }) => id)).sort()
      )
      expect(JSON.stringify(fitted).length).toBeLessThan(budget + 400)
    })
  )
})

describe("toolsets", () => {
  const sample = [
    { name: "terminal" },
    { name: "read_file" },
    { name: "web_search" },
    { name: "mcp_git_log", server: "git" }
  ]
  it.each([
    ["", "chat", "terminal read_file web_search mcp_git_log"],
    ["toolsets: [hermes-cli]", "webhook", "web_search mcp_git_log"],
    ["toolsets: [safe]", "api", "web_search mcp_git_log"],
    ["toolsets: [web]\nplatform_toolsets: {cli: [file, browser, no_mcp]}", "mcp", "read_file"],
    ["platform_toolsets: {cli: []}", "chat", ""],
    [
      "platform_toolsets: {cron: 'Terminal, other'}\nmcp_servers: {git: {command: a}, other: {command: b}}",
      "cron",
      "terminal"
    ],
    ["agent: {disabled_toolsets: [debugging, mcp-git]}", "chat", ""],
    ["platform_toolsets: {mcp: [all]}", "mcp", "read_file mcp_git_log", "platform_toolsets: {cli: [file]}"],
    [
      "platform_toolsets: {cli: [all]}\nagent: {disabled_toolsets: []}",
      "chat",
      "read_file mcp_git_log",
      "toolsets: [file, web]\nagent: {disabled_toolsets: [web]}"
    ]
  ])("%j gives %s: %s", (config, surface, expected, managedConfig) => {
    const { resolution, warnings } = resolveFrom({ config, managedConfig })
    expect([
      sample
        .filter((tool) => isOffered(resolution, surface, tool))
        .map(({ name }) => name)
        .join(" "),
      warnings
    ]).toEqual([expected, []])
  })

  it("keep a tool from the model, and refuse it to any caller", async () => {
    const { turn, sent, run, world } = await open([streamed("ok")], "toolsets: [file]")
    await turn("hi")
    expect([sent().includes('"read_file"'), sent().includes('"terminal"')]).toEqual([true, false])
    expect([
      (await run(callTool("terminal", { command: "touch marker" }))).error,
      world.exists("project/marker")
    ]).toEqual([expect.stringMatching(/toolsets/), false])
  })
})
