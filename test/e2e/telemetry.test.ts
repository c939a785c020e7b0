import { once } from "node:events"
import * as http from "node:http"
import { expect, it, onTestFinished } from "vitest"
import { telemetryOf } from "../../src/domain/host/telemetry.js"
import { makeWorld } from "../support/world.js"

const collector = async () => {
  const requests = []
  const server = http.createServer(async (request, response) => {
    requests.push({
      url: request.url,
      headers: request.headers,
      body: Buffer.concat(await request.toArray()).toString()
    })
    response.end()
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close())
  const bodyOf = (signal) => requests.find(({ url }) => url === `/v1/${signal}`).body
  return { requests, bodyOf, env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}` } }
}

const files = {
  "hermes/.env": "NPM_TOKEN=zq7Kx9-known\n",
  "hermes/config.yaml": "approvals: {deny: ['touch marked*']}"
}

it("a command is one trace and its metrics, by the standard variables", async () => {
  const { requests, bodyOf, env } = await collector()
  const options = {
    ...{ OTEL_EXPORTER_OTLP_PROTOCOL: "http/json", OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b" },
    ...{ OTEL_SERVICE_NAME: "ci", HERMES_OTEL_TEXT: "true" }
  }
  await makeWorld(files, { ...env, ...options }).hermes("exec", "--", "echo hello zq7Kx9-known")
  const [{ resource, scopeSpans }] = JSON.parse(bodyOf("traces")).resourceSpans
  const spans = Object.fromEntries(scopeSpans[0].spans.map((span) => [span.name, span]))
  const { traceId, spanId, attributes } = spans["hermes.command"]
  expect(resource.attributes).toContainEqual({ key: "service.name", value: { stringValue: "ci" } })
  expect(spans["hermes.judge"]).toMatchObject({ traceId, parentSpanId: spanId })
  expect(attributes).toContainEqual({ key: "command", value: { stringValue: "echo hello [REDACTED]" } })
  expect(bodyOf("metrics")).toMatch(/hermes_decisions.*"asDouble":1\b/)
  expect(requests.map(({ headers }) => headers["x-team"])).toEqual(["a b", "a b"])
})

it("an error's message is redacted as a command is", async () => {
  const { bodyOf, env } = await collector()
  const deny = { "hermes/config.yaml": "approvals: {deny: ['echo zq7Kx9-known TOKEN=zq7Kx9-other *']}" }
  const world = makeWorld({ ...files, ...deny }, { ...env, HERMES_OTEL_TEXT: "true" })
  await world.hermes("exec", "--", "echo zq7Kx9-known TOKEN=zq7Kx9-other a")
  expect(bodyOf("traces")).toMatch(/error\.message.*in approvals\.deny/s)
  expect(bodyOf("traces")).not.toContain("zq7Kx9")
})

it("by default it is protobuf, and holds no command, not even in an error", async () => {
  const { requests, bodyOf, env } = await collector()
  expect((await makeWorld(files, env).hermes("exec", "--", "touch marked")).status).toBe(126)
  expect(requests.map(({ headers }) => headers["content-type"])).toEqual(Array(2).fill("application/x-protobuf"))
  expect(bodyOf("traces")).toContain("CommandRefused")
  expect(bodyOf("traces") + bodyOf("metrics")).not.toContain("marked")
})

it("a collector that is down changes nothing", async () => {
  const world = makeWorld({}, { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1" })
  expect(await world.hermes("exec", "--", "echo hi")).toMatchObject({ status: 0, stdout: "hi\n", stderr: "" })
})

const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector:4318" }

it.each([
  [{}, undefined],
  [{ OTEL_SERVICE_NAME: "mine", OTEL_TRACES_EXPORTER: "console" }, undefined],
  [{ ...endpoint, OTEL_SDK_DISABLED: "TRUE" }, undefined],
  [
    { ...endpoint, OTEL_METRICS_EXPORTER: "none" },
    { traces: "http/protobuf", metrics: undefined, withText: false }
  ],
  [{ OTEL_METRICS_EXPORTER: "console, otlp" }, { traces: undefined, metrics: "http/protobuf" }],
  [
    { ...endpoint, OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/json" },
    { traces: "http/json", metrics: "http/protobuf" }
  ],
  [
    { ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
    { traces: undefined, warnings: [expect.stringContaining("HTTP port")] }
  ],
  [
    { OTEL_EXPORTER_OTLP_ENDPOINT: "collector:4318" },
    { metrics: undefined, warnings: [expect.stringContaining("no URL")] }
  ]
])("%j asks for %j", (variables, expected) => {
  expect([telemetryOf(variables)]).toMatchObject([expected])
})
