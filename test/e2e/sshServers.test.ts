import { mkdirSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { sshVariables } from "../support/servers.js"
import { sized } from "../support/size.js"
import { ownSshd, startRelay } from "../support/ssh.js"
import { eventually, makeWorld, sleeper, sshd } from "../support/world.js"

const throughRelay = async (config = "") => {
  const relay = await startRelay(sshd.port)
  const world = makeWorld({ "home/.ssh/config": config }, sshVariables({ ...sshd, port: relay.port }))
  return { relay, world, ...world.library() }
}

describe.skipIf(sshd === undefined)("ssh, on awkward servers and networks", () => {
  it("serves many sessions at once under MaxSessions 2", { timeout: 180_000 }, async () => {
    const { sh } = makeWorld({}, sshVariables(await ownSshd("MaxSessions 2"))).library()
    const sessions = Array.from({ length: sized(12, 50) }, (_, index) => `s${index}`)
    const results = await Promise.all(sessions.map((session) => sh(`echo ${session}`, { session })))
    expect(results.map(({ stdout }) => stdout.trim())).toEqual(sessions)
  })

  it.each(["bash", "zsh", "fish", "dash"])("hides a banner and the noise of a %s login", async (shell) => {
    const { path } = makeWorld({ banner: "Authorised use only\n" })
    // sshd runs a command as `SHELL -c COMMAND`. This does so without a change to the user database.
    const server = await ownSshd(`Banner ${path("banner")}`, `ForceCommand exec ${shell} -c "$SSH_ORIGINAL_COMMAND"`)
    const noise = `echo welcome; printf 'no newline' >&2; touch ${path("noisy")}\n`
    mkdirSync(`${server.home}/.config/fish`, { recursive: true })
    for (const file of [".bashrc", ".zshenv", ".config/fish/config.fish"])
      writeFileSync(`${server.home}/${file}`, noise)
    const world = makeWorld({}, sshVariables(server))
    const { sh } = world.library()
    expect(await sh(`[[ -e ${path("noisy")} ]] && echo "it's" '\\ é'; echo err >&2; exit 3`)).toMatchObject({
      stdout: "it's \\ é\n",
      stderr: "err\n",
      exitCode: 3
    })
    expect(await sh("cat", { stdin: "in\0put" })).toMatchObject({ stdout: "in\0put", stderr: "", exitCode: 0 })
  })

  it("dials a server that never answered only once", async () => {
    const { relay, refusal } = await throughRelay()
    relay.refusals = Infinity
    expect([(await refusal("true")).message, relay.dialled]).toEqual([expect.stringContaining("cannot connect to"), 1])
  })

  it("waits for a server that comes back, gives up on one that does not, and then fails at once", async () => {
    const { relay, world, sh, refusal } = await throughRelay()
    const dropDuringCommand = async (refusals) => {
      const job = sleeper()
      const lost = refusal(job.command)
      await eventually(() => job.count() === 1)
      Object.assign(relay, { refusals, dialled: 0 }).drop()
      await lost
    }
    const append = `echo ran >>${world.path("log")}`
    await dropDuringCommand(2)
    await sh(append)
    expect(relay.dialled).toBe(3)

    await dropDuringCommand(Infinity)
    expect([(await refusal(append))._tag, relay.dialled]).toEqual(["BackendFailed", 6])
    expect([(await refusal(append))._tag, relay.dialled]).toEqual(["BackendFailed", 7])
    relay.refusals = 0
    await sh(append)
    expect(world.read("log")).toBe("ran\nran\n")
  })

  const expectRecovery = async ({ sh, refusal }, world, fault) => {
    const job = sleeper()
    const lost = refusal(`echo ran >>${world.path("log")}; ${job.command}`)
    await eventually(() => job.count() === 1)
    fault()
    expect(await lost).toMatchObject({ _tag: "OutcomeUnknown", backend: "ssh" })
    expect((await sh(`cat ${world.path("log")}`)).stdout).toBe("ran\n")
  }

  it("notices by keep-alive that the network went silent, and runs nothing twice", async () => {
    const { relay, world, ...library } = await throughRelay("ServerAliveInterval 1\nServerAliveCountMax 2")
    await expectRecovery(library, world, relay.silence)
  })

  it("recovers likewise when the connection to a jump host drops", async () => {
    const relay = await startRelay(sshd.port)
    const config = `Host gate\nHostName 127.0.0.1\nPort ${relay.port}\nIdentityFile ${sshd.key}\nHost 127.0.0.1\nProxyJump gate`
    const world = makeWorld({ "home/.ssh/config": config }, sshVariables(sshd))
    await expectRecovery(world.library(), world, relay.drop)
    expect(relay.dialled).toBe(2)
  })
})
