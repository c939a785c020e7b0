import * as Prompt from "@effect/ai/Prompt"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import { resolveModel } from "../../../src/domain/agent/resolveModel.js"
import { openModel } from "../../../src/layers/agent/openModel.js"
import { describeModelError } from "../../../src/programs/approvals/describeModelError.js"
import { ProfileConfig } from "../../../src/services/config/ProfileConfig.js"
import { anthropicMessage, completion } from "../../support/modelServer.js"
import { fakeNetwork, makeCertificate, openWeb, startProxy, startSite } from "../../support/web.js"
import { eventually, makeWorld } from "../../support/world.js"

const certificate = makeCertificate("DNS:llm.test", "DNS:proxy.test")
const stranger = makeCertificate("DNS:llm.test")
const replying = ({ url }) => ({
  headers: { "content-type": "application/json" },
  body: JSON.stringify((url.includes("/messages") ? anthropicMessage("hello") : completion("hello")).json)
})
const greet = (model) => Effect.map(model.generateText({ prompt: "hi" }), ({ text }) => text)

/** The model's answer or its error as a user sees it, with the warnings. `store` is what the system trusts. */
const ask = async (servers, { entry = "", host = "llm.test", env = "", managed = "", store, shell, use = greet }) => {
  const world = makeWorld(
    {
      "hermes/config.yaml": `model: {default: m, provider: lab}\nproviders: {lab: {base_url: "https://${host}/v1", api_key: k, ${entry}}}`,
      "hermes/.env": env,
      "managed/config.yaml": managed,
      "hermes/own.pem": certificate.cert,
      "hermes/other.pem": stranger.cert,
      "store.pem": (store ?? stranger).cert
    },
    shell
  )
  const network = fakeNetwork(servers, undefined, [world.path("absent"), world.path("store.pem")])
  const { run, warnings } = world.library()
  const said = await run(
    Effect.gen(function* () {
      const spec = Either.getOrThrow(resolveModel(yield* (yield* ProfileConfig).resolution))
      const answer = use(yield* openModel(spec, network))
      return yield* Effect.catchAll(answer, (error) => Effect.succeed(describeModelError(error, spec, String)))
    })
  )
  return [said, ...warnings].join("\n")
}

const untrusted = /SELF_SIGNED.*ssl_ca_cert\.$/
const stale = Object.fromEntries(
  ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "HERMES_CA_BUNDLE"].map((name) => [name, "/nowhere/ca.pem"])
)

describe("a model's certificate", () => {
  it.each([
    ["is trusted through the system's store", { store: certificate, shell: stale }, /^hello$/],
    ["is refused otherwise", {}, untrusted],
    ["must name the host", { store: certificate, host: "other.test" }, /ALTNAME/],
    ["is trusted through NODE_EXTRA_CA_CERTS", { env: "NODE_EXTRA_CA_CERTS=${HERMES_HOME}/own.pem" }, /^hello$/],
    ["is trusted through ssl_ca_cert", { entry: "ssl_ca_cert: own.pem" }, /^hello$/],
    ["is so on Anthropic's protocol", { entry: "ssl_ca_cert: own.pem, api_mode: anthropic_messages" }, /^hello$/],
    ["is not looked for in the store then", { entry: "ssl_ca_cert: other.pem", store: certificate }, untrusted],
    ["is, if that file is missing", { entry: "ssl_ca_cert: gone", store: certificate }, /^hello\n.*gone is missing/],
    [
      "is not checked with ssl_verify: false",
      { entry: "ssl_verify: false" },
      /^hello\nproviders.lab.ssl_verify is false/
    ],
    ["is checked under a pin", { entry: "ssl_verify: no", managed: "model: {ssl_verify: true}" }, untrusted],
    [
      "is checked under a pinned CA",
      { entry: "ssl_verify: no", managed: "model: {ssl_ca_cert: ../store.pem}" },
      untrusted
    ]
  ])("%s", async (_, setting, expected) => {
    expect(await ask([await startSite(replying, certificate)], setting)).toMatch(expected)
  })
})

describe("a proxy", () => {
  it("tunnels a model's stream, sees no key, and closes it when the reader stops", async () => {
    const site = await startSite((_, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" })
      response.write('data: {"choices":[{"delta":{"content":"first"}}]}\n\n')
    }, certificate)
    const proxy = await startProxy(site, { login: "me:p@ss" })
    const use = (model) =>
      Effect.flatMap(Deferred.make(), (first) =>
        Effect.raceFirst(
          Deferred.await(first),
          model.streamReply(Prompt.make("hi"), [], (text) => Deferred.succeed(first, text))
        )
      )
    const env = `HTTPS_PROXY=http://me:p%40ss@proxy.test:${proxy.port}`
    expect(await ask([site, proxy], { env, store: certificate, use })).toBe("first")
    expect(proxy.tunnels.map(({ url, headers }) => [url, headers.authorization])).toEqual([["llm.test:443", undefined]])
    expect(site.requests[0].headers.authorization).toBe("Bearer k")
    expect(site.requests[0].headers["proxy-authorization"]).toBeUndefined()
    await eventually(() => site.sockets.size === 0)
  })

  it("may speak TLS itself, which ssl_verify does not loosen", async () => {
    const site = await startSite(replying, certificate)
    const proxy = await startProxy(site, { certificate })
    const env = `HTTPS_PROXY=https://proxy.test:${proxy.port}`
    expect(await ask([site, proxy], { env, store: certificate })).toBe("hello")
    expect(await ask([site, proxy], { env, entry: "ssl_verify: false" })).toMatch(/proxy in HTTPS_PROXY: .*SELF_SIGNED/)
  })

  it("is never gone around when it fails", async () => {
    const site = await startSite(replying, certificate)
    const proxy = await startProxy(site, { login: "me:right" })
    const through = (address) => ask([site, proxy], { env: `HTTPS_PROXY=${address}:${proxy.port}`, store: certificate })
    expect(await through("me:wrong@proxy.test")).toMatch(/\(the proxy in HTTPS_PROXY: status 407\)/)
    expect(await through("socks5://proxy.test")).toMatch(/HTTPS_PROXY is not an http or https proxy/)
    expect(site.requests).toEqual([])
  })

  it("carries the guarded client's requests after the guard, and only its own profile's", async () => {
    const site = await startSite(() => "direct or tunnelled", certificate)
    const proxy = await startProxy(site)
    const network = fakeNetwork([site, proxy], (host) => [host === "inner.test" ? "10.0.0.1" : "93.184.216.34"])
    const address = `http://proxy.test:${proxy.port}`
    const files = { ca: certificate.cert, "hermes/profiles/other/config.yaml": "" }
    const { fetch, world } = openWeb(network, files, { HTTPS_PROXY: address, HTTP_PROXY: address })
    expect((await fetch("https://llm.test/")).message).toMatch(/certificate is not trusted/)
    network.caStores.push(world.path("ca"))
    expect((await fetch("https://llm.test/")).status).toBe(200)
    expect(String((await fetch("http://llm.test/a?b")).body)).toBe("from the proxy")
    expect((await fetch("https://inner.test/")).rule).toBe("web.private")
    expect((await fetch("https://llm.test/", {}, { profile: "other" })).status).toBe(200)
    expect([...proxy.tunnels, ...proxy.requests].map(({ url }) => url)).toEqual([
      "llm.test:443",
      "llm.test:443",
      "http://llm.test/a?b"
    ])
  })
})

it("closes the connection to a silent model when the call is interrupted", async () => {
  const site = await startSite(() => undefined, certificate)
  const asked = Effect.promise(() => eventually(() => site.requests.length > 0))
  const use = (model) => Effect.raceFirst(greet(model), Effect.as(asked, "stopped"))
  expect(await ask([site], { store: certificate, use })).toBe("stopped")
  await eventually(() => site.sockets.size === 0)
})
