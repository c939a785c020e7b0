import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { copyFileSync, mkdirSync, readFileSync } from "node:fs"
import { connect, createServer } from "node:net"
import { describe, expect, it, onTestFinished } from "vitest"
import { freePort, makeKey, sshVariables } from "../support/servers.js"
import { eventually, makeWorld, sleeper, sshd } from "../support/world.js"

const knownHosts = "home/.ssh/known_hosts"

describe.skipIf(sshd === undefined)("the ssh backend", () => {
  const label = `[127.0.0.1]:${sshd?.port}`
  const onSsh = (files = {}, variables = {}) => {
    const world = makeWorld(files, { ...sshVariables(sshd), ...variables })
    return { ...world, touch: () => world.hermes("exec", "--", `touch ${world.path("marker")}`) }
  }

  it("runs over SSH, and records a new host's key once, where OpenSSH finds it", async () => {
    const world = onSsh({ [knownHosts]: "other.example ssh-ed25519 AAAA" })
    expect(await world.hermes("exec", "--", "echo ${SSH_CONNECTION##* }")).toMatchObject({
      stdout: `${sshd.port}\n`,
      stderr: expect.stringContaining(`Recorded the host key of ${label} (SHA256:`)
    })
    expect(await world.touch()).toMatchObject({ status: 0, stderr: "" })
    expect(world.read(knownHosts)).toBe(`other.example ssh-ed25519 AAAA\n${label} ${sshd.hostKeys.ed25519}\n`)
    expect(execFileSync("ssh-keygen", ["-F", label, "-f", world.path(knownHosts)]).toString()).toContain(
      sshd.hostKeys.ed25519
    )
  })

  it.each(["plain", "hashed"])("refuses a changed key in a %s known_hosts, and leaves the file alone", async (form) => {
    const world = onSsh()
    world.write(knownHosts, `# hosts\n${label} ${makeKey(world.path("former"))}\n`)
    if (form === "hashed") execFileSync("ssh-keygen", ["-q", "-H", "-f", world.path(knownHosts)], { stdio: "ignore" })
    const before = world.read(knownHosts)
    expect(await world.touch()).toMatchObject({
      status: 125,
      stderr: expect.stringMatching(/host key of \S+ has changed.*known_hosts:2.*ssh-keygen -R/)
    })
    expect([world.exists("marker"), world.read(knownHosts)]).toEqual([false, before])
  })

  it("accepts a host that it knows by another kind of key or by a pattern, but not a revoked one", async () => {
    expect(await onSsh({ [knownHosts]: `a,${label} ${sshd.hostKeys.rsa} note\r\n` }).touch()).toMatchObject({
      status: 0,
      stderr: ""
    })
    expect(await onSsh({ [knownHosts]: `[127.0.0.?]:* ${sshd.hostKeys.ed25519}\n` }).touch()).toMatchObject({
      status: 0,
      stderr: ""
    })
    expect(await onSsh({ [knownHosts]: `@revoked * ${sshd.hostKeys.ed25519}\n` }).touch()).toMatchObject({
      status: 125,
      stderr: expect.stringContaining("revoked")
    })
  })

  it("names the cause when it cannot log in", async () => {
    const world = onSsh()
    makeKey(world.path("wrong"))
    makeKey(world.path("locked"), "ed25519", "passphrase")
    const failure = async (env) => {
      const { status, stderr } = await world.start(["exec", "--", "true"], { env }).done
      return `${status} ${stderr}`
    }
    expect(await failure({ TERMINAL_SSH_KEY: world.path("wrong") })).toMatch(/^125 .*refused the login as/)
    expect(await failure({ TERMINAL_SSH_KEY: world.path("missing") })).toMatch(
      /^125 .*cannot use the key .*missing \(no such file/
    )
    expect(await failure({ TERMINAL_SSH_KEY: world.path("locked") })).toMatch(/^125 .*passphrase.*ssh-agent/)
    expect(await failure({ TERMINAL_SSH_KEY: `${sshd.key}.pub` })).toMatch(/^125 .*not a private key/)
    expect(await failure({ TERMINAL_SSH_PORT: String(await freePort()) })).toMatch(
      /^125 .*cannot connect to 127\.0\.0\.1:\d+ \(ECONNREFUSED\)/
    )
  })

  it("with no key set, uses the agent, or the usual key files when the agent is gone", async () => {
    const world = onSsh({}, { TERMINAL_SSH_KEY: undefined })
    const env = { SSH_AUTH_SOCK: world.path("agent") }
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { stdio: "ignore" })
    onTestFinished(() => void agent.kill())
    await eventually(() => world.exists("agent"))
    execFileSync("ssh-add", ["-q", sshd.key], { env: { ...world.environment, ...env } })
    expect((await world.start(["exec", "--", "true"], { env }).done).status).toBe(0)

    agent.kill()
    await once(agent, "exit")
    mkdirSync(world.path("home/.ssh"), { recursive: true })
    copyFileSync(sshd.key, world.path("home/.ssh/id_ed25519"))
    expect((await world.start(["exec", "--", "true"], { env }).done).status).toBe(0)
  })

  it("lets go of its socket when the layer closes, even if the server never answers that", async () => {
    const sockets = []
    const relay = createServer({ allowHalfOpen: true }, (near) => {
      const far = connect(sshd.port, "127.0.0.1")
      sockets.push(
        near.on("error", () => {}),
        far.on("error", () => {})
      )
      near.pipe(far, { end: false }).pipe(near, { end: false })
    }).listen(0, "127.0.0.1")
    await once(relay, "listening")
    onTestFinished(() => {
      for (const socket of sockets) socket.destroy()
      relay.close()
    })
    const { sh, runtime } = onSsh({}, { TERMINAL_SSH_PORT: String(relay.address().port) }).library()
    await sh("true")
    const ours = process._getActiveHandles().filter((handle) => handle.remotePort === relay.address().port)
    await runtime.dispose()
    await eventually(() => ours[0].destroyed)
    expect(ours).toHaveLength(1)
  })

  it("reports an unknown outcome when the connection drops, leaves no process, and connects again", async () => {
    const sockets = []
    const relay = createServer((near) => {
      const far = connect(sshd.port, "127.0.0.1")
      sockets.push(
        near.on("error", () => {}),
        far.on("error", () => {})
      )
      near.pipe(far).pipe(near)
    }).listen(0, "127.0.0.1")
    await once(relay, "listening")
    onTestFinished(() => void relay.close())
    const world = onSsh({}, { TERMINAL_SSH_PORT: String(relay.address().port) })
    const { sh, refusal } = world.library()
    const job = sleeper()

    await sh(`cd ${world.path("project")}; export KEPT=1`)
    const lost = refusal(`echo ran >>log; ${job.command}`)
    await eventually(() => job.count() === 1)
    for (const socket of sockets) socket.destroy()
    expect(await lost).toMatchObject({ _tag: "OutcomeUnknown", backend: "ssh" })
    await eventually(() => job.count() === 0)
    expect([(await sh("echo $KEPT")).stdout, readFileSync(world.path("project/log"), "utf8")]).toEqual(["1\n", "ran\n"])
  })
})
