import { createSocket } from "node:dgram"
import { once } from "node:events"
import * as fs from "node:fs"
import { Client } from "@modelcontextprotocol/sdk/client"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import * as Effect from "effect/Effect"
import { describe, expect, inject, it, onTestFinished, vi } from "vitest"
import { pageUrl } from "../../src/domain/browser/browserPolicy.js"
import { toSnapshot } from "../../src/domain/browser/snapshot.js"
import { findChromium } from "../../src/layers/browser/findChromium.js"
import { runTurn } from "../../src/programs/agent/runTurn.js"
import { callTool, usableTools } from "../../src/programs/agent/tools.js"
import { endSession } from "../../src/programs/terminal/withSession.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { isLong } from "../support/size.js"
import { fakeNetwork, makeCertificate, publicAddress, startSite } from "../support/web.js"
import { bubblewrap, eventually, makeWorld } from "../support/world.js"

const chromium = findChromium(undefined)
if (chromium === undefined && process.env.HERMES_TEST_REQUIRE_SERVERS) throw new Error("Chromium is not installed")

const html = (body, headers) => ({ headers: { "content-type": "text/html; charset=utf-8", ...headers }, body })
const refOf = ({ snapshot }, name) => `@${new RegExp(`"${name}".*?ref=(\\w+)`).exec(snapshot)[1]}`
const allowing = ({ port }, more = "") => `network: {allow: ["127.0.0.1:${port}"]}\n${more}`

const open = (files, network, variables = {}) => {
  const world = makeWorld(files, { AGENT_BROWSER_EXECUTABLE_PATH: chromium, ...variables })
  const hermes = world.library({ network })
  const call = (name, input = {}, where) => hermes.run(callTool(`browser_${name}`, input), where)
  return { world, call, ...hermes }
}

/** The browsers whose folders are in `parent`, with each one's variables. */
const browsersIn = (parent) =>
  fs.readdirSync("/proc").flatMap((pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, "latin1").includes(`--user-data-dir=${parent}/hermes-browser-`)
        ? [pid]
        : []
    } catch {
      return []
    }
  })

describe.skipIf(chromium === undefined)("the browser", { timeout: 120_000 }, () => {
  it("fills a form, follows links, downloads into the sandbox, and takes a picture", async () => {
    const pages = {
      "/": html(`<title>Shop</title><h1>Order</h1><p>Small print</p><img src="/logo.svg" alt="Logo">
        <form action="/sent" method="post"><input name="who" aria-label="Name">
        <select name="size" aria-label="Size"><option>S<option>L</select></form>
        <a href="/terms" target="_blank">Terms</a> <a href="/list">List</a> <a href="file:///etc/passwd">File</a>
        <button onclick="console.warn(confirm('Sure?'))">Ask</button><div style="height: 3000px"></div>`),
      "/sent": html("<h1>Thanks</h1>"),
      "/terms": html("<h1>Our terms</h1>"),
      "/list": { headers: { "content-disposition": 'attachment; filename="../a list.csv"' }, body: "a,b\n" }
    }
    const site = await startSite(({ url }) => pages[url] ?? { status: 404 })
    const model = await startModelServer(streamed("A form."))
    const files = { "hermes/config.yaml": allowing(site, model.config), "hermes/.env": "NPM_TOKEN=zq7Kx9-known\n" }
    const untrusted = await startSite(() => "never", makeCertificate("DNS:tls.test"))
    const network = fakeNetwork([site, untrusted])
    const { call, sh } = open(files, network, bubblewrap)
    expect((await call("snapshot")).error).toContain("browser_navigate first")

    const page = await call("navigate", { url: `127.0.0.1:${site.port}` })
    expect(page).toMatchObject({ success: true, title: "Shop", status: 200 })
    expect(
      [page.snapshot, (await call("snapshot", { full: true })).snapshot].map((text) => text.includes("Small print"))
    ).toEqual([false, true])
    expect((await call("get_images")).images).toMatchObject([
      { alt: "Logo", src: expect.stringContaining("/logo.svg") }
    ])
    expect((await call("click", { ref: refOf(page, "Ask") })).dialogs).toEqual(["Dismissed confirm: Sure?"])
    expect((await call("click", { ref: refOf(page, "File") })).title).toBe("Shop")
    expect((await call("click", { ref: "@e999" })).error).toContain("new browser_snapshot")
    await call("scroll", { direction: "down" })
    expect(await call("console", { clear: true, expression: "({ down: scrollY > 0 })" })).toMatchObject({
      result: { down: true },
      console_messages: expect.arrayContaining(["warning: false"])
    })
    expect((await call("console")).console_messages).toEqual([])

    const [download] = (await call("click", { ref: refOf(page, "List") })).downloads
    expect(download.path).toMatch(/\/attachments\/doc_\w+list\.csv$/)
    expect((await sh(`cat ${download.path}`)).stdout).toBe("a,b\n")

    expect((await call("click", { ref: refOf(page, "Terms") })).snapshot).toContain("Our terms")
    const back = await call("back")
    expect((await call("type", { ref: refOf(back, "Name"), text: "zq7Kx9-known" })).error).toContain("gets none")
    await call("type", { ref: refOf(back, "Size"), text: "L" })
    await call("type", { ref: refOf(back, "Name"), text: "Zoë & co" })
    expect((await call("press", { key: "Enter" })).snapshot).toContain("Thanks")
    expect(site.requests.find(({ method }) => method === "POST").body).toBe("who=Zo%C3%AB+%26+co&size=L")
    expect((await call("back")).title).toBe("Shop")

    const { analysis, screenshot_path } = await call("vision", { question: "What is it?" })
    const sent = model.requests[0].body.messages[1].content[1].image_url.url
    expect([analysis, sent]).toEqual(["A form.", `data:image/png;base64,${fs.readFileSync(screenshot_path, "base64")}`])
    expect((await call("navigate", { url: `tls.test:${untrusted.port}` })).error).toContain("ERR_CERT")
    expect((await call("navigate", { url: page.url })).title).toBe("Shop")
    // Chromium's own requests to its maker never reach the proxy.
    expect(new Set(network.lookups)).toEqual(new Set(["tls.test"]))
  })

  it("lets nothing of a page through to an unlisted server, and no profile or session has another's cookie", async () => {
    const other = await startSite(() => html("other"))
    let connections = 0
    other.server.on("connection", () => connections++)
    const udp = createSocket("udp4").on("message", () => connections++)
    await once(udp.bind(other.port, "127.0.0.1"), "listening")
    onTestFinished(() => udp.close())
    const at = `127.0.0.1:${other.port}`
    const worker = `fetch("http://${at}/w").catch(() => postMessage(1))`
    const attack = `<img src="http://${at}/i"><iframe src="http://localhost:${other.port}/f"></iframe>
      <script src="http://${at}/s"></script><link rel="preconnect" href="http://${at}"><img src="/redirect">
      <img src="http://private.test/"><img src="http://blocked.test/"><script>
      const failed = (target) => new Promise((done) => (target.onerror = target.onmessage = done))
      const rtc = new RTCPeerConnection({ iceServers: [{ urls: "stun:${at}" },
        { urls: ["turn:${at}", "turn:${at}?transport=tcp"], username: "a", credential: "b" }] })
      rtc.createDataChannel("a"), rtc.setLocalDescription()
      window.tried = Promise.allSettled([
        fetch("http://${at}/x", { mode: "no-cors" }), failed(new WebSocket("ws://${at}/")), failed(new Worker("/worker.js")),
        navigator.serviceWorker.register("/worker.js"), new WebTransport("https://${at}/").ready,
        new Promise((done) => { rtc.onicecandidate = ({ candidate }) => candidate || done(); setTimeout(done, 3000) })
      ]).then(({ length }) => length)</script>`
    const site = await startSite(({ url, headers }) => {
      if (url === "/redirect") return { status: 302, headers: { location: `http://${at}/r` } }
      if (url === "/worker.js") return { headers: { "content-type": "text/javascript" }, body: worker }
      return url === "/attack"
        ? html(attack, { "set-cookie": "who=default" })
        : html(`<h1>Cookie ${headers.cookie}</h1><a href="http://${at}/">Plain</a> <a href="https://${at}/">TLS</a>`)
    })
    const network = fakeNetwork([site, other], (host) => [host === "private.test" ? "10.0.0.7" : publicAddress])
    const config = allowing(site, "security: {website_blocklist: {enabled: true, domains: [blocked.test]}}")
    const thinking = (request) =>
      new Promise((done) => setTimeout(done, 300, streamed("", [["browser_snapshot", {}]])(request)))
    const model = await startModelServer(
      streamed("", [["browser_navigate", { url: `127.0.0.1:${site.port}` }]]),
      thinking,
      streamed("Done.")
    )
    const { call, run, world } = open(
      {
        "hermes/config.yaml": config,
        "hermes/profiles/work/config.yaml": `${config}\n${model.config}browser: {executable_path: ${chromium}, inactivity_timeout: 0.2}`
      },
      network
    )
    const url = `http://127.0.0.1:${site.port}/`
    const loaded = await call("navigate", { url: `${url}attack` })
    const tried = await call("console", { expression: "tried" })
    expect([tried.result, connections, new Set(network.dialled)]).toEqual([6, 0, new Set(["127.0.0.1"])])
    const refused = [loaded.refused, tried.refused].join()
    for (const host of [at, `localhost:${other.port}`, "private.test:80", "blocked.test:80"])
      expect(refused).toContain(`The browser may not connect to ${host}`)
    expect(world.read("hermes/logs/audit.jsonl")).toMatch(/CONNECT private.test:80.*"allowed":false/)
    expect((await call("navigate", { url: `http://${at}/` })).error).toContain(`config add network.allow ${at}`)
    expect((await call("navigate", { url: `${url}redirect` })).status).toBe(403)
    expect((await call("navigate", { url: "http://public.test/" })).status).toBe(200)
    expect(connections).toBe(0)

    const own = await call("navigate", { url })
    expect(own.snapshot).toContain("Cookie who=default")
    expect(await call("click", { ref: refOf(own, "Plain") })).toMatchObject({
      status: 403,
      snapshot: expect.stringContaining("may not connect")
    })
    expect(await call("click", { ref: refOf(await call("back"), "TLS") })).toMatchObject({
      success: false,
      refused: [expect.stringContaining(at)]
    })
    // The model thinks for longer than the browser may be idle.
    await run(runTurn("chat", "Look."), { profile: "work" })
    expect(model.requests[2].body.messages.at(-1).content).toContain("Cookie undefined")
    await new Promise((done) => setTimeout(done, 400))
    expect((await call("snapshot", {}, { profile: "work" })).error).toContain("idle")
    expect((await call("snapshot", {}, { session: "other" })).error).toContain("No page is open")
    await run(endSession("main"))
    expect((await call("snapshot")).error).toContain("No page is open")
  })

  it.runIf(isLong)("goes on after a page that never loads, hangs or crashes, and says so", async () => {
    const site = await startSite(({ url }) =>
      url === "/never" ? undefined : html('<button onclick="for (;;);">Hang</button>')
    )
    const files = { "hermes/config.yaml": allowing(site, "browser: {command_timeout: 4}"), "tmp/.keep": "" }
    const { call, world } = open(files, fakeNetwork([site]))
    vi.stubEnv("TMPDIR", world.path("tmp"))
    onTestFinished(() => void vi.unstubAllEnvs())
    const url = `127.0.0.1:${site.port}`
    await call("navigate", { url })
    expect((await call("navigate", { url: `${url}/never` })).error).toContain("did not finish in 4 s")
    expect((await call("click", { ref: refOf(await call("snapshot"), "Hang") })).error).toContain("tab was closed")
    expect((await call("navigate", { url })).success).toBe(true)
    for (const pid of browsersIn(world.path("tmp")))
      if (fs.readFileSync(`/proc/${pid}/cmdline`, "latin1").includes("--type=renderer"))
        process.kill(Number(pid), "SIGKILL")
    await eventually(async () => (await call("snapshot")).error?.includes("crashed"))
    expect((await call("navigate", { url })).success).toBe(true)
  })

  it("is served over MCP with its picture, gets no secret, and does not outlive a killed hermes", async () => {
    const site = await startSite(() => html("<h1>Hello</h1>"))
    const world = makeWorld(
      { "hermes/config.yaml": allowing(site), "tmp/.keep": "" },
      { AGENT_BROWSER_EXECUTABLE_PATH: chromium }
    )
    const env = { ...world.environment, TMPDIR: world.path("tmp"), MY_TOKEN: "zq7Kx9-known" }
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [inject("cli"), "mcp", "serve"],
      env
    })
    const client = new Client({ name: "test", version: "1" })
    await client.connect(transport)
    onTestFinished(() => client.close())
    expect((await client.listTools()).tools.filter(({ name }) => name.startsWith("browser_"))).toHaveLength(10)
    await client.callTool({ name: "browser_navigate", arguments: { url: `http://127.0.0.1:${site.port}` } })
    const { content } = await client.callTool({ name: "browser_vision", arguments: { question: "What is it?" } })
    expect(content).toMatchObject([
      { text: expect.stringContaining("auxiliary.vision") },
      { type: "image", mimeType: "image/png" }
    ])

    const pids = browsersIn(world.path("tmp"))
    expect(pids).not.toEqual([])
    expect(pids.map((pid) => fs.readFileSync(`/proc/${pid}/environ`, "latin1")).join()).not.toContain("zq7Kx9")
    process.kill(transport.pid, "SIGKILL")
    await eventually(() => browsersIn(world.path("tmp")).length === 0 && fs.readdirSync(world.path("tmp")).length === 1)
  })
})

describe("before a browser starts", () => {
  const ready = (config, variables) =>
    open({ "hermes/config.yaml": config, "hermes/.env": "NPM_TOKEN=zq7Kx9-known\n" }, fakeNetwork([]), {
      AGENT_BROWSER_EXECUTABLE_PATH: "/bin/false",
      ...variables
    })

  it.each([
    "file:///etc/passwd",
    "FILE:/etc/passwd",
    "chrome://version",
    "view-source:http://a.test",
    "javascript:alert(1)",
    "data:text/html,a",
    "about:blank",
    "devtools://a",
    ""
  ])("%j is refused", async (url) =>
    expect((await ready("").call("navigate", { url })).error).toContain("only http and https")
  )

  it("refuses a URL with a secret, a metadata address, and all when the network is off", async () => {
    const errorOf = async (url, ...setUp) => (await ready(...setUp).call("navigate", { url })).error
    expect(await errorOf(`https://a.test/?q=${btoa("zq7Kx9-known")}`, "")).toContain("secrets")
    expect(await errorOf("http://169.254.169.254/", "network: {mode: open, allow: [169.254.169.254]}")).toContain(
      "metadata"
    )
    expect(await errorOf("a.test", "terminal: {backend: docker, docker_network: false}")).toContain(
      "turns its network off"
    )
  })

  it("asks about a new host under an allowlist", async () => {
    const { call } = ready("terminal: {backend: docker}\nnetwork: {mode: allowlist}")
    const answering = (answer) => ({ approver: () => Effect.succeed(answer) })
    expect((await call("navigate", { url: "a.test" }, answering("deny"))).error).toContain("not in network.allow")
    expect((await call("navigate", { url: "a.test" }, answering("once"))).error).toContain("/bin/false did not start")
  })

  it("offers no browser tool without a browser, and a pin closes the user's own", async () => {
    const { call, run, world } = ready("", { AGENT_BROWSER_EXECUTABLE_PATH: "/no/chromium" })
    expect((await run(usableTools)).map(({ name }) => name).join()).not.toContain("browser_")
    expect((await call("navigate", { url: "a.test" })).error).toContain("apt install chromium")
    world.write("managed/config.yaml", "network: {mode: public}")
    expect((await world.hermes("config", "set", "browser.executable_path", "/bin/true")).stderr).toContain(
      "network.mode"
    )
  })
})

it("reads an address as people type it, and cuts a snapshot at its limit", () => {
  expect(["a.test/b", "a.test:8443", "localhost:3000/x", "HTTP://A.test"].map((text) => pageUrl(text).href)).toEqual([
    "https://a.test/b",
    "https://a.test:8443/",
    "http://localhost:3000/x",
    "http://a.test/"
  ])
  expect(toSnapshot("- paragraph [ref=e2]: Only text", false)).toContain("Only text")
  const [kept, note] = toSnapshot('  - link "A" [ref=e1]:\n    - /url: /a\n'.repeat(2000), false).split("\n[")
  expect([kept.length <= 15_000, kept.endsWith('- link "A" [ref=e1]'), note]).toEqual([
    true,
    true,
    expect.stringContaining("TRUNCATED")
  ])
})
