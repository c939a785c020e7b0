/** After each fault: a clear error, nothing run twice, a next command that works, and nothing left after `prune`. */

import { spawn } from "node:child_process"
import { once } from "node:events"
import { chmodSync, readdirSync } from "node:fs"
import { dirname } from "node:path"
import Docker from "dockerode"
import { describe, expect, it, onTestFinished } from "vitest"
import { endSession } from "../../src/index.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { busy, engine, onDocker, sandboxesOf, stateOf } from "../support/docker.js"
import { dockerVariables, sshVariables, startDocker } from "../support/servers.js"
import { itOnce } from "../support/size.js"
import { startRelay } from "../support/ssh.js"
import { docker, eventually, makeWorld, sleeper, sshd } from "../support/world.js"

const unknown = { status: 125, stderr: expect.stringContaining("its outcome is unknown") }

const expectRecovery = async (world, log = "log") => {
  expect(await world.hermes("exec", "--", `cat ${log}`)).toMatchObject({ status: 0, stdout: "ran\n", stderr: "" })
  expect(await world.hermes("sandbox", "prune")).toMatchObject({ status: 0, stderr: "" })
  expect(await sandboxesOf(world)).toEqual([])
  const holds = "hermes/runtime/sandbox-holds"
  expect(world.exists(holds) ? readdirSync(world.path(holds)) : []).toEqual([])
}

/** A process of the library with a job, a background child and a command, all of which must end with it. */
const killWithJob = async (world, log) => {
  const job = sleeper()
  const library = new URL("../../src/index.ts", import.meta.url).pathname
  const program = `
    import * as Effect from "effect/Effect"
    import { layer, runCommand, withProfile, withSession } from ${JSON.stringify(library)}
    import { startJob } from ${JSON.stringify(library.replace("index.ts", "programs/terminal/jobs.ts"))}
    const work = Effect.andThen(startJob("${job.command}", {}), runCommand("echo ran >>${log}; ${job.command} & ${job.command}"))
    await Effect.runPromise(work.pipe(withSession(), withProfile(), Effect.provide(layer({ cwd: "${world.path("project")}" }))))`
  const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program], {
    env: world.environment,
    stdio: ["ignore", "ignore", "inherit"]
  })
  onTestFinished(() => void child.kill("SIGKILL"))
  await eventually(() => job.count() === 3)
  child.kill("SIGKILL")
  await once(child, "exit")
  await eventually(() => job.count() === 0)
}

describe.skipIf(docker === undefined)("faults on docker", () => {
  it("the container is killed during a command", async () => {
    const world = onDocker()
    const { id, done } = await busy(world, "echo ran >>log")
    await engine().getContainer(id).kill()
    expect(await done).toMatchObject(unknown)
    await expectRecovery(world)
    expect(await stateOf(id)).toBe("gone")
  })

  it("hermes is killed during a command, with a job", async () => {
    const world = onDocker()
    await killWithJob(world, "log")
    await expectRecovery(world)
  })

  it("the engine restarts during a command; then a user who is not root deletes root's files", async () => {
    const { address, restart, stop } = await startDocker()
    onTestFinished(stop)
    const world = makeWorld({}, dockerVariables(address))
    const { sh, refusal, runtime } = world.library()
    const job = sleeper()
    await sh("export KEPT=1")
    const lost = refusal(`echo ran >>log; ${job.command}`)
    await eventually(() => job.count() === 1)
    await restart(async () => {
      expect((await lost)._tag).toBe("OutcomeUnknown")
      expect((await refusal("echo ran >>log")).message).toContain("cannot reach the Docker engine")
    })
    expect((await sh("echo $KEPT")).stdout).toBe("1\n")
    await runtime.dispose()
    await expectRecovery(world)

    // This engine is the test's own, so it can be opened to that user.
    chmodSync(dirname(address.socketPath), 0o711)
    chmodSync(address.socketPath, 0o666)
    world.write("home/file", "")
    const uid = world.unprivileged()
    const asUser = (...args) => world.start(args, { uid }).done
    expect((await asUser("exec", "--", `mkdir -p a/b && ln -s ${world.path("home")} a/link`)).status).toBe(0)
    expect(await asUser("sandbox", "prune", "--workspaces", "--yes")).toMatchObject({ status: 0, stderr: "" })
    expect([readdirSync(world.path("hermes/sandboxes/docker")), world.exists("home/file")]).toEqual([[], true])
    const own = new Docker({ socketPath: address.socketPath, host: undefined, protocol: "http" })
    expect(await own.listContainers({ all: true })).toEqual([])
  })
})

describe.skipIf(sshd === undefined)("faults on ssh", () => {
  itOnce(false)("hermes is killed during a command, with a job", async () => {
    const world = makeWorld({}, sshVariables(sshd))
    await killWithJob(world, world.path("log"))
    await expectRecovery(world, world.path("log"))
  })

  it("the connection drops during a command", async () => {
    const relay = await startRelay(sshd.port)
    const world = makeWorld({}, sshVariables({ ...sshd, port: relay.port }))
    const { done, job } = await busy(world, `echo ran >>${world.path("log")}`)
    relay.drop()
    expect(await done).toMatchObject(unknown)
    await eventually(() => job.count() === 0)
    await expectRecovery(world, world.path("log"))
  })

  it("a session ends behind a silent network, without waiting out its grace", async () => {
    const relay = await startRelay(sshd.port)
    const config = "terminal: {daemon_term_grace_seconds: 3000}"
    const files = { "hermes/config.yaml": config, "home/.ssh/config": "ServerAliveInterval 3000" }
    const { sh, run } = makeWorld(files, sshVariables({ ...sshd, port: relay.port })).library()
    const job = sleeper()
    await sh(`${job.command} &`)
    relay.silence()
    await run(endSession("main"))
    expect(job.count()).toBe(1)
    relay.drop()
    await eventually(() => job.count() === 0)
  })

  it("a shell that the server gives up late ends its own command, and spares what came after it", async () => {
    const relay = await startRelay(sshd.port)
    const files = { "home/.ssh/config": "ServerAliveInterval 1\nServerAliveCountMax 1" }
    const { sh, refusal, run } = makeWorld(files, sshVariables({ ...sshd, port: relay.port })).library()
    const [old, child, job] = [sleeper(), sleeper(), sleeper()]
    const lost = refusal(old.command)
    await eventually(() => old.count() === 1)
    relay.silence()
    await lost
    await sh(`${child.command} &`)
    await run(callTool("terminal", { command: job.command, background: true }))
    await eventually(() => child.count() + job.count() === 2)
    relay.dropOldest()
    await eventually(() => old.count() === 0)
    expect([(await sh("echo on")).stdout, child.count(), job.count()]).toEqual(["on\n", 1, 1])
    await run(endSession("main"))
    await eventually(() => child.count() + job.count() === 0)
  })

  it("a session ends what its lost shell still runs, without waiting out its grace", async () => {
    const relay = await startRelay(sshd.port)
    const config = "terminal: {daemon_term_grace_seconds: 3000}"
    const files = { "hermes/config.yaml": config, "home/.ssh/config": "ServerAliveInterval 1\nServerAliveCountMax 1" }
    const { refusal, run } = makeWorld(files, sshVariables({ ...sshd, port: relay.port })).library()
    const job = sleeper()
    const lost = refusal(job.command)
    await eventually(() => job.count() === 1)
    relay.silence()
    expect([(await lost)._tag, job.count()]).toEqual(["OutcomeUnknown", 1])
    await run(endSession("main"))
    await eventually(() => job.count() === 0)
  })
})
