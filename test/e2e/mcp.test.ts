/** The official SDK's client, against the built command line. */
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import { describe, expect, it } from "vitest"
import { onDocker } from "../support/docker.js"
import { connectMcp, launching, overStdio } from "../support/mcp.js"
import { dockerVariables } from "../support/servers.js"
import { docker, eventually, makeWorld, sleeper } from "../support/world.js"

const png = "89504e470d0a1a0a0000000d49484452"

describe("hermes mcp serve", () => {
  it("lists the tools with plain schemas and annotations, also under a broken policy", async () => {
    const world = makeWorld({ "hermes/config.yaml": "terminal: [" })
    const { client, call } = await overStdio(world)
    const { tools } = await client.listTools()
    expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))).toEqual({
      terminal: false,
      process: false,
      execute_code: false,
      read_file: true,
      write_file: false,
      patch: false,
      search_files: true,
      send_file: true,
      web_extract: true,
      web_search: true,
      vision_analyze: true,
      skills_list: true,
      skill_view: true,
      cronjob_manage: false
    })
    expect(tools[0].inputSchema).toMatchObject({ required: ["command"], properties: { timeout: { type: "number" } } })
    expect(JSON.stringify(tools)).not.toMatch(/\$ref|anyOf/)
    expect(client.getInstructions()).toBeUndefined()
    for (const { name } of tools) expect((await call(name, {})).error, name).toMatch(/terminal policy unavailable/)
    world.write("hermes/config.yaml", "")
    expect(await client.callTool({ name: "terminal", arguments: { command: "echo mended" } })).toEqual({
      content: [{ type: "text", text: '{"output":"mended\\n","exit_code":0}' }],
      structuredContent: { output: "mended\n", exit_code: 0 },
      isError: false
    })
    await expect(client.callTool({ name: "shell" })).rejects.toThrow(/Unknown tool/)
  })

  it("answers a line that is no message, and goes on", async () => {
    const ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}'
    const input = ["not JSON", "", "[]", "x".repeat(40 * 2 ** 20), ping].join("\r\n")
    const { stdout } = await makeWorld().start(["mcp", "serve"], { input }).done
    const answers = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
    expect(answers.map(({ error, id }) => error?.code ?? id).sort()).toEqual([-32600, -32600, -32700, 1])
  })

  it("follows unattended_mode for a client that cannot ask", async () => {
    const world = makeWorld({ "project/file": "" })
    const { call } = await overStdio(world)
    expect((await call("terminal", { command: "chmod 777 file" })).error).toMatch(/unattended_mode is deny/)
    world.write("hermes/config.yaml", "approvals: {unattended_mode: approve}")
    expect(await call("terminal", { command: "chmod 777 file" })).toEqual({ output: "", exit_code: 0 })
  })

  it("refuses when the user declines, dismisses or does not answer", async () => {
    const world = makeWorld({ "hermes/config.yaml": "approvals: {timeout: 0.5, unattended_mode: approve}" })
    const answers = [
      { action: "decline" },
      { action: "cancel" },
      { action: "accept", content: { answer: "deny" } },
      new Promise(() => {})
    ]
    const { call } = await overStdio(world, undefined, () => answers.shift())
    for (const words of [/refused/, /refused/, /refused/, /Nobody answered/])
      expect((await call("terminal", { command: "touch marker; chmod 777 marker" })).error).toMatch(words)
    expect(world.exists("project/marker")).toBe(false)
  })

  it("runs code with few variables, and judges it as inline code", async () => {
    const files = {
      "hermes/config.yaml": "terminal: {env_passthrough: [MY_TOKEN]}\napprovals: {deny: ['touch *']}",
      "hermes/.env": "MY_TOKEN=granted\nPLAIN=1\n"
    }
    const world = makeWorld(files, { LANG: "C.UTF-8", XDG_AUTH_FILE: "a", SSH_AUTH_SOCK: "b" })
    const { call } = await overStdio(world)
    await call("terminal", { command: "export LATER=1; cd /usr" })
    const python =
      "import os\nprint(os.getcwd(), *sorted(n for n in os.environ if not n.startswith(('PY', 'HERMES_', 'SH', 'TERM', '_', 'PWD'))), 'é')"
    expect(await call("execute_code", { code: python })).toEqual({
      output: "/usr HOME LANG MY_TOKEN PATH é\n",
      exit_code: 0
    })
    expect(
      await call("execute_code", { code: "console.log(`it's ${6 * 7}`); process.exit(3)", language: "javascript" })
    ).toEqual({ output: "it's 42\n", exit_code: 3 })
    expect(
      (await call("execute_code", { code: `import os; os.system("touch ${world.path("marker")}")` })).error
    ).toMatch(/approvals.deny/)
    expect([(await call("terminal", { command: "echo $LATER$PLAIN" })).output, world.exists("marker")]).toEqual([
      "11\n",
      false
    ])
  })

  it("answers a script that pipes its requests in, and prints nothing else", async () => {
    const messages = [
      {
        id: 1,
        method: "initialize",
        params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "sh", version: "1" } }
      },
      { id: 2, method: "tools/call", params: { name: "terminal", arguments: { command: "echo hi" } } }
    ]
    const input = messages.map((each) => `${JSON.stringify({ jsonrpc: "2.0", ...each })}\n`).join("")
    const { status, stdout } = await makeWorld().start(["mcp", "serve"], { input }).done
    expect([status, ...stdout.trim().split("\n").map(JSON.parse)]).toMatchObject([
      0,
      { id: 1 },
      { id: 2, result: { structuredContent: { output: "hi\n" } } }
    ])
  })
})

describe.skipIf(docker === undefined)("hermes mcp serve, on Docker", () => {
  it("keeps state, asks through the client, reports progress, cancels, and ends with its client", async () => {
    const world = onDocker({}, { "project/file": "" })
    const asked = []
    const { client, call } = await overStdio(world, ["--project", world.path("project")], ({ params }) => {
      asked.push(params.message)
      return { action: "accept", content: { answer: "session" } }
    })
    expect(client.getInstructions()).toMatch(/docker backend/)
    await call("terminal", { command: "export A=1; chmod 777 file; cd /tmp" })
    expect((await call("terminal", { command: "echo $A $PWD; chmod 777 /workspace/file" })).output).toBe("1 /tmp\n")
    expect(asked).toEqual([expect.stringMatching(/docker backend, in \/workspace.*chmod 777 file.*other-writable/s)])

    const [cancelled, job] = [sleeper(), sleeper()]
    const controller = new AbortController()
    const reports = []
    const options = { signal: controller.signal, onprogress: ({ progress }) => reports.push(progress) }
    const running = client.callTool({ name: "terminal", arguments: { command: cancelled.command } }, undefined, options)
    await eventually(() => cancelled.count() === 1 && reports.length > 1)
    controller.abort()
    await expect(running).rejects.toThrow()
    await call("terminal", { command: job.command, background: true })
    await eventually(() => job.count() === 1)
    expect([cancelled.count(), reports.slice(0, 2)]).toEqual([0, [0, 1]])
    await client.close()
    await eventually(() => job.count() === 0)
  })

  it("goes from an empty home, through `guard install claude --sandbox`, to a project file edited in a container", async () => {
    const { TERMINAL_ENV, ...engine } = dockerVariables(docker)
    const world = makeWorld({ "project/notes.txt": "draft\n" }, { ...engine, HERMES_HOME: "" })
    expect((await world.hermes("guard", "install", "claude", "--sandbox")).status).toBe(0)
    const [{ command, args, env }] = Object.values(JSON.parse(world.read("project/.mcp.json")).mcpServers)
    const { call } = await connectMcp(launching(world, command, args, env))
    await call("patch", { path: "notes.txt", old_string: "draft", new_string: "final" })
    await call("terminal", { command: "ls /.dockerenv >>notes.txt" })
    expect(world.read("project/notes.txt")).toBe("final\n/.dockerenv\n")
  })

  it("sends an image, a resource, or a link for what is large or holds a secret", async () => {
    const world = onDocker({ env_passthrough: ["MY_TOKEN"] }, { "hermes/.env": "MY_TOKEN=zq7Kx9Lm2Vb8\n" })
    const { client, call } = await overStdio(world, [])
    await call("terminal", {
      command: `cd /tmp; echo ${png} | xxd -r -p >a.png; echo a,b >b.csv; head -c 4000000 /dev/zero >c; echo $MY_TOKEN >d`
    })
    const sent = async (path) => (await client.callTool({ name: "send_file", arguments: { path } })).content[1]
    expect(await sent("a.png")).toEqual({
      type: "image",
      mimeType: "image/png",
      data: Buffer.from(png, "hex").toString("base64")
    })
    expect(await sent("b.csv")).toMatchObject({ type: "resource", resource: { mimeType: "text/csv", text: "a,b\n" } })
    const [large, secret] = [await sent("c"), await sent("d")]
    expect([large.type, secret.type]).toEqual(["resource_link", "resource_link"])
    expect(Buffer.from((await client.readResource({ uri: large.uri })).contents[0].blob, "base64")).toHaveLength(
      4_000_000
    )
    // Either would make the client drop the connection, as text or as a resource.
    await call("terminal", { command: "head -c 2000000 c | tr '\\0' '\\033' >e; cat c c >f" })
    expect((await sent("e")).resource).toHaveProperty("blob")
    for (const uri of [secret.uri, (await sent("f")).uri, `file://${world.path("hermes/.env")}`])
      await expect(client.readResource({ uri })).rejects.toThrow(/no file from send_file/)
  })

  it("serves HTTP on loopback to those with the token, and keeps two connections apart", async () => {
    const token = "a-token-of-enough-length"
    const world = onDocker({}, { "hermes/.env": `HERMES_MCP_TOKEN=${token}\n` })
    const { child, done } = world.start(["mcp", "serve", "--http", "--port", "0"])
    let said = ""
    child.stderr.on("data", (chunk) => {
      said += chunk
    })
    await eventually(() => said.includes("/mcp"))
    const [url] = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(said)
    const headers = { authorization: `Bearer ${token}` }
    const statusOf = async (more) => (await fetch(url, { method: "POST", body: "{}", headers: more })).status
    expect([
      await statusOf({}),
      await statusOf({ authorization: "Bearer wrong" }),
      await statusOf({ ...headers, origin: "https://elsewhere.example" }),
      await statusOf({ ...headers, "mcp-session-id": "none" })
    ]).toEqual([401, 401, 403, 404])

    const transports = [0, 1].map(() => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }))
    const [one, two] = [await connectMcp(transports[0], () => ({ action: "accept" })), await connectMcp(transports[1])]
    const job = sleeper()
    const { session_id } = await one.call("terminal", { command: job.command, background: true })
    expect([
      await two.call("process", { action: "list" }),
      (await two.call("process", { action: "kill", session_id })).error
    ]).toEqual([{ processes: [] }, expect.stringMatching(/no job/)])
    expect(await one.call("write_file", { path: "~/.ssh/config", content: "a" })).toEqual({ bytes_written: 1 })
    expect(job.count()).toBe(1)
    await transports[0].terminateSession()
    await eventually(() => job.count() === 0)
    child.kill("SIGTERM")
    expect((await done).stderr).not.toContain(token)
  })
})
