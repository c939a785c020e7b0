import { once } from "node:events"
import { connect } from "node:net"
import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { expect, it, onTestFinished } from "vitest"
import { makeRates } from "../../../src/domain/gateway/makeRates.js"
import { defaultLimits } from "../../../src/layers/gateway/http/ServerLimiter.js"
import { make } from "../../../src/layers/gateway/ListenersNode.js"
import { eventually } from "../../support/world.js"

const serving = (limits = {}) => {
  const listeners = make({ ...defaultLimits, ...limits })
  return async (path, handle, port = 0) => {
    const scope = Effect.runSync(Scope.make())
    const close = () => Effect.runPromise(Scope.close(scope, Exit.void))
    onTestFinished(close)
    const url = await Effect.runPromise(Scope.extend(listeners.mount({ host: "127.0.0.1", port }, path, handle), scope))
    return { url, close, port: Number(new URL(url).port) }
  }
}

const says = (body) => () => Effect.succeed({ status: 200, body })
const measures = ({ body }) => Effect.map(body, ({ length }) => ({ status: 200, body: String(length) }))
const get = async (url) => (await fetch(url)).text()

/** Like a webhook, it knows its sender only by the body. */
const signed = ({ body, admit }) =>
  Effect.gen(function* () {
    if (!Buffer.from(yield* body).includes("good")) return { status: 401, body: "" }
    yield* admit("good", 2)
    return { status: 200, body: "" }
  })

const socketTo = async (port) => {
  const socket = connect(port, "127.0.0.1").on("error", () => {})
  onTestFinished(() => void socket.destroy())
  await once(socket, "connect")
  return socket
}

it("shares one server among mounts, by the longest path, and closes it with the last", async () => {
  const mount = serving()
  const [outer, inner] = [await mount("/a", says("outer")), await mount("/a/b/", says("inner"))]
  const origin = new URL(outer.url).origin
  expect(inner.url).toBe(`${origin}/a/b`)
  expect([await get(`${origin}/a/b/c`), await get(`${origin}/a/bc`)]).toEqual(["inner", "outer"])
  expect((await fetch(`${origin}//x/a`)).status).toBe(404)
  expect(await get(`${origin}/health`)).toBe('{"status":"ok"}')
  await expect(mount("/a", says(""))).rejects.toThrow("already served")
  await expect(serving()("", says(""), outer.port)).rejects.toThrow("the port is in use. Stop what listens there")
  await inner.close()
  expect(await get(`${origin}/a/b`)).toBe("outer")
  await outer.close()
  await expect(get(origin)).rejects.toThrow()
})

it("takes 10 MiB, and names the limit for more, declared or not", async () => {
  const { url, port } = await serving()("", measures)
  const most = new Uint8Array(10 * 1024 * 1024)
  expect(await (await fetch(url, { method: "POST", body: most })).text()).toBe(String(most.length))
  const chunked = await fetch(url, { method: "POST", body: new Blob([most, "x"]).stream(), duplex: "half" })
  expect([chunked.status, (await chunked.json()).error.message]).toEqual([413, "The limit for a request is 10 MiB."])
  const socket = await socketTo(port)
  socket.write("POST / HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 99999999\r\n\r\n")
  expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 413/)
})

it("limits strangers and clients apart, on one address", async () => {
  const { url } = await serving({ refusalsPerMinute: 2 })("", signed)
  const statuses = []
  for (const body of ["bad", "bad", "bad", "good".repeat(100_000), "good", "good", "good"]) {
    const { status, headers } = await fetch(url, { method: "POST", body })
    statuses.push(status)
    expect(Number(headers.get("retry-after")) > 0).toBe(status === 429)
  }
  expect(statuses).toEqual([401, 401, 429, 429, 200, 200, 429])
})

it("bounds what strangers hold, and still serves a newcomer", async () => {
  const { url, port } = await serving({ strangerConnections: 2, strangerBytes: 300_000 })("", signed)
  const oldest = (await socketTo(port)).resume()
  await socketTo(port)
  expect((await fetch(url, { method: "POST", body: "good".repeat(50_000) })).status).toBe(200)
  await eventually(() => oldest.destroyed)
  expect((await fetch(url, { method: "POST", body: "x".repeat(400_000) })).status).toBe(503)
  expect((await fetch(url, { method: "POST", body: "x".repeat(200_000) })).status).toBe(401)
})

it("refills a rate, and forgets the oldest key", () => {
  const rates = makeRates(2)
  expect([rates("a", 1, 0), rates("a", 1, 30_000), rates("a", 1, 60_000), rates("a", 1, 60_000)]).toEqual([
    0, 30, 0, 60
  ])
  expect([rates("b", 1, 60_000), rates("c", 1, 60_000), rates("a", 1, 60_000)]).toEqual([0, 0, 0])
})

it("ends a request whose headers or body never finish", async () => {
  const { port } = await serving({ headerMillis: 100, transferMillis: 200 })("", measures)
  for (const start of ["GET / HTTP/1.1\r\n", "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 5\r\n\r\nab"]) {
    const socket = await socketTo(port)
    socket.write(start)
    expect(await text(socket)).toMatch(/^HTTP\/1.1 408/)
  }
})

it("streams, and interrupts a handler when its client leaves or its mount closes", async () => {
  let [started, interrupted] = [0, 0]
  const { url, close } = await serving()("", ({ url, stream }) =>
    Effect.sync(() => started++).pipe(
      Effect.andThen(url.pathname === "/stream" ? stream("data: 1\n\n") : Effect.void),
      Effect.andThen(Effect.never),
      Effect.onInterrupt(() => Effect.sync(() => interrupted++))
    )
  )
  const reader = (await fetch(`${url}/stream`)).body.getReader()
  expect(Buffer.from((await reader.read()).value).toString()).toBe("data: 1\n\n")
  await reader.cancel()
  await eventually(() => interrupted === 1)
  const waiting = fetch(url)
  await eventually(() => started === 2)
  await close()
  expect([interrupted, (await waiting).status]).toEqual([2, 503])
})

it("answers 500 for a defect, without its words, and goes on", async () => {
  const { url } = await serving()("", ({ url }) => (url.search ? Effect.dieMessage("hunter2") : says("well")()))
  const broken = await fetch(`${url}?x`)
  expect([broken.status, (await broken.text()).includes("hunter2"), await get(url)]).toEqual([500, false, "well"])
})
