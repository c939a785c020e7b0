import * as fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { expect, it, onTestFinished, vi } from "vitest"
import { openModel } from "../../../src/layers/agent/openModel.js"
import { keepConnections } from "../../../src/layers/web/KeptConnections.js"
import { currentModel } from "../../../src/programs/agent/runTurn.js"
import { stopDiskClock } from "../../support/diskClock.js"
import { completion } from "../../support/modelServer.js"
import { fakeNetwork, makeCertificate, startSite } from "../../support/web.js"
import { eventually, makeWorld } from "../../support/world.js"

const post = { method: "POST", headers: {}, body: "x" }

const ask = async (connections, url, mayRepeat) => {
  const request = connections.request(new URL(url), post, mayRepeat)
  return request.answer
    .then(
      ({ text }) => text(),
      ({ code }) => code
    )
    .finally(request.end)
}

it("a connection carries the next request to its own origin, and is closed with its owner", async () => {
  const site = await startSite(({ headers }) => headers.host)
  const network = fakeNetwork([site])
  const connections = keepConnections(network, {})
  for (const host of ["a.test", "a.test", "b.test", "a.test"])
    expect(await ask(connections, `http://${host}`)).toBe(host)
  expect(network.lookups).toEqual(["a.test", "b.test"])
  connections.close()
  await eventually(() => site.sockets.size === 0)
})

it("a reply that was not read to its end closes its connection", async () => {
  const site = await startSite((_, response) => void response.write("more follows"))
  const request = keepConnections(fakeNetwork([site]), {}).request(new URL("http://a.test"), post)
  await (await request.answer).nextChunk()
  expect(site.sockets.size).toBe(1)
  request.end()
  await eventually(() => site.sockets.size === 0)
})

it.each([
  [true, "ok", 3],
  [false, "ECONNRESET", 2]
])(
  "a request that meets a closed connection is sent again only if it may be (%s)",
  async (mayRepeat, result, count) => {
    const site = await startSite((_, response) => (site.requests.length === 2 ? void response.destroy() : "ok"))
    const connections = keepConnections(fakeNetwork([site]), {})
    await ask(connections, "http://a.test")
    expect([await ask(connections, "http://a.test", mayRepeat), site.requests.length]).toEqual([result, count])
  }
)

it("a request that the server has worked on is not sent again", async () => {
  const site = await startSite((_, response) => {
    if (site.requests.length !== 2) return "ok"
    const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 5000)
    onTestFinished(() => clock.mockRestore())
    response.destroy()
  })
  const connections = keepConnections(fakeNetwork([site]), {})
  await ask(connections, "http://a.test")
  expect([await ask(connections, "http://a.test", true), site.requests.length]).toEqual(["ECONNRESET", 2])
})

it("a connection to a proxy is not used again once its certificate is distrusted, even by a save in the same second", async () => {
  const own = makeCertificate("DNS:proxy.test")
  const [proxy, path] = [await startSite(() => "ok", own), makeWorld({ "ca.pem": own.cert }).path("ca.pem")]
  stopDiskClock(path)
  const http = { name: "HTTP_PROXY", address: Redacted.make("https://proxy.test"), except: "" }
  const connections = keepConnections(fakeNetwork([proxy]), { proxies: { http }, extraCaFile: path })
  expect(await ask(connections, "http://a.test")).toBe("ok")
  fs.writeFileSync(path, " ".repeat(own.cert.length))
  await ask(connections, "http://a.test")
  expect(proxy.requests.length).toBe(1)
})

it("a connection is not used again once the file of certificates has changed", async () => {
  const [own, other] = [makeCertificate("DNS:a.test"), makeCertificate("DNS:other.test")]
  const [site, path] = [await startSite(() => "ok", own), makeWorld({ "ca.pem": own.cert }).path("ca.pem")]
  const network = fakeNetwork([site])
  const connections = keepConnections(network, { caFile: { setting: "ssl_ca_cert", path } })
  // Only then does the file's time stand for its content.
  await sleep(110)
  const twice = [await ask(connections, "https://a.test"), await ask(connections, "https://a.test")]
  expect([twice, network.dialled.length]).toEqual([["ok", "ok"], 1])
  fs.writeFileSync(path, other.cert)
  expect(await ask(connections, "https://a.test")).toMatch(/SELF_SIGNED/)
})

it("a model's connection serves its profile's next turn, and no other profile or later setting", async () => {
  const ports = []
  const site = await startSite((_, { socket }) => {
    ports.push(socket.remotePort)
    return { headers: { "content-type": "application/json" }, body: JSON.stringify(completion("hi").json) }
  })
  const config = (model) => `model: {default: ${model}, provider: custom, base_url: "http://llm.test/v1"}`
  const world = makeWorld({ "hermes/config.yaml": config("m"), "hermes/profiles/work/config.yaml": config("m") })
  const [{ run }, network] = [world.library(), fakeNetwork([site])]
  const greet = currentModel.pipe(
    Effect.flatMap((spec) => openModel(spec, network)),
    Effect.flatMap((model) => model.generateText({ prompt: "hi" })),
    Effect.zipLeft(Effect.sleep(10))
  )
  for (const profile of ["default", "default", "work"]) await run(greet, { profile })
  world.write("hermes/config.yaml", config("other"))
  await run(greet)
  expect(ports.map((port) => ports.indexOf(port))).toEqual([0, 0, 2, 3])
})
