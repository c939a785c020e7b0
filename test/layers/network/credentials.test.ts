import { execFileSync, spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { brotliCompressSync, gzipSync } from "node:zlib"
import { describe, expect, it } from "@effect/vitest"
import { WebSocketServer } from "ws"
import { placeholderFor } from "../../../src/domain/network/placeholder.js"
import { openProxied, proxied, routedNetwork, startTcp } from "../../support/network.js"
import { makeCertificate, startSite } from "../../support/web.js"
import { eventually } from "../../support/world.js"

const value = "ghp_R3alValueThatStaysHome0123456789abcd"
const placeholder = placeholderFor("A_TOKEN", value)
const bearer = '-H "Authorization: Bearer $A_TOKEN"'
const certificate = makeCertificate("DNS:api.test", "DNS:other.test", "DNS:localhost")

const echo = ({ url, headers }, response) => {
  const text = `saw ${headers.authorization ?? headers["x-api-key"]}\n`
  const encoded = (coding, body) => ({ headers: { "content-encoding": coding, "content-length": body.length }, body })
  if (url === "/gzip") return encoded("gzip", gzipSync(text))
  if (url === "/br") return encoded("br", brotliCompressSync(text))
  if (url === "/zstd") return encoded("zstd", text)
  if (url === "/away") return { status: 302, headers: { location: `https://other.test/?from=${value}` } }
  if (url === "/-/whoami") return JSON.stringify({ username: text.trim() })
  if (url !== "/split") return { headers: { "x-seen": text.trim() }, body: text }
  response.write(text.slice(0, 25), () => setTimeout(() => response.end(text.slice(25)), 20))
  return undefined
}

/** `api.test` has the credential. Both names lead to one server, whose certificate only the host trusts. */
const open = async (variables, { answer = echo, servers = {}, local, trusts = true, terminal } = {}) => {
  const site = await startSite(answer, certificate)
  const network = routedNetwork({ 443: site, ...servers, ...(local && { [local.port]: local }) })
  const loopback = local === undefined ? [] : [`localhost:${local.port}`]
  const settings = { terminal, network: { allow: loopback, credentials: { A_TOKEN: ["api.test", ...loopback] } } }
  const hermes = openProxied(variables, settings, network, {
    "hermes/.env": `A_TOKEN=${value}\nCOPY=x\${A_TOKEN}\n`,
    "ca.pem": certificate.cert
  })
  if (trusts) network.caStores.push(hermes.world.path("ca.pem"))
  const out = async (command) => {
    const { stdout, stderr } = await hermes.sh(command)
    return stdout + stderr
  }
  const sent = (name = "authorization") => site.requests.map(({ headers }) => `${headers.host} ${headers[name]}`)
  return { ...hermes, site, out, sent }
}

/** A repository that git can clone from static files, and only with the token as its password. */
const repository = (folder) => {
  const git = (...args) =>
    execFileSync("git", ["-C", folder, "-c", "user.name=a", "-c", "user.email=a@b.test", ...args])
  fs.mkdirSync(folder)
  git("init", "-q")
  git("commit", "-q", "--allow-empty", "-m", "the only commit")
  git("update-server-info")
  return ({ url, headers }) => {
    if (headers.authorization !== `Basic ${btoa(`me:${value}`)}`)
      return { status: 401, headers: { "www-authenticate": "Basic" } }
    const path = `${folder}/.git${url.slice("/repo".length).replace(/\?.*/, "")}`
    return fs.existsSync(path) ? { body: fs.readFileSync(path) } : { status: 404 }
  }
}

describe.each(["bubblewrap", "docker"])("a credential on %s", (backend) => {
  const { variables } = proxied[backend]

  it.skipIf(!variables)("serves curl, git and npm, and is then in no variable, file, process or reply", async () => {
    const answer = (request, response) =>
      request.url.startsWith("/repo") ? serveGit(request) : echo(request, response)
    const { world, out, sent } = await open(variables, { answer, terminal: { env_passthrough: ["A_TOKEN", "COPY"] } })
    const serveGit = repository(world.path("repo"))
    expect(await out(`cd /tmp; curl -sS ${bearer} -D head https://api.test/ | tee body`)).toBe(
      `saw Bearer ${placeholder}\n`
    )
    expect(await out('git clone -q "https://me:$A_TOKEN@api.test/repo" && git -C repo log --format=%s')).toBe(
      "the only commit\n"
    )
    const npm =
      "npm whoami --registry https://api.test --//api.test/:_authToken=$A_TOKEN --cache /tmp/npm --no-update-notifier --fetch-retries 0"
    expect(await out(npm)).toBe(`saw Bearer ${placeholder}\n`)
    expect([sent()[0], sent().at(-1)]).toEqual([`api.test Bearer ${value}`, `api.test Bearer ${value}`])
    const everything = await out(
      `env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline head body repo/.git/config "\${SSL_CERT_FILE%/*}"/* ${world.path("hermes/.env")}`
    )
    expect(everything).toContain(`x-seen: saw Bearer ${placeholder}`)
    expect(everything + world.read("hermes/logs/audit.jsonl")).not.toMatch(/R3alValue|PRIVATE KEY/)
  })
})

describe.each(["bare docker", "singularity"])("an image with no roots, on %s", (backend) => {
  it.skipIf(!proxied[backend].variables)("gets the usual roots with the proxy's, and a placeholder", async () => {
    const { out } = await open(proxied[backend].variables)
    const [token, all, extra] = (
      await out('echo $A_TOKEN; grep -c BEGIN "$SSL_CERT_FILE"; grep -c BEGIN "$NODE_EXTRA_CA_CERTS"')
    ).split("\n")
    expect([token, Number(all) > 50, extra]).toEqual([placeholder, true, "1"])
  })
})

describe.skipIf(!proxied.bubblewrap.variables)("the proxy, for a host with a credential", () => {
  const { variables } = proxied.bubblewrap

  it("fills key and Basic headers, by CONNECT, by SOCKS and with no proxy set, but no URL, body or User-Agent", async () => {
    const { out, site } = await open(variables)
    const routes = ["", '-x "socks5h://${HTTPS_PROXY#*//}"', "--noproxy '*'"]
    for (const route of routes)
      expect(
        await out(`curl -sS ${route} -H "X-Api-Key: $A_TOKEN" -A $A_TOKEN -d $A_TOKEN https://api.test/?$A_TOKEN`)
      ).toBe(`saw ${placeholder}\n`)
    const expected = {
      url: `/?${placeholder}`,
      body: placeholder,
      headers: { "x-api-key": value, "user-agent": placeholder }
    }
    expect(site.requests).toMatchObject(routes.map(() => expected))
    expect(await out('curl -sS -u "me:$A_TOKEN" https://api.test/')).toBe(`saw Basic ${btoa(`me:${placeholder}`)}\n`)
    expect(site.requests.at(-1).headers.authorization).toBe(`Basic ${btoa(`me:${value}`)}`)
  })

  it("takes the value out of compressed and split replies, and refuses one that it cannot read", async () => {
    const { out } = await open(variables)
    expect(await out(`curl -sS --compressed ${bearer} https://api.test/{gzip,br,split,zstd}`)).toBe(
      `${`saw Bearer ${placeholder}\n`.repeat(3)}hermes: api.test gave no usable answer (it is encoded in a way that could hide a credential).\n`
    )
  })

  it("keeps one connection to the server for a tunnel's requests, and closes it with the tunnel", async () => {
    const ports = []
    const answer = (request, response) => {
      ports.push(response.socket.remotePort)
      return request.url === "/20" ? { headers: { connection: "close" }, body: "last\n" } : echo(request, response)
    }
    const { out, site } = await open(variables, { answer })
    const usual = `saw Bearer ${placeholder}\n`
    expect(await out(`curl -sS ${bearer} -d body 'https://api.test/[1-22]'`)).toBe(
      `${usual.repeat(19)}last\n${usual.repeat(2)}`
    )
    expect(new Set(ports).size).toBe(2)
    await eventually(() => site.sockets.size === 0)
  })

  it("passes each event on before the stream ends", async () => {
    const streams = []
    const answer = ({ url }, response) => {
      if (url !== "/events") return streams[0].end("data: last\n\n") && ""
      streams.push(response)
      return void response.write(`data: ${value}\n\n`)
    }
    const { out } = await open(variables, { answer })
    expect(
      await out(
        "curl -sSN https://api.test/events | { read -r line; echo $line; curl -sS https://api.test/seen; cat; }"
      )
    ).toBe(`data: ${placeholder}\n\ndata: last\n\n`)
  })

  it("carries the value nowhere else by a redirect, a forged Host or plain HTTP, and leaves other hosts' TLS alone", async () => {
    const plain = await startSite(echo)
    const { world, out, sent, site } = await open(variables, { servers: { 80: plain } })
    world.write("project/site.pem", certificate.cert)
    await out(
      `cat site.pem "$SSL_CERT_FILE" >/tmp/both; curl -sS --cacert /tmp/both --location-trusted ${bearer} https://api.test/away`
    )
    await out(`curl -sS ${bearer} -H "Host: other.test" -H "X-Forwarded-Host: other.test" https://api.test/`)
    await out(`curl -sS --cacert site.pem ${bearer} -H "Host: api.test" https://other.test/`)
    expect(await out(`curl -sS ${bearer} --request-target https://other.test/ https://api.test/`)).toContain("hermes: ")
    expect(sent()).toEqual([
      `api.test Bearer ${value}`,
      `other.test Bearer ${placeholder}`,
      `api.test Bearer ${value}`,
      `api.test Bearer ${placeholder}`
    ])
    expect([site.requests[1].url, site.requests[2].headers["x-forwarded-host"]]).toEqual([
      `/?from=${placeholder}`,
      undefined
    ])
    await out(`curl -sS ${bearer} http://api.test/`)
    expect(plain.requests[0].headers.authorization).toBe(`Bearer ${placeholder}`)
  })

  it("sends nothing to a server that it cannot verify, even for curl -k", async () => {
    const { out, site } = await open(variables, { trusts: false })
    expect(await out(`curl -sSk ${bearer} https://api.test/`)).toMatch(
      /could not connect to api.test:443 \(.*SELF_SIGNED/
    )
    expect(site.requests).toEqual([])
  })

  it("keeps trusting a CA file that the user gave to git or to a variable", async () => {
    const { world, out, configure } = await open(variables)
    const check = "curl -sS https://other.test/"
    world.write("project/site.pem", certificate.cert)
    world.write("home/.gitconfig", `[http]\n\tsslCAInfo = "${world.path("project/site.pem")}"`)
    expect(await out(check)).toBe("saw undefined\n")
    world.write("home/.gitconfig", "")
    world.write("hermes/.env", `A_TOKEN=${value}\nSSL_CERT_FILE=${world.path("project/site.pem")}\n`)
    configure({ terminal: { env_passthrough: ["SSL_CERT_FILE"] }, network: { credentials: { A_TOKEN: "api.test" } } })
    expect(await out(`${check} https://api.test/`)).toBe("saw undefined\n".repeat(2))
  })

  it("says so when a program does not trust it", async () => {
    const { world, out } = await open(variables)
    world.write("project/site.pem", certificate.cert)
    expect(await out("curl -s --cacert site.pem https://api.test/; sleep 0.1")).toMatch(/api.test.*SSL_CERT_FILE/)
  })

  it("fills plain HTTP to loopback, with a rotated value at once", async () => {
    const local = await startSite(echo)
    const { world, out } = await open(variables, { local })
    const request = `curl -sS ${bearer} -d body http://localhost:${local.port}/`
    expect(await out(`${request}; ${request} --http2; ${request} --noproxy ''`)).toBe(
      `saw Bearer ${placeholder}\n`.repeat(3)
    )
    world.write("hermes/.env", "A_TOKEN=rotated-value-1\n")
    await out(request)
    expect(local.requests.map(({ headers, body }) => `${headers.authorization} ${body}`)).toEqual(
      [value, value, value, "rotated-value-1"].map((each) => `Bearer ${each} body`)
    )
  })

  it("ends TLS on a forwarded port under each of its names", async () => {
    const local = await startSite(echo, certificate)
    const { out } = await open(variables, { local })
    expect(await out(`curl -sS ${bearer} https://{localhost,127.0.0.1}:${local.port}/`)).toBe(
      `saw Bearer ${placeholder}\n`.repeat(2)
    )
    expect(local.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${value}`, `Bearer ${value}`])
  })

  it("tunnels other protocols, whichever side speaks first", async () => {
    const greeter = await startTcp((socket) => socket.end("hello\n"))
    const listener = await startTcp((socket) => socket.once("data", (line) => socket.end(`got ${line}`)))
    const { out } = await open(variables, { servers: { 22: greeter, 80: listener } })
    expect(await out("cat </dev/tcp/api.test/22; exec 3<>/dev/tcp/api.test/80; echo SSH-2.0-x >&3; cat <&3")).toBe(
      "hello\ngot SSH-2.0-x\n"
    )
  })

  it("opens a WebSocket with the value, and takes it out of messages", async () => {
    const { world, out, site } = await open(variables)
    const sockets = new WebSocketServer({ server: site.server, perMessageDeflate: { threshold: 0 } })
    const opened = once(sockets, "connection")
    sockets.on("connection", (socket, { headers }) =>
      socket.on("message", (text) => socket.send(`${text} ${headers.authorization}`))
    )
    fs.cpSync(new URL("../../../node_modules/ws", import.meta.url), world.path("project/ws"), { recursive: true })
    world.write(
      "project/client.cjs",
      `const socket = new (require("./ws"))("wss://api.test/", { headers: { authorization: process.env.A_TOKEN } })
      socket.on("open", () => socket.send("hi")).on("message", (text) => console.log(String(text)) ?? socket.close())`
    )
    expect(await out(`${process.execPath} client.cjs`)).toBe(`hi ${placeholder}\n`)
    expect((await opened)[1].headers.authorization).toBe(value)
  })

  it.skipIf(spawnSync("/usr/bin/python3", ["-c", "import ssl"]).status !== 0)(
    "satisfies Python's strict check of certificates",
    async () => {
      const { out } = await open(variables)
      const code = `import ssl, urllib.request as r
context = ssl.create_default_context(); context.verify_flags |= ssl.VERIFY_X509_STRICT
print(r.urlopen("https://api.test/", context=context).status, context.cert_store_stats()["x509_ca"] > 50)`
      expect(await out(`/usr/bin/python3 -c '${code}'`)).toBe("200 True\n")
    }
  )
})
