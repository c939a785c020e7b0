import { execFileSync } from "node:child_process"
import { createHash, randomBytes } from "node:crypto"
import * as fs from "node:fs"
import { connect } from "node:net"
import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { relaySourceHash } from "../../../scripts/relaySources.js"
import { sourceHash } from "../../../src/layers/network/relay/compiled.js"
import { openProxied, proxied, routedNetwork, startTcp } from "../../support/network.js"
import { freePort } from "../../support/servers.js"
import { makeCertificate, publicAddress, startProxy, startSite } from "../../support/web.js"
import { bubblewrap, docker, dotenv, eventually, sshd } from "../../support/world.js"

it("has the relay compiled from its sources, as `npm run relay` does", () => expect(sourceHash).toBe(relaySourceHash()))

const greeter = () => startTcp((socket) => socket.end("answer\n"))
const read = (host, port) => `bash -c 'cat </dev/tcp/${host}/${port}'`
const fromHost = (port) => text(connect(port, "127.0.0.1")).catch(() => "")

for (const [name, { variables, bare }] of Object.entries(proxied)) {
  describe.skipIf(variables === undefined)(`the network of ${name}`, () => {
    it("is the proxy alone, which follows the policy from one connection to the next", async () => {
      const [site, database, local, unlisted] = [
        await startSite(() => "page\n"),
        await greeter(),
        await greeter(),
        await greeter()
      ]
      const servers = { 80: site, 5432: database, [local.port]: local, [unlisted.port]: unlisted }
      const network = routedNetwork(servers, { "db.internal": ["10.0.0.5"], "rebound.test": ["169.254.169.254"] })
      const allow = ["a.test", "rebound.test", "db.internal:5432", `localhost:${local.port}`]
      const { sh, configure, connections } = openProxied(variables, { network: { mode: "allowlist", allow } }, network)
      const fetch = (host) => sh(bare ? `wget -qO- http://${host}/` : `curl -sf http://${host}/`)

      expect(await fetch("a.test")).toMatchObject({ stdout: "page\n", stderr: "" })
      expect((await fetch("b.test")).stderr).toMatch(/^hermes: .* b.test:80: .*config add network.allow b.test`.\n$/m)
      expect((await fetch("rebound.test")).stderr).toContain("cloud metadata")
      expect((await sh(`${read("db.internal", 5432)}; ${read("127.0.0.1", local.port)}`)).stdout).toBe(
        "answer\nanswer\n"
      )
      expect(await sh(read("127.0.0.1", unlisted.port))).toMatchObject({
        stdout: "",
        stderr: expect.stringContaining(`network.allow localhost:${unlisted.port}`)
      })
      expect((await sh(read("c.test", 443))).stderr).toContain("may not connect to c.test:")
      expect((await sh(read("a.test", 444))).stderr).toContain("network.allow a.test:PORT")
      expect((await sh("tail -n +2 /proc/net/route; grep -c ' lo:' /proc/net/dev")).stdout).toBe("1\n")
      expect(network.lookups.filter((host) => /^[bc]\./.test(host))).toEqual([])
      expect(network.dialled).toEqual([`${publicAddress}:80`, "10.0.0.5:5432", `127.0.0.1,::1:${local.port}`])
      expect(connections()).toEqual([
        "CONNECT a.test:80 network.allow network true",
        "CONNECT b.test:80 network.unlisted network false",
        "CONNECT rebound.test:80 network.metadata network false",
        "CONNECT db.internal:5432 network.allow network true",
        `CONNECT localhost:${local.port} network.allow network true`,
        "LOOKUP c.test network.unlisted network false"
      ])

      await sh("touch /tmp/same-sandbox")
      configure({ network: { deny: ["a.test"] } })
      expect([(await fetch("a.test")).stdout, (await fetch("b.test")).stdout]).toEqual(["", "page\n"])
      expect((await sh(`${read("127.0.0.1", local.port)}; ls /tmp/same*`)).stdout).toBe("/tmp/same-sandbox\n")
    })

    it.runIf(bare)("opens a server on the host's loopback, for as long as it listens", async () => {
      const port = await freePort()
      const { sh } = openProxied(variables, { network: { publish: [port] } }, routedNetwork({}))
      await sh(`nc -ll -p ${port} -e echo served >/dev/null 2>&1 & export SERVER=$!`)
      await eventually(async () => (await fromHost(port)) === "served\n")
      await sh("kill $SERVER")
      await eventually(() =>
        text(connect(port, "127.0.0.1")).then(
          () => false,
          ({ code }) => code === "ECONNREFUSED"
        )
      )
    })

    it.skipIf(bare)("serves curl, git, npm and Node's fetch unchanged, and large transfers intact", async () => {
      const certificate = makeCertificate("DNS:git.test", "DNS:registry.npmjs.org")
      const large = randomBytes(24 * 2 ** 20)
      const sha = (bytes) => createHash("sha256").update(bytes).digest("hex")
      const answer = ({ url }) => {
        const path = world.path(`served${url.replace(/\?.*/, "")}`)
        if (url === "/tiny")
          return JSON.stringify({
            name: "tiny",
            versions: {
              "1.0.0": { name: "tiny", version: "1.0.0", dist: { tarball: "https://registry.npmjs.org/tiny.tgz" } }
            }
          })
        return url === "/large"
          ? { body: large }
          : fs.existsSync(path)
            ? { body: fs.readFileSync(path) }
            : { status: 404 }
      }
      const echo = await startTcp((socket) => socket.pipe(socket))
      const servers = { 443: await startSite(answer, certificate), 80: await startSite(answer), 22: sshd, 7: echo }
      const settings = { network: { mode: "allowlist", allow: ["@npm", "git.test", "git.test:7"] } }
      const { sh, world } = openProxied(variables, settings, routedNetwork(servers), {
        "package/package.json": '{"name":"tiny","version":"1.0.0"}',
        "served/hello": "hello\n"
      })
      const prepare = `tar czf served/tiny.tgz package && cd package && git init -q && git add . &&
        git -c user.name=a -c user.email=a@a.test commit -qm first && git clone -q --bare . ../served/r.git && git -C ../served/r.git update-server-info`
      execFileSync("sh", ["-c", prepare], { cwd: world.path(""), env: world.environment })
      await sh(
        "mkdir /tmp/t && cd /tmp/t && cat >ca && export {CURL_CA_BUNDLE,GIT_SSL_CAINFO,NODE_EXTRA_CA_CERTS}=$PWD/ca",
        { stdin: certificate.cert }
      )
      const out = async (command, options) => {
        const { stdout, stderr } = await sh(command, options)
        return (stdout + stderr).trim()
      }

      expect(
        await out('curl -sS https://git.test/hello; curl -sS -x "socks5h://${ALL_PROXY#*//}" https://git.test/hello')
      ).toBe("hello\nhello")
      expect(await out('curl -sS -x "socks5://${ALL_PROXY#*//}" http://git.test/hello')).toBe("hello")
      expect(await out("git clone -q https://git.test/r.git && git -C r log --format=%s")).toBe("first")
      expect(await out("npm install --globalconfig none --silent --no-audit --cache c tiny && ls node_modules")).toBe(
        "tiny"
      )
      expect(await out(`node -e 'fetch("https://git.test/hello").then((r) => r.text()).then(console.log)'`)).toBe(
        "hello"
      )
      for (const flag of ["", "--proxytunnel"])
        expect(await out(`curl -sS ${flag} http://git.test/large | sha256sum`)).toContain(sha(large))
      const both = `const s = net.connect({ host: "git.test", port: 7, allowHalfOpen: true }); process.stdin.pipe(s).pipe(process.stdout)`
      expect(await out(`cat >large; node -e '${both}' <large | sha256sum`, { stdin: large })).toContain(sha(large))
      if (sshd === undefined) return
      const ssh = "GIT_SSH_COMMAND='ssh -q -F none -i key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'"
      const clone = `(umask 77; cat >key); ${ssh} git clone -q ${sshd.user}@git.test:${world.path("served/r.git")} s && git -C s log --format=%s`
      expect(await out(clone, { stdin: fs.readFileSync(sshd.key) })).toBe("first")
    })
  })
}

describe.skipIf(docker === undefined)("a container's relay", () => {
  it("needs only the engine's API, and no root, writable image or /tmp that runs programs", async () => {
    const api = await startTcp((socket) => {
      const engine = connect({ path: docker.socketPath, allowHalfOpen: true }).on("error", () => socket.destroy())
      socket
        .on("close", () => engine.destroy())
        .pipe(engine)
        .pipe(socket)
    })
    const variables = { ...proxied["bare docker"].variables, DOCKER_HOST: `tcp://127.0.0.1:${api.port}` }
    const flags = ["--user=1234", "--cap-drop=ALL", "--read-only", "--tmpfs=/tmp:noexec,mode=1777"]
    const terminal = { container_persistent: false, docker_extra_args: flags }
    const { sh, runtime } = openProxied(variables, { terminal }, routedNetwork({ 443: await greeter() }))
    expect((await sh(`id -u; ${read("a.test", 443)}`)).stdout).toBe("1234\nanswer\n")
    await runtime.dispose()
  })

  it("runs no command where it cannot start, and says why", async () => {
    const flags = ["--read-only", ...["/tmp", "/root", "/workspace"].map((path) => `--tmpfs=${path}:noexec`)]
    const { refusal } = openProxied(
      proxied["bare docker"].variables,
      { terminal: { docker_extra_args: flags } },
      routedNetwork({})
    )
    expect((await refusal("true")).message).toMatch(
      /relay did not start \(.*\/tmp from which programs can run\).*network.mode/
    )
  })

  it("leaves no network when it is killed, comes back for the next command, and serves two processes", async () => {
    const network = routedNetwork({ 80: await startSite(() => "page\n") })
    const { sh, world } = openProxied(proxied["bare docker"].variables, {}, network)
    const fetch = "wget -qO- http://a.test/"
    const relay = "$(ps -o pid,args | awk '$2 ~ /hermes-relay/ { print $1; exit }')"
    expect(
      (await sh(`${fetch}; pid=${relay}; kill -9 $pid; while [ -e /proc/$pid ]; do sleep 0.05; done; ${fetch}`)).stdout
    ).toBe("page\n")
    await eventually(async () => (await sh(fetch)).stdout === "page\n")
    const other = world.library({ network })
    const [first, second] = [
      await sh("hostname; echo $http_proxy"),
      await other.sh(`hostname; echo $http_proxy; ${fetch}`)
    ]
    expect(first.stdout).toMatch(/:31280\n$/)
    expect(second.stdout).toBe(`${first.stdout.replace(":31280", ":31281")}page\n`)
    expect((await sh("ls -A /tmp")).stdout).toBe("")
  })
})

describe.skipIf(bubblewrap === undefined)("a sandbox's connections", () => {
  const allowlist = { network: { mode: "allowlist" } }
  const twice = (host) => `curl -sf http://${host}/ & curl -sf http://${host}/; wait`

  it("wait for the session's own approver, whose answer lasts for the command, the session or always", async () => {
    const { sh, world, connections } = openProxied(
      bubblewrap,
      allowlist,
      routedNetwork({ 80: await startSite(() => "x") })
    )
    const asked = []
    const as = (session) => ({
      session,
      approver: (request) =>
        Effect.sync(() => asked.push(`${session} ${request.command}`) && request.concerns[0].key.split(".")[0])
    })
    const outputs = []
    for (const session of ["a", "a", "b"])
      for (const answer of ["once", "session", "always", "deny"])
        outputs.push((await sh(twice(`${answer}.test`), as(session))).stdout)
    expect(outputs.join()).toBe("xx,xx,xx,,xx,xx,xx,,xx,xx,xx,")
    const expected = "a once,a session,a always,a deny,a once,a deny,b once,b session,b deny"
    expect(asked).toEqual(expected.split(",").map((each) => `${each.replace(" ", " CONNECT ")}.test:80`))
    expect(world.read("hermes/config.yaml")).toContain("always.test")
    expect(connections().slice(0, 2)).toEqual([
      "CONNECT once.test:80 network.unlisted human true",
      "CONNECT once.test:80 network.approved network true"
    ])
  })

  it("have their question withdrawn when the command ends", async () => {
    const network = routedNetwork({})
    const { sh, world } = openProxied(bubblewrap, allowlist, network)
    let isWithdrawn = false
    const approver = () =>
      Effect.sync(() => world.write("project/asked", "")).pipe(
        Effect.andThen(Effect.never),
        Effect.onInterrupt(() => Effect.sync(() => (isWithdrawn = true)))
      )
    await sh("curl -s http://a.test/ >/dev/null & until [ -e asked ]; do sleep 0.02; done", { approver })
    await eventually(() => isWithdrawn)
    expect([network.lookups, network.dialled]).toEqual([[], []])
  })

  it("go on through a company's proxy, whose login the sandbox never sees", async () => {
    const site = await startSite(() => "through the tunnel")
    const company = await startProxy(site, { login: "me:hunter2" })
    const files = { "hermes/.env": dotenv({ ALL_PROXY: "http://me:hunter2@proxy.test:3128", NO_PROXY: "direct.test" }) }
    const { sh } = openProxied(
      bubblewrap,
      { network: { deny: ["no.test"] } },
      routedNetwork({ 3128: company, 80: site }),
      files
    )
    const { stdout } = await sh(
      "for flags in a.test '-p b.test' direct.test '-p no.test'; do curl -s $flags; echo; done; env"
    )
    expect(stdout).toMatch(/^from the proxy\nthrough the tunnel\nthrough the tunnel\n\n/)
    expect(stdout).not.toContain("hunter2")
    expect([company.requests.map(({ url }) => url), company.tunnels.map(({ url }) => url)]).toEqual([
      ["http://a.test/"],
      ["b.test:80"]
    ])
  })

  it("obey their own profile alone", async () => {
    const other = {
      "hermes/profiles/other/config.yaml": JSON.stringify({ terminal: { backend: "bubblewrap" }, ...allowlist })
    }
    const { sh } = openProxied(bubblewrap, {}, routedNetwork({ 80: await startSite(() => "page") }), other)
    const [page, address] = (await sh('curl -s a.test; echo " $http_proxy"')).stdout.split(" ")
    expect(page).toBe("page")
    expect((await sh(`curl -s -x ${address.trim()} a.test`, { profile: "other" })).stdout).toContain(
      "not in network.allow"
    )
  })
})
