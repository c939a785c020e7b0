import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { busy, engine, onDocker, ownEngine, stateOf } from "../support/docker.js"
import { docker, eventually } from "../support/world.js"

const becomes = (id, state) => eventually(async () => (await stateOf(id)) === state)
const startedAt = async (id) => (await engine().getContainer(id).inspect()).State.StartedAt
const throwaway = ["--set", "terminal.container_persistent=false"]

describe.skipIf(docker === undefined)("an idle container", () => {
  it("stops by itself and comes back with its files, unless something runs in it or the lifetime is 0", async () => {
    const [idle, working, lasting] = [1, 1, 0].map((lifetime_seconds) => onDocker({ lifetime_seconds }))
    const [command, kept] = await Promise.all([busy(working), lasting.out("hostname")])
    const id = await idle.out("touch /installed; hostname")
    await becomes(id, "exited")
    expect(await idle.out("ls /installed; hostname")).toBe(`/installed\n${id}`)
    await becomes(id, "exited")
    expect([await stateOf(command.id), command.job.count(), await stateOf(kept)]).toEqual(["running", 1, "running"])
  })

  it("stays up while short commands keep coming, though it sees none of them", async () => {
    const id = await onDocker({ lifetime_seconds: 2 }).out("hostname")
    const container = engine().getContainer(id)
    // It counts its idle time in naps of a second, and two would end it.
    const naps = new Set()
    await eventually(async () => {
      await (await container.exec({ Cmd: ["true"] })).start({ Detach: true })
      for (const row of (await container.top()).Processes) if (row.at(-1) === "sleep 1") naps.add(row[1])
      return naps.size > 4
    })
    expect(await stateOf(id)).toBe("running")
  })

  it("runs a command once that arrives while it stops", async () => {
    const { sh } = onDocker({ lifetime_seconds: 0 }).library()
    const id = (await sh("echo 1 >/dev/shm/.hermes-closing; hostname")).stdout.trim()
    const before = await startedAt(id)
    const racing = sh("echo ran >>log; cat log", { session: "late" })
    await eventually(async () =>
      (await engine().getContainer(id).top()).Processes.some((row) => row.at(-1) === "sleep 1")
    )
    await engine().getContainer(id).stop()
    expect(await racing).toMatchObject({ stdout: "ran\n", exitCode: 0 })
    expect(await startedAt(id)).not.toBe(before)
  })

  it("stays up when it cannot fork, and still stops afterwards", async () => {
    const world = onDocker({ lifetime_seconds: 1 })
    const command = await busy(world)
    const container = engine().getContainer(command.id)
    const isNapping = async () => (await container.top()).Processes.some((row) => row.at(-1) === "sleep 1")
    await container.update({ PidsLimit: 2 })
    await eventually(async () => !(await isNapping()))
    await container.update({ PidsLimit: 256 })
    await eventually(isNapping)
    expect(command.job.count()).toBe(1)
    command.child.kill("SIGTERM")
    await becomes(command.id, "exited")
  })
})

describe.skipIf(docker === undefined)("the orphan reaper", () => {
  const orphanOf = async (world) => {
    const { child, done, id } = await busy(world, "true", ...throwaway)
    child.kill("SIGKILL")
    await done
    return id
  }

  it("removes the container of a dead process, and no other", async () => {
    const [world, otherRoot] = [onDocker(), onDocker()]
    const [live, foreign, older] = await Promise.all([
      busy(world, "true", ...throwaway),
      orphanOf(otherRoot),
      world.out("hostname", "--set", "terminal.container_memory=300")
    ])
    const orphan = await orphanOf(world)
    await engine().getContainer(older).stop()
    const { Labels } = (await engine().getContainer(orphan).inspect()).Config
    const [original, copy] = await Promise.all(
      [{ "hermes-agent": "1", "hermes-task-id": "default", "hermes-profile": "default" }, Labels].map((labels) =>
        engine().createContainer({ Image: docker.image, Cmd: ["true"], Labels: labels })
      )
    )

    const current = await world.out("hostname", "--set", "terminal.docker_orphan_reaper=false")
    expect(await stateOf(orphan)).toBe("running")
    expect((await world.library().sh("hostname")).stdout.trim()).toBe(current)
    await becomes(orphan, "gone")
    expect(await Promise.all([live.id, foreign, older, original.id, copy.id].map(stateOf))).toEqual([
      ...["running", "running", "exited", "created", "created"]
    ])
  })

  it("removes a stopped container whose workspace was replaced or whose profile was deleted", async () => {
    const config = JSON.stringify({ terminal: { sandbox_dir: "~/disk/boxes" } })
    const world = onDocker(
      {},
      {
        "hermes/profiles/old/.env": ownEngine(),
        "hermes/profiles/away/.env": ownEngine(),
        "hermes/profiles/away/config.yaml": config
      }
    )
    const ids = await Promise.all(["default", "old", "away"].map((name) => world.out("hostname", "-p", name)))
    await world.hermes("sandbox", "stop", "--all")
    renameSync(world.path("hermes/sandboxes"), world.path("moved"))
    rmSync(world.path("hermes/profiles/old"), { recursive: true })
    // As when a disk is not mounted.
    renameSync(world.path("home/disk"), world.path("unmounted"))
    mkdirSync(world.path("home/disk"))
    await world.library().sh("true")
    await Promise.all([becomes(ids[0], "gone"), becomes(ids[1], "gone")])
    expect(await stateOf(ids[2])).toBe("exited")
  })
})

describe.skipIf(docker === undefined)("isolation, from inside a container", () => {
  it("refuses what the host allows", async () => {
    const world = onDocker(
      { docker_volumes: ["~/shown:/ro:ro", "~/shown:/rw"], docker_forward_env: ["GRANTED_TOKEN"] },
      { "home/shown/file": "", "home/private": "", "hermes/.env": "GRANTED_TOKEN=granted-1234\nKEPT_TOKEN=kept-5678" }
    )
    const { sh } = world.library()
    const pairs = {
      capability: ["chown 1234 /rw/file", "mknod /rw/device c 1 3"],
      "host file": ["ls /ro/file", `ls ${world.path("home/private")}`],
      secret: ["env | grep -q GRANTED_TOKEN", "cat /proc/[0-9]*/environ | grep -q 'kept-567[8]'"],
      mount: ["touch /rw/new", "touch /ro/other"]
    }
    for (const [name, [allowed, refused]] of Object.entries(pairs)) {
      const { stdout } = await sh(`${allowed} >/dev/null && echo allowed; ${refused} || echo refused`, { yolo: true })
      expect([name, stdout]).toEqual([name, "allowed\nrefused\n"])
    }
  })

  it("holds a command to the process limit", async () => {
    const start = (count) => `sh -c 'for i in $(seq ${count}); do sleep 1 & done; echo started; wait'`
    const { sh } = onDocker({ docker_extra_args: ["--pids-limit=40"] }).library()
    expect((await sh(start(5))).stdout).toBe("started\n")
    expect(await sh(start(60))).toMatchObject({ stdout: "", stderr: expect.stringContaining("can't fork") })
  })

  it("shows a secret in no command line of the host, and in nothing that the engine tells", async () => {
    const secret = `secret-${process.pid}-argv`
    const world = onDocker({ docker_forward_env: ["A_TOKEN"] }, { "hermes/.env": `A_TOKEN=${secret}` })
    const { id, job } = await busy(world, "echo $A_TOKEN >seen")
    const inspected = await engine().getContainer(id).inspect()
    const execs = await Promise.all(inspected.ExecIDs.map((exec) => engine().getExec(exec).inspect()))
    const argvs = readdirSync("/proc").map((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")
      } catch {
        return ""
      }
    })
    expect(world.read("hermes/sandboxes/docker/default/workspace/seen")).toBe(`${secret}\n`)
    expect(argvs).toContain(`${job.command} `)
    expect(JSON.stringify([inspected, execs, argvs]).includes(secret)).toBe(false)
  })
})
