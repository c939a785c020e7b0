import { execFileSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as http from "node:http"
import * as https from "node:https"
import { connect } from "node:net"
import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { onTestFinished } from "vitest"
import * as WebClientNode from "../../src/layers/web/WebClientNode.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { guardedFetch } from "../../src/programs/web/guardedFetch.js"
import { Launch } from "../../src/services/Launch.js"
import { Notices } from "../../src/services/Notices.js"
import { WebClient } from "../../src/services/web/WebClient.js"
import { makeWorld } from "./world.js"

/** Only ever a word to the injected dialler. */
export const publicAddress = "93.184.216.34"

/** A self-signed certificate, which is its own CA. */
export const makeCertificate = (...names) => {
  const folder = fs.mkdtempSync("/tmp/hermes-tls-")
  try {
    const options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert"
    const naming = ["-subj", `/CN=${folder.slice(5)}`, "-addext", `subjectAltName=${names.join(",")}`]
    execFileSync("openssl", [...options.split(" "), ...naming], { cwd: folder, stdio: "ignore" })
    return { key: fs.readFileSync(`${folder}/key`), cert: fs.readFileSync(`${folder}/cert`) }
  } finally {
    fs.rmSync(folder, { recursive: true })
  }
}

/** A server on loopback. `answer` gives text, `{ status?, headers?, body? }`, or nothing if it writes the response itself. */
export const startSite = async (answer, certificate) => {
  const requests = []
  const sockets = new Set()
  const handle = async (incoming, response) => {
    const { method, url, headers } = incoming
    const request = { method, url, headers, body: await text(incoming) }
    requests.push(request)
    const reply = answer(request, response)
    if (reply === undefined) return
    const { status = 200, headers: sent, body } = typeof reply === "string" ? { body: reply } : reply
    response.writeHead(status, sent).end(body)
  }
  const server = certificate ? https.createServer(certificate, handle) : http.createServer(handle)
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))))
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return { server, requests, sockets, port: server.address().port }
}

/** A proxy that tunnels every CONNECT to `site`, whatever host it names, and answers plain requests itself. */
export const startProxy = async (site, { login, certificate } = {}) => {
  const proxy = await startSite(() => "from the proxy", certificate)
  const tunnels = []
  proxy.server.on("connect", ({ url, headers }, client) => {
    tunnels.push({ url, headers })
    client.on("error", () => {})
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`) return client.end("HTTP/1.1 407 No\r\n\r\n")
    const upstream = connect(site.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"))
    client.pipe(upstream.on("error", () => client.destroy())).pipe(client)
  })
  return { ...proxy, tunnels }
}

/** Nothing is really resolved, and every connection goes to one of `servers`: the one with that port, else the first. */
export const fakeNetwork = (servers, resolve = () => [publicAddress], caStores = []) => {
  const lookups = []
  const dialled = []
  return {
    lookups,
    dialled,
    caStores,
    resolve: async (host) => resolve(host, lookups.push(host)),
    dial: (addresses, port) => {
      dialled.push(...addresses)
      return connect((servers.find((server) => server.port === port) ?? servers[0]).port, "127.0.0.1")
    }
  }
}

/** A profile whose web client runs on `network`. */
export const openWeb = (network, files = {}, variables = {}) => {
  const world = makeWorld(files, variables)
  const hermes = world.library()
  const run = (effect, where) => hermes.run(onNetwork(effect, network), where)
  const call = (name) => (input, where) => run(callTool(name, input), where)
  return {
    world,
    warnings: hermes.warnings,
    /** The response, or the error. */
    fetch: (url, more, where) => run(Effect.merge(guardedFetch({ url, ...more })), where),
    extract: call("web_extract"),
    search: call("web_search"),
    audit: () => world.read("hermes/logs/audit.jsonl").trim().split("\n").map(JSON.parse)
  }
}

/** Runs an effect with a web client that resolves and dials through `network`. */
export const onNetwork = (effect, network) =>
  Effect.provideServiceEffect(
    effect,
    WebClient,
    Effect.zipWith(Launch, Notices, (launch, notices) => WebClientNode.make(launch, notices, network))
  )
