import { chmodSync, readdirSync, symlinkSync } from "node:fs"
import { describe, expect, inject, it } from "vitest"
import { daytonaStandIn } from "../support/daytonaStandIn.js"
import { busy, engine, onDocker, ownEngine, sandboxesOf, stateOf } from "../support/docker.js"
import { hostedWorld } from "../support/hostedSuite.js"
import { startModal } from "../support/modal.js"
import { singularityVariables } from "../support/singularity.js"
import { sized } from "../support/size.js"
import { vercelStandIn } from "../support/vercelStandIn.js"
import { docker, isRoot, makeWorld } from "../support/world.js"

const boxes = "hermes/sandboxes/docker"
const terminal = new URL("../support/terminal.py", import.meta.url).pathname

describe.skipIf(docker === undefined)("hermes sandbox, on docker", () => {
  it("lists one profile or all, past a broken profile and an engine that is down", async () => {
    const world = onDocker(
      { docker_extra_args: ["--label", "team=a"] },
      {
        "hermes/profiles/broken/config.yaml": "terminal: [",
        "hermes/profiles/work/.env": ownEngine(),
        "hermes/profiles/work/config.yaml": "terminal: {docker_shared_container_key: a/b}"
      }
    )
    world.write("hermes/profiles/down/.env", `TERMINAL_ENV=docker\nDOCKER_HOST=unix://${world.path("no-engine.sock")}`)
    await Promise.all([busy(world), world.out("true", "-p", "work")])
    const { stdout, status } = await world.hermes("sandbox")
    expect([status, stdout.split("\n").map((line) => line.split(/ +/))]).toEqual([
      0,
      [
        ["ID", "BACKEND", "PROFILE", "STATE", "HELD", "IMAGE", "AGE"],
        [expect.stringMatching(/^hermes-/), "docker", "default", "running", "yes", docker.image, expect.any(String)],
        [""],
        ["BACKEND", "PROFILE", "WORKSPACE"],
        ["docker", "default", world.path(`${boxes}/default`)],
        [""]
      ]
    ])
    const all = await world.hermes("sandbox", "list", "--all", "--json")
    const { sandboxes, workspaces, problems } = JSON.parse(all.stdout)
    expect(sandboxes.map(({ profile, held }) => `${profile} ${held}`).sort()).toEqual([
      "default true",
      "shared:a/b false"
    ])
    expect(workspaces.map(({ profile }) => profile)).toEqual(["default", "shared:a/b"])
    expect([all.status, problems.map(({ profile }) => profile)]).toEqual([1, ["broken", "down"]])
    expect(all.stderr).toContain("Profile 'down': docker backend failed: cannot reach")
  })

  it("stops a held sandbox only with --force, and it stays stopped", async () => {
    const world = onDocker()
    const command = await busy(world)
    expect(await world.hermes("sandbox", "stop")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--force")
    })
    expect(await world.hermes("sandbox", "stop", "nothing")).toMatchObject({ status: 1, stdout: "" })
    expect(command.job.count()).toBe(1)
    expect(await world.hermes("sandbox", "stop", "hermes-", "--force")).toMatchObject({ status: 0, stderr: "" })
    expect(await command.done).toMatchObject({ status: 125, stderr: expect.stringContaining("outcome is unknown") })
    expect(await stateOf(command.id)).toBe("exited")
  })

  it("prunes what is not held, with its volumes, also after a change of backend, and keeps the workspace", async () => {
    const source = await engine().createContainer({ Image: docker.image, Cmd: ["true"] })
    await source.commit({ repo: "with-volume", changes: "VOLUME /data" })
    await source.remove()
    const world = onDocker()
    const image = ["--set", "terminal.docker_image=with-volume"]
    const [command, id] = await Promise.all([busy(world), world.out("touch kept; hostname", ...image)])
    const { Name } = (await engine().getContainer(id).inspect()).Mounts.find(({ Type }) => Type === "volume")
    world.write("hermes/config.yaml", "terminal: {backend: local}")

    expect((await world.hermes("sandbox", "prune", "--dry-run")).stdout).toMatch(/^Would remove hermes-\w+\.\n$/)
    expect(await stateOf(id)).toBe("running")
    const { sandboxes, workspaces } = await world.json("sandbox", "prune", "--workspaces", "--yes", "--json")
    expect([...sandboxes, ...workspaces].map(({ result }) => result).sort()).toEqual(["done", "in use", "in use"])
    expect([await stateOf(id), command.job.count()]).toEqual(["gone", 1])
    await expect(engine().getVolume(Name).inspect()).rejects.toThrow("no such volume")

    command.child.kill("SIGKILL")
    await command.done
    expect((await world.hermes("sandbox", "prune")).status).toBe(0)
    expect([await stateOf(command.id), world.exists(`${boxes}/default/workspace/kept`)]).toEqual(["gone", true])
    for (const folder of ["holds", "backends"])
      expect(readdirSync(world.path(`hermes/runtime/sandbox-${folder}`))).toEqual([])
  })

  it("keeps a workspace while its engine cannot say whether it is in use", async () => {
    const world = makeWorld({ [`${boxes}/default/workspace/file`]: "" }, { TERMINAL_ENV: "docker" })
    const { status, stderr } = await world.hermes("sandbox", "prune", "--workspaces", "--yes")
    expect([status, stderr]).toEqual([1, expect.stringContaining("was kept")])
    expect(world.exists(`${boxes}/default/workspace/file`)).toBe(true)
  })
})

describe("hermes sandbox", () => {
  it("deletes workspaces only once that is confirmed, and nothing that a link or another profile has", async () => {
    const world = makeWorld({
      [`${boxes}/default/workspace/file`]: "",
      [`${boxes}/task é 1/home/file`]: "",
      [`${boxes}/notes/mine.txt`]: "",
      [`${boxes}/shared_team/home/file`]: "",
      "hermes/sandboxes/singularity/default/workspace/file": "",
      "hermes/profiles/work/sandboxes/docker/default/home/file": "",
      "outside/home/file": ""
    })
    symlinkSync(world.path("outside"), world.path(`${boxes}/default/workspace/link`))
    symlinkSync(world.path("outside"), world.path(`${boxes}/linked`))
    const prune = ["sandbox", "prune", "--workspaces"]
    const answer = (text) =>
      world.start(prune, { prefix: ["python3", terminal, JSON.stringify([["delete them", `${text}\r`]])] }).done

    expect(await world.hermes(...prune)).toMatchObject({ status: 1, stderr: expect.stringContaining("Pass --yes") })
    expect(await answer("no")).toMatchObject({ status: 1, stdout: expect.stringContaining("task é 1") })
    expect(readdirSync(world.path(boxes))).toHaveLength(5)
    expect((await answer("delete")).status).toBe(0)
    expect([readdirSync(world.path(boxes)), readdirSync(world.path("hermes/sandboxes/singularity"))]).toEqual([
      ["notes", "shared_team"],
      []
    ])
    expect(
      ["outside", "hermes/profiles/work/sandboxes/docker/default"].map((at) => world.exists(`${at}/home/file`))
    ).toEqual([true, true])
  })

  it.skipIf(!isRoot)("deletes the user's read-only folders, and says what to do about root's files", async () => {
    const world = makeWorld({ [`${boxes}/default/home/cache/file`]: "", [`${boxes}/task/home/file`]: "" })
    const uid = world.unprivileged()
    chmodSync(world.path(`${boxes}/default/home/cache`), 0o500)
    world.write(`${boxes}/task/home/roots/file`, "")
    const { status, stderr } = await world.start(["sandbox", "prune", "--workspaces", "-y"], { uid }).done
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/task was not deleted whole \(Permission denied\).*sudo/)
    ])
    expect(readdirSync(world.path(boxes))).toEqual(["task"])
  })

  const modalStandIn = async () => {
    const modal = await startModal()
    return { variables: modal.account(), close: modal.stop }
  }

  const vendors = [
    ["modal", modalStandIn],
    ["daytona", daytonaStandIn],
    ["vercel_sandbox", vercelStandIn]
  ]

  it.each(sized(vendors.slice(0, 1), vendors))(
    "stops a persistent sandbox on %s with its files, and asks before it removes it",
    async (backend, standIn) => {
      const { world, hermes } = await hostedWorld(standIn)
      await hermes.sh("echo kept > ~/file")
      expect((await world.hermes("sandbox", "stop", "--force")).status).toBe(0)
      // A command that is sent before the host has heard of the stop has an unknown outcome.
      await hermes.sh("true").catch(({ message }) => expect(message).toContain("outcome is unknown"))
      expect((await hermes.sh("cat ~/file")).stdout).toBe("kept\n")
      await hermes.runtime.dispose()
      expect(await world.hermes("sandbox", "prune")).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("--yes")
      })
      expect((await world.json("sandbox", "prune", "--yes", "--json")).sandboxes).toMatchObject([
        { backend, state: "stopped", held: false, result: "done" }
      ])
      expect(await sandboxesOf(world)).toEqual([])
    }
  )

  it.skipIf(inject("singularity") === undefined)("lists and stops an Apptainer instance", async () => {
    const world = makeWorld({}, singularityVariables(inject("singularity").sif))
    const command = await busy(world)
    expect(await sandboxesOf(world)).toMatchObject([{ backend: "singularity", state: "running", held: true }])
    expect((await world.hermes("sandbox", "stop", "--force")).status).toBe(0)
    await command.done
    expect((await world.hermes("sandbox", "prune", "--workspaces", "--yes")).status).toBe(0)
    expect([command.job.count(), readdirSync(world.path("hermes/sandboxes/singularity/instances"))]).toEqual([0, []])
    expect(world.exists("hermes/sandboxes/singularity/default")).toBe(false)
  })

  it("checks the backend, and stops at one that is down", async () => {
    const passing = await makeWorld().hermes("sandbox", "check")
    expect(passing).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^ok .*\n(\d+) of \1 checks passed on the local/s)
    })
    const { ok, checks } = await makeWorld({}, { TERMINAL_ENV: "docker" }).json("sandbox", "check", "--json")
    expect([ok, checks[0].error, checks[1].status]).toEqual([false, expect.stringContaining("cannot reach"), "skipped"])
  })
})
