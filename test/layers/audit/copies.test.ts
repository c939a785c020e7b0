import { spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as http from "node:http"
import * as net from "node:net"
import * as tls from "node:tls"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import { AuditLog } from "../../../src/services/audit/AuditLog.js"
import { decided } from "../../support/audit.js"
import { findProgram } from "../../support/servers.js"
import { makeCertificate } from "../../support/web.js"
import { eventually, makeWorld } from "../../support/world.js"

const log = "hermes/logs/audit.jsonl"
const record = (command) => Effect.flatMap(AuditLog, (audit) => audit.record(decided({ command })))
const send = Effect.flatMap(AuditLog, ({ copies }) => copies({ send: true }))

/** A mark from the near future keeps a sender from starting, so that the test says when to send. */
const withoutSender = (world) => {
  world.write("hermes/logs/audit.sender", "")
  fs.utimesSync(world.path("hermes/logs/audit.sender"), 0, Date.now() / 1000 + 14)
}

const listening = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close())
  return server.address().port
}

const collector = async () => {
  const state = { status: 200, lines: [], requests: [] }
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()))
    state.requests.push(request)
    const records = body.resourceLogs[0].scopeLogs[0].logRecords
    if (state.status === 200) state.lines.push(...records.map(({ body }) => body.stringValue))
    if (state.status !== "silent") response.writeHead(state.status).end("{}")
  })
  onTestFinished(() => server.closeAllConnections())
  return Object.assign(state, { url: `http://127.0.0.1:${await listening(server)}` })
}

it("entries wait while the collector is down, and then arrive in order, once, across a rotation", async () => {
  const otlp = await collector()
  const world = makeWorld({
    "managed/config.yaml": `audit: {otlp: "${otlp.url}", otlp_authorization: "Bearer zq7Kx9-collector"}`,
    "hermes/config.yaml": "audit: {otlp: 'http://127.0.0.1:1'}"
  })
  withoutSender(world)
  const { run } = world.library()
  await run(record("one"))
  expect(await run(send)).toEqual([{ kind: "otlp", address: otlp.url, waiting: 0, error: null }])
  otlp.status = 503
  fs.appendFileSync(world.path(log), `${" ".repeat(10 * 2 ** 20)}\n`)
  for (const command of ["two", "three"]) await run(record(command))
  expect(await run(send)).toMatchObject([{ waiting: 2, error: "status 503" }])
  const doctor = await world.hermes("doctor")
  expect(doctor.stdout).toContain(`2 audit entries wait for ${otlp.url} (status 503)`)
  expect((await world.hermes("config", "show")).stdout + doctor.stdout).not.toContain("zq7Kx9")
  otlp.status = 200
  expect(await world.hermes("audit", "forward")).toMatchObject({
    status: 0,
    stdout: `${otlp.url} has every audit entry.\n`
  })
  expect(otlp.lines.map((line) => JSON.parse(line).command)).toEqual(["one", "two", "three"])
  expect(otlp.requests[0]).toMatchObject({ url: "/v1/logs", headers: { authorization: "Bearer zq7Kx9-collector" } })

  // A chain that was built anew is sent whole, so the collector has both.
  for (const name of fs.readdirSync(world.path("hermes/logs")))
    if (/head|jsonl/.test(name)) fs.rmSync(world.path(`hermes/logs/${name}`))
  await run(Effect.zipRight(record("forged"), send))
  expect(JSON.parse(otlp.lines[3])).toMatchObject({ seq: 1, command: "forged" })
})

it("a collector at a new address gets the entries that the old one had", async () => {
  const world = makeWorld()
  withoutSender(world)
  await world.library().run(record("one"))
  for (const otlp of [await collector(), await collector()]) {
    world.write("managed/config.yaml", `audit: {otlp: "${otlp.url}"}`)
    await world.library().run(send)
    expect(otlp.lines).toEqual([world.read(log).trim()])
  }
})

it("the guard answers while the collector is silent, and another process sends the copy", async () => {
  const otlp = await collector()
  otlp.status = "silent"
  const world = makeWorld({ "managed/config.yaml": `audit: {otlp: "${otlp.url}"}` })
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } })
  const env = { HTTP_PROXY: "http://127.0.0.1:1" }
  expect(await world.start(["guard", "claude"], { input, env }).done).toMatchObject({ status: 0, stderr: "" })
  await eventually(() => otlp.requests.length === 1)
  expect(otlp.requests[0].socket.destroyed).toBe(false)
  otlp.status = 200
  otlp.requests[0].socket.destroy()
  await world.start(["guard", "claude"], { input }).done
  await eventually(() => otlp.lines.length >= 2)
  expect(`${otlp.lines.join("\n")}\n`).toBe(world.read(log))
})

const hasRsyslog = process.env.HERMES_TEST_REQUIRE_SERVERS || fs.existsSync("/usr/sbin/rsyslogd")

it.runIf(hasRsyslog).each(["tcp", "unix"])("rsyslog gets each line as it is, over %s", async (scheme) => {
  const probe = net.createServer()
  const port = await listening(probe)
  probe.close()
  const world = makeWorld()
  const address = scheme === "tcp" ? `tcp://127.0.0.1:${port}` : `unix://${world.path("log.sock")}`
  world.write("managed/config.yaml", `audit: {syslog: "${address}"}`)
  withoutSender(world)
  const { run } = world.library()
  for (const command of ["echo 'é\n<13>forged'", "x".repeat(7000)]) await run(record(command))
  expect(await run(send)).toMatchObject([{ waiting: 2, error: expect.stringMatching(/ECONNREFUSED|No such file/) }])

  world.write(
    "rsyslog.conf",
    `module(load="imtcp") module(load="imuxsock" SysSock.Use="off")
    input(type="imtcp" address="127.0.0.1" port="${port}") input(type="imuxsock" socket="${world.path("log.sock")}")
    template(name="bare" type="string" string="%msg%\\n")
    if $programname == "hermes" and $syslogfacility-text == "authpriv" then action(type="omfile" file="${world.path("copy")}" template="bare")`
  )
  const rsyslog = spawn(findProgram("rsyslogd"), ["-n", "-iNONE", "-f", world.path("rsyslog.conf")], {
    stdio: "ignore"
  })
  onTestFinished(() => rsyslog.kill("SIGKILL"))
  await eventually(async () => (await run(send))[0].waiting === 0)
  await eventually(() => world.exists("copy") && world.read("copy").split("\n").length > 2)
  expect(world.read("copy").replace(/^ /gm, "")).toBe(world.read(log))
})

it("over TLS, only a server with a trusted certificate gets the copy", async () => {
  const certificate = makeCertificate("IP:127.0.0.1")
  let received = ""
  const port = await listening(
    tls.createServer(certificate, (socket) => socket.on("data", (bytes) => (received += bytes)))
  )
  const world = makeWorld({ "managed/config.yaml": `audit: {syslog: "tls://127.0.0.1:${port}"}`, ca: certificate.cert })
  withoutSender(world)
  const { run } = world.library()
  expect(await run(Effect.zipRight(record("ls"), send))).toMatchObject([
    { waiting: 1, error: expect.stringContaining("CERT") }
  ])
  world.write("managed/config.yaml", `audit: {syslog: "tls://127.0.0.1:${port}", ca_file: "${world.path("ca")}"}`)
  const again = Effect.zipRight(record("pwd"), send)
  expect(await world.library().run(again)).toMatchObject([{ waiting: 0 }])
  expect(received.match(/\d+ <86>1 \S+ \S+ hermes - audit - \{/g)).toHaveLength(2)
})
