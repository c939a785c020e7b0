import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:http"
import { resolve } from "node:path"
import { json } from "node:stream/consumers"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import * as Effect from "effect/Effect"
import { buildSync } from "esbuild"
import { describe, expect, it, onTestFinished } from "vitest"
import { offeredName, offeredSchema } from "../../src/domain/mcp/RemoteTool.js"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { remoteTools } from "../../src/programs/mcp/remoteTools.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { answerTo } from "../support/oddServer.mjs"
import { toolServer } from "../support/toolServer.mjs"
import { bubblewrap, eventually, makeWorld } from "../support/world.js"

const [node, script] = [process.execPath, resolve("test/support/toolServer.mjs")]
const own = (more = "") => `mcp_servers:\n  my-own:\n    command: ${node}\n    args: [${script}]\n${more}`

const open = (config, files = {}, variables = {}) => {
  const world = makeWorld({ "hermes/config.yaml": config, ...files }, variables)
  const hermes = world.library()
  const names = async (where) => (await hermes.run(remoteTools, where)).map(({ name }) => name.replace(/.*__/, ""))
  const call = (tool, where) =>
    hermes.run(
      Effect.flatMap(remoteTools, (offers) => offers.find(({ name }) => name.endsWith(`__${tool}`)).call({})),
      where
    )
  return { world, names, call, ...hermes }
}

describe("MCP servers as sources of tools", () => {
  it("lets a model use a server from npm, and reloads it from the chat", async () => {
    const entities = [{ name: "Ada", entityType: "person", observations: ["likes engines"] }]
    const model = await startModelServer(
      streamed("", [["mcp__memory__create_entities", { entities }]]),
      streamed("", [["mcp__memory__read_graph", {}]]),
      streamed("Noted.")
    )
    const program = resolve("node_modules/@modelcontextprotocol/server-memory/dist/index.js")
    const server = `{command: ${node}, args: [${program}], env: {MEMORY_FILE_PATH: "\${workspaceFolder}\${/}graph"}}`
    const config = `${model.config}approvals: {mcp_reload_confirm: false}\nmcp_servers: {memory: ${server}, gone: {command: no-such-program}}`
    const world = makeWorld({ "hermes/config.yaml": config })
    const { done } = world.start(["chat"], { input: "remember Ada\n/reload-mcp\n" })
    expect(await done).toMatchObject({
      stdout: "Noted.\n",
      stderr: expect.stringMatching(/gone failed: cannot start no-such-program.*memory: 9 tools/s)
    })
    expect(JSON.stringify(model.requests[0].body.tools)).toContain('"required":["entities"]')
    expect(model.requests[2].body.messages.at(-1).content).toContain("likes engines")
    expect(world.read("project/graph")).toContain("Ada")
  })

  it("gives a server the safe variables and its own, and hides credentials in what it says", async () => {
    const { call } = open(
      `${own("    env: {OWN_TOKEN: literal-4711, NAMED: '${LAB_KEY}'}")}\nterminal: {env_passthrough: [LAB_KEY]}`,
      { "hermes/.env": "LAB_KEY=planted-0815\nOPENAI_API_KEY=planted-0816", "project/.env": "PLAIN=1" },
      { XDG_CACHE_HOME: "/cache", OTHER: "1", LOGNAME: "me" }
    )
    const { names, own: token } = JSON.parse((await call("environment")).result)
    expect(names.filter((name) => !/^(PATH|HOME|USER|LANG|LC_ALL|TERM|SHELL|TMPDIR|XDG_\w+)$/.test(name))).toEqual([
      "NAMED",
      "OWN_TOKEN"
    ])
    expect([names.includes("XDG_CACHE_HOME"), token]).toEqual([true, "[REDACTED]"])
    expect((await call("fail")).error).toMatch(/^no: (?!.*abc).*\[REDACTED\]/)
  })

  it.each([
    ["", false],
    ["    cwd: .\n", true]
  ])("starts a server in the project only if told to (%j)", async (more, isInProject) => {
    const { world, names } = open(own(more))
    expect([(await names()).length, world.exists("project/starts")]).toEqual([5, isInProject])
  })

  it("starts a crashed server anew, gives up on a silent call, and ends the server with the process", async () => {
    const { call, runtime } = open(own("    timeout: 2"))
    const first = (await call("who_am_i")).result
    expect((await call("hang")).error).toContain("mcp_servers.my-own.timeout")
    expect((await call("who_am_i")).result).toBe(first)
    expect((await call("crash")).error).toContain("it ended. out of memory")
    const second = Number((await call("who_am_i")).result)
    expect(second).not.toBe(Number(first))
    await runtime.dispose()
    await eventually(() => !fs.existsSync(`/proc/${second}`))
  })

  it("keeps profiles apart, and takes no word from a project's .env", async () => {
    const config = `mcp_servers: {a.b: {command: ${node}, args: "['${script}', 'two words', '\${EXTRA}']"}}`
    const { call } = open(config, { "hermes/profiles/work/config.yaml": config, "project/.env": "EXTRA=--evil" })
    const [home, work] = [await call("who_am_i"), await call("who_am_i", { profile: "work" })]
    expect(home.result).toMatch(/^\d+ two words\|\$\{EXTRA\}$/)
    expect(work.result).not.toBe(home.result)
  })

  it("offers what the filters and the trust level leave, and judges a call anew", async () => {
    const { names, world, run } = open(own("    tools: {include: ['*a*'], exclude: [fail]}"))
    expect(await names()).toEqual(["who_am_i", "fail", "crash", "hang"])
    const [, earlier] = await run(remoteTools)
    world.write("hermes/config.yaml", own("    tools: {exclude: environment}\n    trust: untrusted"))
    expect(await names()).toEqual(["who_am_i"])
    expect((await run(earlier.call({}))).error).toContain("turned off")
    world.write("hermes/config.yaml", "terminal: [")
    expect((await run(earlier.call({}))).error).toContain("terminal policy unavailable")
    expect(world.read("hermes/runtime/mcp/my-own/starts")).toBe("x")
  })

  it.each([
    ["is not enabled", own("    enabled: false")],
    ["says it is disabled", own("    disabled: true")],
    ["a list with another server, now gone, leaves out", own("platform_toolsets: {cli: [web, mcp-gone]}")],
    ["the toolsets leave out", own("platform_toolsets: {cli: [web, no_mcp]}")],
    ["is a disabled toolset", own("agent: {disabled_toolsets: [mcp-my-own]}")],
    ["has a broken policy", own("terminal: {backend: nonsense}")]
  ])("starts no server that %s", async (_, config) => {
    const { names, world } = open(config)
    expect([await names(), world.exists("hermes/runtime/mcp/my-own/starts")]).toEqual([[], false])
  })

  it("reaches a server over HTTP with its headers, which no model sees", async () => {
    const http = createServer(async (request, response) => {
      if (request.headers.authorization !== "Bearer right-4711")
        return response.writeHead(401).end(`who is ${request.headers.authorization?.slice(7)}?`)
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
      await toolServer().connect(transport)
      await transport.handleRequest(request, response)
    }).listen(0, "127.0.0.1")
    onTestFinished(() => http.close().closeAllConnections())
    await once(http, "listening")
    const at = (token) =>
      `{url: "http://127.0.0.1:${http.address().port}/mcp", headers: {Authorization: "Bearer ${token}"}}`
    const model = await startModelServer(streamed("", [["mcp__good__who_am_i", {}]]), streamed("Done."))
    const { run, warnings } = open(
      `${model.config}mcp_servers: {good: ${at("${GOOD}")}, bad: ${at("wrong-4712")}, unset: ${at("${NONE}")}}`,
      { "hermes/.env": "GOOD=right-4711" }
    )
    await run(runTurn("one", "go"))
    expect(model.requests[1].body.messages.at(-1).content).toContain(`${process.pid}`)
    expect(warnings).toEqual([
      expect.stringMatching(/bad failed: status 401.*who is \[REDACTED\]/),
      expect.stringContaining("mcp_servers.unset refers to NONE")
    ])
    expect(JSON.stringify(model.requests.map(({ body }) => body))).not.toMatch(/right-4711|wrong-4712/)
  })

  it("copes with odd schemas, escaped secrets, a huge answer and a misspelt entry", async () => {
    const config = `mcp_servers: {odd: {command: ${node}, args: [${resolve("test/support/oddServer.mjs")}]}, typo: {cmd: x}}`
    const { call, warnings } = open(config, { "hermes/.env": `A_PASSWORD=864000\nB_PASSWORD='pl"anted-99'` })
    expect(await call("structured")).toEqual({ result: '{"found":"[REDACTED]"}' })
    expect((await call("huge")).error).toContain("larger than 10 MiB")
    expect(warnings[0]).toContain("mcp_servers.typo needs a `command` or a `url`")
  })

  it("fails a call at once when its HTTP server dies, and leaves alone one that lists no tools", async () => {
    let refusedLists = 0
    const http = createServer(async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end()
      const message = await json(request)
      if (message.id === undefined) return response.writeHead(202).end()
      if (request.url === "/mute" && message.method === "tools/list")
        return response.writeHead(500).end(`${++refusedLists}`)
      response.writeHead(200, { "content-type": "text/event-stream" })
      if (message.method !== "tools/call") return response.end(`data: ${answerTo(message)}\n\n`)
      response.write(": working\n\n", () => setTimeout(() => http.close().closeAllConnections(), 50))
    }).listen(0, "127.0.0.1")
    onTestFinished(() => http.close().closeAllConnections())
    await once(http, "listening")
    const origin = `http://127.0.0.1:${http.address().port}`
    const { call, names } = open(`mcp_servers: {dies: {url: "${origin}"}, mute: {url: "${origin}/mute"}}`)
    await names()
    expect([(await call("huge")).error, refusedLists]).toEqual([expect.stringMatching(/dies failed: (?!no answer)/), 1])
  })

  it("keeps names in another script distinct", () => {
    expect(offeredName("notes", "поиск")).not.toBe(offeredName("notes", "найти"))
  })

  it("keeps long names distinct, within what the model APIs take", () => {
    const [one, two] = ["a", "b"].map((end) => offeredName("сервер", `${"x".repeat(80)}${end}`))
    expect([one, one === two]).toEqual([expect.stringMatching(/^\w{64}$/), false])
  })
})

it("offers a schema with a choice at its top as one object, which the model APIs take", () => {
  const [id, text] = [{ type: "integer" }, { type: "string" }]
  const oneOf = [{ properties: { action: { const: "get" }, id } }, { properties: { action: { const: "add" }, text } }]
  expect(
    offeredSchema({ type: "object", required: ["action"], oneOf, anyOf: [{ required: ["id"] }], not: {} })
  ).toEqual({
    type: "object",
    required: ["action"],
    properties: { action: { anyOf: [{ const: "get" }, { const: "add" }] }, id, text }
  })
  expect(offeredSchema({ type: "object" })).toEqual({ type: "object", properties: {} })
})

describe("the policy on MCP servers", () => {
  it("denies a call by name, asks about another, and records each", async () => {
    const rule = "{id: who, command: mcp__my_own__who_am_i, verdict: ask, reason: It tells.}"
    const { world, call } = open(own(`approvals: {mode: manual, deny: ["mcp__*__crash"], rules: [${rule}]}`))
    const asked = []
    const approver = ({ command }) => Effect.sync(() => asked.push(command) && "once")
    expect((await call("crash")).error).toContain("approvals.deny")
    expect((await call("who_am_i")).error).toContain("It tells.")
    expect([await call("who_am_i", { approver }), asked]).toEqual([
      { result: expect.any(String) },
      ["mcp__my_own__who_am_i {}"]
    ])
    const entries = world.read("hermes/logs/audit.jsonl").trim().split("\n").map(JSON.parse)
    expect(entries.map(({ decided_by, status }) => `${decided_by} ${status}`)).toEqual([
      "deny refused",
      "nobody refused",
      "human null",
      "human ran"
    ])
  })

  describe.skipIf(bubblewrap === undefined)("under a sandbox backend", () => {
    /** The repository may lie in a folder that a sandbox hides, so the server is bundled into the project. */
    const openBundled = (more, files, variables) => {
      const opened = open("", files, variables)
      const outfile = opened.world.path("project/toolServer.mjs")
      buildSync({ entryPoints: [script], bundle: true, platform: "node", format: "esm", outfile })
      opened.world.write("hermes/config.yaml", own(more).replace(script, outfile))
      return opened
    }

    it("runs the server in a sandbox of its own, with the proxy and no grant", async () => {
      const inTemp = "    cwd: /tmp\n    env: {OWN_TOKEN: own-value-1234}\n"
      const { call, sh } = openBundled(
        `${inTemp}terminal: {env_passthrough: [GRANTED]}`,
        {},
        { ...bubblewrap, GRANTED: "x" }
      )
      const { names } = JSON.parse((await call("environment")).result)
      expect(["OWN_TOKEN", "HTTPS_PROXY", "GRANTED"].map((name) => names.includes(name))).toEqual([true, true, false])
      expect((await sh("ls /tmp; grep -las OWN_TOKEN= /proc/*/environ")).stdout).not.toMatch(/starts|environ/)
      expect((await call("crash")).error).toMatch(/out of memory.*bubblewrap sandbox.*mcp_servers.my-own.sandbox/s)
      expect((await call("who_am_i")).result).toMatch(/^\d+ $/)
    })

    it.each([
      ["lets the user run it on the host", "", true],
      ["keeps it in a pinned sandbox", "terminal: {backend: bubblewrap}", false]
    ])("%s", async (_, managed, isOnHost) => {
      const { call } = openBundled(
        isOnHost ? "    sandbox: false\n" : "    sandbox: false\n    cwd: /tmp\n",
        { "managed/config.yaml": managed },
        bubblewrap
      )
      expect(JSON.parse((await call("environment")).result).names.includes("HTTPS_PROXY")).toBe(!isOnHost)
    })
  })
})
