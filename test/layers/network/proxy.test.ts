import { once } from "node:events"
import { connect } from "node:net"
import { text } from "node:stream/consumers"
import { describe, expect, it, onTestFinished } from "vitest"
import { WebSocketServer } from "ws"
import { EgressProxy, mostConnections } from "../../../src/layers/network/proxy/EgressProxy.js"
import { Splicers } from "../../../src/layers/network/proxy/Splicers.js"
import { dialOn } from "../../../src/layers/network/proxy/upstream.js"
import { routedNetwork, startTcp } from "../../support/network.js"
import { freePort } from "../../support/servers.js"
import { publicAddress, startSite } from "../../support/web.js"
import { eventually } from "../../support/world.js"

/** A proxy on loopback that lets through every host but `no.test`. */
const openProxy = async (servers, greetingMillis) => {
  const network = routedNetwork(servers)
  const proxy = new EgressProxy({ dial: dialOn(network), splicers: new Splicers(undefined), greetingMillis })
  const reports = []
  const admit = async (to) =>
    to.host === "no.test"
      ? { _tag: "Refusal", rule: "network.deny", reason: "not no.test" }
      : {
          _tag: "Permit",
          to: { ...to, addresses: [publicAddress] },
          policy: { network: { credentials: [], outbound: {} } }
        }
  const front = await startTcp((socket) => proxy.accept(socket, { admit, report: (reason) => reports.push(reason) }))
  onTestFinished(() => proxy.close())
  const open = () => connect({ port: front.port, host: "127.0.0.1", allowHalfOpen: true }).on("error", () => {})
  /** Sends everything, closes its side, and reads to the end. */
  const exchange = (...parts) => text(open().end(Buffer.concat(parts.map((part) => Buffer.from(part)))))
  return { network, reports, front, open, exchange }
}

const tunnel = (authority) => `CONNECT ${authority} HTTP/1.1\r\n\r\n`
const get = (url, headers = "") => `GET ${url} HTTP/1.1\r\nHost: forged.test\r\n${headers}\r\n`
const socks = (host, port, command = 1) => [
  5,
  1,
  0,
  5,
  command,
  0,
  3,
  host.length,
  ...Buffer.from(host),
  port >> 8,
  port & 255
]

/** It answers only once its client has stopped sending. */
const startCounter = () =>
  startTcp((socket) => {
    let bytes = 0
    socket.on("data", (chunk) => (bytes += chunk.length)).on("end", () => socket.end(`got ${bytes}`))
  })

describe("the proxy", () => {
  it("carries early bytes and a half-close through CONNECT and SOCKS5, and dials nothing that is refused", async () => {
    const { exchange, network } = await openProxy({ 7: await startCounter() })
    const load = Buffer.alloc(300_000)
    expect(await exchange(tunnel("a.test:7"), load)).toBe("HTTP/1.1 200 Connection established\r\n\r\ngot 300000")
    expect(await exchange(socks("a.test", 7), load)).toBe("\x05\0\x05\0\0\x01\0\0\0\0\0\0got 300000")
    expect(await exchange(tunnel("no.test:7"), load)).toMatch(/^HTTP\/1.1 403 .*hermes: not no.test\n$/s)
    expect(await exchange(get("http://no.test:7/"))).toMatch(/^HTTP\/1.1 403 .*hermes: not no.test\n$/s)
    expect((await exchange(socks("no.test", 7)))[3]).toBe("\x02")
    expect((await exchange(socks("a.test", 7, 2)))[3]).toBe("\x07")
    expect(network.dialled).toEqual([`${publicAddress}:7`, `${publicAddress}:7`])
  })

  it("sends the judged host, keeps the path and the body, and drops what was meant for itself", async () => {
    const site = await startSite(({ url }) => ({ body: `<${url}>`, headers: { "Set-Cookie": ["a=1", "b=2"] } }))
    const { exchange } = await openProxy({ 80: site })
    const own = "Proxy-Authorization: Basic eA==\r\nConnection: X-Hop, Transfer-Encoding\r\nX-Hop: 1\r\nX-Kept: 1\r\n"
    const post = `POST http://A.test/a/../%7e?q HTTP/1.1\r\nHost: forged.test\r\n${own}Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n`
    expect(await exchange(post, get("http://b.test"), get("http://no.test/"))).toMatch(
      /Set-Cookie: a=1\r\nSet-Cookie: b=2.*<\/a\/..\/%7e\?q>.*<\/>.*403/s
    )
    expect(site.requests).toMatchObject([{ body: "hi" }, { headers: { host: "b.test" } }])
    expect(site.requests[0].headers).toEqual({
      host: "a.test",
      "x-kept": "1",
      "transfer-encoding": "chunked",
      connection: "close"
    })
  })

  it("streams a reply before it has ended, and carries a WebSocket", async () => {
    const site = await startSite((_, response) => void response.write("first event"))
    new WebSocketServer({ server: site.server }).on("connection", (socket) => socket.send("hello"))
    const { open } = await openProxy({ 80: site })
    const upgrade = `Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${btoa("0123456789abcdef")}\r\n`
    for (const [headers, expected] of [
      ["", /200.*first event/s],
      [upgrade, /101.*hello/s]
    ]) {
      let heard = ""
      const client = open().on("data", (chunk) => (heard += chunk))
      client.write(get("http://a.test/", headers))
      await eventually(() => expected.test(heard))
      client.resetAndDestroy()
      await eventually(() => site.sockets.size === 0)
    }
  })

  it("answers bad input and failed servers with the cause, and goes on serving", async () => {
    const odd = await startTcp((socket) => socket.once("data", () => socket.end("HTTP/1.1 099 Odd\r\n\r\n")))
    const cut = await startTcp((socket) =>
      socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"))
    )
    const servers = {
      80: await startTcp((socket) => socket.once("data", () => socket.end("HTTP/1.1 204 Fine\r\n\r\n"))),
      1: { port: await freePort() },
      2: odd,
      3: cut
    }
    const { exchange, reports } = await openProxy(servers)
    const padded = (bytes) => get("http://a.test/", `X: ${"x".repeat(bytes)}\r\n`)
    expect(await exchange(padded(65_536))).toMatch(/^HTTP\/1.1 431 .*64 KiB/s)
    for (const request of [get("/"), get("ftp://a.test/"), tunnel("a.test"), tunnel("a.test:0"), "\x16\x03\x01"])
      expect(await exchange(request)).toMatch(/^HTTP\/1.1 400 .*this is a proxy/s)
    expect([await exchange(), await exchange([5]), await exchange([5, 1, 2])]).toEqual(["", "", "\x05\ufffd"])
    expect(await exchange(tunnel("a.test:1"))).toMatch(/^HTTP\/1.1 502 .*a.test:1 \(ECONNREFUSED\)/s)
    expect(reports).toEqual(["the host could not connect to a.test:1 (ECONNREFUSED)."])
    expect(await exchange(get("http://a.test:2/"))).toMatch(/^HTTP\/1.1 502 /)
    expect(await exchange(get("http://a.test:3/"))).not.toMatch(/0\r\n\r\n$/)
    expect(await exchange(padded(60_000))).toMatch(/^HTTP\/1.1 204 /)
  })

  it("drops a client that never finishes its request, and keeps a quiet tunnel", async () => {
    const { open, front } = await openProxy({ 7: await startCounter() }, 300)
    const quiet = open()
    quiet.write(tunnel("a.test:7"))
    await once(quiet, "data")
    const slow = ["", "GET http://a.test/ HT", "\x05\x01"].map((start) => {
      const client = open().resume()
      client.write(start)
      return once(client, "end")
    })
    await Promise.all(slow)
    await eventually(() => front.sockets.size === 1)
    expect(await text(quiet.end("ab"))).toBe("got 2")
  })

  it("reads from a server no faster than its client does", async () => {
    const flood = await startTcp((socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n")
      const more = () => socket.write(Buffer.alloc(2 ** 20), (error) => error || more())
      more()
    })
    const { open } = await openProxy({ 80: flood })
    for (const request of [tunnel("a.test:80"), get("http://a.test/")]) open().pause().write(request)
    const written = () => [...flood.sockets].reduce((sum, { bytesWritten }) => sum + bytesWritten, 0)
    let before = 0
    await eventually(() => {
      const hasStalled = flood.sockets.size === 2 && written() === before
      before = written()
      return hasStalled
    })
    // The kernel's own buffers hold some megabytes.
    expect(before).toBeLessThan(100 * 2 ** 20)
  })

  it("holds 1,024 connections, refuses one more by name, and takes another once one closes", async () => {
    const counter = await startCounter()
    const { open, exchange, reports, front } = await openProxy({ 7: counter })
    const clients = Array.from({ length: mostConnections }, open)
    await Promise.all(clients.map((client) => client.write(tunnel("a.test:7")) && once(client, "data")))
    expect(await text(open())).toMatch(/^HTTP\/1.1 503 .*1024 connections/s)
    expect(reports).toHaveLength(1)
    expect(await text(clients.pop().end("a"))).toBe("got 1")
    await eventually(() => front.sockets.size < mostConnections)
    expect(await exchange(tunnel("a.test:7"), "ab")).toContain("got 2")
    for (const client of clients) client.resetAndDestroy()
    await eventually(() => counter.sockets.size + front.sockets.size === 0)
  })
})
