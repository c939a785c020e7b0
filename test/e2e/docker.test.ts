import { mkdirSync, rmSync, statSync } from "node:fs"
import { hostname } from "node:os"
import { describe, expect, it } from "vitest"
import { endSession } from "../../src/index.js"
import { engine, onDocker } from "../support/docker.js"
import { startRegistry } from "../support/registry.js"
import { freePort } from "../support/servers.js"
import { docker, eventually, makeWorld, sleeper } from "../support/world.js"

const exists = (id) =>
  engine()
    .getContainer(id)
    .inspect()
    .then(
      () => true,
      () => false
    )

describe.skipIf(docker === undefined)("the docker backend", () => {
  it("runs in a container when the administrator pins it and the profile says local", async () => {
    const world = makeWorld(
      {
        "managed/config.yaml": `terminal:\n  backend: docker\n  docker_image: ${docker.image}\n  docker_network: false\n  docker_env:\n    A: pinned\n`,
        "hermes/config.yaml":
          "terminal:\n  backend: local\n  docker_env: {A: mine, B: mine}\n  docker_forward_env: [A]\n"
      },
      { DOCKER_HOST: docker.host, A: "shell" }
    )
    expect((await world.hermes("config")).stdout).toMatch(/terminal\.backend +docker +managed/)
    const [name, variables] = (await world.hermes("exec", "--", "hostname; echo $A $B")).stdout.split("\n")
    expect(name).not.toBe(hostname())
    expect([await exists(name), variables]).toEqual([true, "pinned mine"])
  })

  it("is hardened, as seen from inside", async () => {
    const { out, inspect, path, write } = onDocker()
    write("host-file", "")
    // CHOWN, DAC_OVERRIDE and FOWNER are bits 0, 1 and 3.
    expect(await out("grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | xargs")).toBe(
      "CapEff: 000000000000000b CapBnd: 000000000000000b NoNewPrivs: 1"
    )
    expect(await out("cat /sys/fs/cgroup/pids/pids.max /sys/fs/cgroup/pids.max")).toBe("256")
    expect(await out("grep ' /tmp ' /proc/mounts")).toMatch(/^tmpfs .*nosuid.*size=524288k/)
    expect(await out("for dir in /tmp /var/tmp; do cp /bin/busybox $dir/echo; $dir/echo $dir; done")).toBe("/tmp")
    expect(await out("grep ' /var/tmp ' /proc/mounts")).toMatch(/^tmpfs .*nosuid.*noexec.*size=262144k/)
    expect(await out("grep ' /run ' /proc/mounts")).toMatch(/^tmpfs .*noexec.*size=65536k/)
    expect(await out(`ls /sys/class/net; ls ${path("host-file")}; cat /proc/1/comm /etc/apt/apt.conf.d/*`)).toBe(
      'lo\ndocker-init\nAPT::Sandbox::User "root";'
    )
    expect((await inspect()).HostConfig).toMatchObject({
      NanoCpus: 1e9,
      Memory: 5120 * 2 ** 20,
      ShmSize: 2 ** 30,
      Privileged: false
    })
  })

  it("applies each container setting", async () => {
    const world = onDocker({
      container_cpu: 0.5,
      container_memory: "256",
      container_disk: 1000,
      docker_shm_size: "32m",
      docker_snap_compat: true,
      docker_run_as_host_user: true,
      docker_network: true,
      cwd: "/tmp"
    })
    const { stdout, stderr } = await world.hermes("exec", "--", "pwd")
    expect([stdout, stderr]).toEqual(["/tmp\n", expect.stringContaining("terminal.container_disk has no effect")])
    const { HostConfig, Config } = await world.inspect()
    expect(HostConfig).toMatchObject({
      NanoCpus: 5e8,
      Memory: 2 ** 28,
      ShmSize: 2 ** 25,
      Init: false,
      SecurityOpt: [],
      CapDrop: ["ALL"]
    })
    expect([HostConfig.NetworkMode, Config.User]).toEqual(["none", `${process.getuid()}:${process.getgid()}`])
  })

  it("gives the engine's network only to an open container, which stays listed beside the proxied one", async () => {
    const world = onDocker({ docker_network: true })
    const open = await world.out("echo kept >file; hostname", "--set", "network.mode=open")
    expect((await engine().getContainer(open).inspect()).HostConfig.NetworkMode).not.toBe("none")
    expect(await world.out("cat file")).toBe("kept")
    expect((await world.json("sandbox", "--json")).sandboxes).toHaveLength(2)
  })

  it("mounts volumes and the working directory", async () => {
    const world = onDocker(
      { docker_volumes: ["~/a b:/data:ro", "./out:/out"], docker_mount_cwd_to_workspace: true },
      { "home/a b/file": "from home", "project/source": "from project" }
    )
    mkdirSync(world.path("project/out"))
    expect(await world.out("cat /data/file source; touch /data/new /out/new; pwd")).toBe(
      "from homefrom project/workspace"
    )
    expect([world.exists("home/a b/new"), world.exists("project/out/new")]).toEqual([false, true])
    expect(await world.out("ls", "--cwd", "out")).toBe("new")
  })

  it("keeps secrets out of the container's metadata", async () => {
    const world = onDocker(
      { docker_env: { A_TOKEN: "fixed-secret" }, docker_forward_env: ["B_TOKEN"] },
      { "hermes/.env": "B_TOKEN=forwarded-secret" }
    )
    expect(await world.out("echo $A_TOKEN $B_TOKEN")).toBe("fixed-secret forwarded-secret")
    expect(JSON.stringify(await world.inspect()) + (await world.out("cat /proc/*/cmdline"))).not.toContain("-secret")
  })

  it("shares one container among processes, even when they start together, and keeps the workspace on the host", async () => {
    const world = onDocker()
    const names = await Promise.all([1, 2, 3, 4].map((index) => world.out(`touch file${index} ~/dot; hostname`)))
    expect(new Set(names)).toEqual(new Set([await world.out("hostname")]))
    expect([
      world.exists("hermes/sandboxes/docker/default/workspace/file4"),
      world.exists("hermes/sandboxes/docker/default/home/dot")
    ]).toEqual([true, true])
    expect(statSync(world.path("hermes/sandboxes/docker/default")).mode & 0o777).toBe(0o700)
  })

  it("never reuses a container made under another policy, and keeps the workspace all the same", async () => {
    const world = onDocker()
    const first = await world.out("touch kept; hostname")
    expect(await world.out("hostname", "--timeout", "9")).toBe(first)
    expect(await world.out("hostname; ls", "--set", "terminal.container_memory=300")).toMatch(
      new RegExp(`^(?!${first})\\w+\nkept$`)
    )
  })

  it("works on after its workspace was deleted", async () => {
    const world = onDocker()
    await world.out("touch old")
    rmSync(world.path("hermes/sandboxes"), { recursive: true })
    expect(await world.out("touch new; ls")).toBe("new")
  })

  it("gives each profile its own container and workspace, unless they share a key", async () => {
    const config = (terminal) => JSON.stringify({ terminal })
    const world = onDocker(
      { sandbox_dir: "~/boxes" },
      {
        "hermes/profiles/own/config.yaml": config({ sandbox_dir: "~/boxes" }),
        "hermes/profiles/a/config.yaml": config({ docker_shared_container_key: "team/1" }),
        "hermes/profiles/b/config.yaml": config({ docker_shared_container_key: "team/1" })
      }
    )
    const seen = {}
    for (const profile of ["default", "own", "a", "b"])
      seen[profile] = (await world.out(`touch ${profile}; hostname; ls`, "-p", profile)).split("\n")
    expect(Object.values(seen).map((lines) => lines.slice(1))).toEqual([["default"], ["own"], ["a"], ["a", "b"]])
    expect(new Set(Object.values(seen).map(([name]) => name)).size).toBe(3)
    expect(world.exists("home/boxes/docker/default/workspace/default")).toBe(true)
  })

  it("removes a container that is not persistent with its session, or with its process", async () => {
    const ephemeral = onDocker({ container_persistent: false })
    const { sh, run } = ephemeral.library()
    const name = (await sh("touch file; hostname")).stdout.trim()
    expect([(await sh("ls")).stdout, (await sh("ls", { session: "other" })).stdout]).toEqual(["file\n", ""])
    await run(endSession("main"))
    expect([await exists(name), ephemeral.exists("hermes/sandboxes")]).toEqual([false, false])

    const perProcess = onDocker({ docker_persist_across_processes: false })
    expect(await exists(await perProcess.out("touch file; hostname"))).toBe(false)
    expect(await perProcess.out("ls")).toBe("file")
  })

  it("reports an unknown outcome when the container is killed, and then starts it again with the session's state", async () => {
    const { sh, refusal } = onDocker().library()
    const job = sleeper()
    const name = (await sh("export KEPT=1; hostname")).stdout.trim()
    const lost = refusal(`echo ran >>log; ${job.command}`)
    await eventually(() => job.count() === 1)
    await engine().getContainer(name).remove({ force: true })
    expect(await lost).toMatchObject({ _tag: "OutcomeUnknown" })
    expect((await sh("cat log; echo $KEPT")).stdout).toBe("ran\n1\n")
  })

  it("says so when the image has no bash", async () => {
    const world = onDocker()
    await world.out("mv /bin/bash /bin/bash.away")
    expect(await world.hermes("exec", "--", "true")).toMatchObject({
      status: 125,
      stderr: expect.stringMatching(/has no bash: set terminal\.docker_image.*docker rm -f hermes-\w+/)
    })
  })

  it("pulls a missing image, with progress on a terminal only", async () => {
    const registry = await startRegistry()
    const image = (name) => ["--set", `terminal.docker_image=${registry}/${name}`, "exec", "--", "echo in"]
    const world = onDocker()

    expect(await world.hermes(...image("piped"))).toMatchObject({
      stdout: "in\n",
      stderr: expect.stringMatching(/^hermes: Pulling the image \S+…\n$/)
    })
    await engine().getImage(`${registry}/piped`).remove({ force: true })
    const inTerminal = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    expect((await world.start(image("shown"), { prefix: inTerminal, input: "open" }).done).stdout).toMatch(
      /\d\/\d layers, [\d.]+ MB.*in/s
    )
    expect(await world.hermes(...image("absent"))).toMatchObject({
      status: 125,
      stderr: expect.stringContaining("cannot pull the image")
    })
  })

  it("names an engine address that nothing listens on", async () => {
    const address = `tcp://127.0.0.1:${await freePort()}`
    const result = await onDocker().start(["exec", "--", "true"], { env: { DOCKER_HOST: address } }).done
    expect(result).toMatchObject({ status: 125, stderr: expect.stringContaining(`${address} (ECONNREFUSED)`) })
  })
})
