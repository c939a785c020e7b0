/** On real Apptainer. Each probe of the isolation also runs on `local`, where it must succeed. */

import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:net"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { describe, expect, inject, it, onTestFinished } from "vitest"
import * as BackendsBuiltIn from "../../../src/layers/sandbox/BackendsBuiltIn.js"
import { Backends } from "../../../src/services/sandbox/Backends.js"
import { TerminalScope } from "../../../src/services/terminal/TerminalScope.js"
import { conforms } from "../../support/conformance.js"
import { listen, processes } from "../../support/host.js"
import { startRegistry } from "../../support/registry.js"
import { singularityVariables } from "../../support/singularity.js"
import { itOnce } from "../../support/size.js"
import { eventually, isRoot, makeWorld, sleeper } from "../../support/world.js"

const images = inject("singularity")
const chosen = images && singularityVariables(images.sif)
const instances = "hermes/sandboxes/singularity/instances"

const running = (world) => fs.readdirSync(world.path(instances))

const initOf = (world) => Number(world.read(`${instances}/${running(world)[0]}/pid`))

const script = (world, path, text) => {
  world.write(path, `#!/bin/sh\n${text}\n`)
  fs.chmodSync(world.path(path), 0o755)
}

conforms("singularity", chosen)

for (const user of isRoot ? ["root", "an unprivileged user"] : ["an unprivileged user"]) {
  describe.skipIf(images === undefined)(`singularity, as ${user}`, () => {
    const itHere = itOnce(user !== "root")
    const open = (files = {}, variables = {}) => {
      const world = makeWorld(files, { ...chosen, ...variables })
      const start = (command, { flags = [], ...options } = {}) =>
        world.start(["exec", "--yolo", ...flags, "--", command], {
          uid: user === "root" ? undefined : world.unprivileged(),
          ...options
        })
      return { world, start, exec: (command, options) => start(command, options).done }
    }

    it("shows nothing of the host, whatever Apptainer's variables say, and gives no privilege", async () => {
      const { world, exec } = open(
        {
          "host-file": "hidden\n",
          "home/.ssh/id_ed25519": "hidden\n",
          "project/file": "hidden\n",
          "hermes/.env": "APPTAINERENV_FROM_PROFILE=hidden\nAPPTAINER_BINDPATH=/tmp\n"
        },
        { HOST_ONLY: "hidden", APPTAINERENV_A: "hidden", SINGULARITYENV_B: "hidden", https_proxy: "hidden" }
      )
      await listen(world.path("no-engine.sock"))
      const { port } = (await listen(0, "127.0.0.1")).address()
      const probes = {
        file: `cat ${world.path("host-file")}`,
        store: `cat ${world.path("home/.ssh/id_ed25519")}`,
        project: `cat ${world.path("project/file")}`,
        profile: `cat ${world.path("hermes/.env")}`,
        socket: `[ -S ${world.path("no-engine.sock")} ]`,
        process: `[ -d /proc/${process.pid} ]`,
        variable: "{ env; cat /proc/[0-9]*/environ; } | grep -a '=hidde[n]'",
        network: `cat </dev/tcp/127.0.0.1/${port}`,
        // In the sandbox process 1 is Apptainer's, whose program lies on the host.
        init: '[ -e "/proc/$([ -d /.singularity.d ] && echo 1 || echo $$)/exe" ]',
        sys: "[ -d /sys/kernel ]",
        privileges: "grep 'NoNewPrivs:.0' /proc/self/status",
        mount: "unshare -rm mount -t tmpfs none /tmp",
        capabilities: "grep -E '^Cap...:.0*[1-9a-f]' /proc/self/status",
        ...(user === "root" && { kernel: "[ -w /proc/sys/kernel/hostname ]" })
      }
      const command = Object.entries(probes)
        .map(([name, probe]) => `if { ${probe}; } >/dev/null 2>&1; then echo ${name}; fi`)
        .join("\n")
      const env = { APPTAINER_BIND: world.path(""), SINGULARITY_BIND: world.path(""), APPTAINER_KEEP_PRIVS: "1" }
      const offline = ["--set", "terminal.singularity_network=false"]
      const [opened, usual, cut, control] = await Promise.all([
        exec(command, { env, flags: ["--set", "network.mode=open"] }),
        exec(command, { env }),
        exec(command, { env, flags: offline, input: "" }),
        exec(command, { env, flags: ["--backend", "local"] })
      ])
      expect(opened).toMatchObject({ status: 0, stdout: "network\n" })
      expect(usual).toMatchObject({ status: 0, stdout: "" })
      expect(cut).toMatchObject({ status: 0, stdout: "" })
      expect(control.stdout.trim().split("\n")).toEqual(Object.keys(probes))
    })

    itHere("keeps /workspace and the home for the next process, and nothing else", async () => {
      const name = `a 'b' "c" $(d) é`
      const { world, exec } = open({}, { TERMINAL_SINGULARITY_IMAGE: images.directory })
      const env = { TERMINAL_SANDBOX_DIR: world.path(`home/${name}`) }
      const inner = `${name}, :*`
      const made = await exec(
        `pwd; echo $HOME; mkdir "$(cat)" /tmp/shut; touch ~/kept /tmp/shut/lost /lost; chmod 0 /tmp/shut`,
        { env, input: inner }
      )
      expect(made).toMatchObject({ status: 0, stdout: "/workspace\n/root\n" })
      const next = await exec("pwd; ls -d ~/kept /tmp/shut /lost", { env, flags: ["--cwd", inner] })
      expect(next.stdout).toBe(`/workspace/${inner}\n/root/kept\n`)
      expect(world.exists(`home/${name}/singularity/default/workspace/${inner}`)).toBe(true)
      expect(fs.readdirSync(world.path(`home/${name}/singularity/instances`))).toEqual([])
      expect(fs.existsSync(`${images.directory}/lost`)).toBe(false)
    })

    itHere("passes a grant in no argv, and leaves nothing when hermes is killed", async () => {
      const { world, start } = open({
        "hermes/.env": "MY_TOKEN=granted-sif\n",
        "hermes/config.yaml": "terminal:\n  env_passthrough: [MY_TOKEN]\n"
      })
      const job = sleeper()
      const { child, printed } = start(`echo $MY_TOKEN; (env -i setsid ${job.command} &); sleep 30`)
      await eventually(() => job.count() === 1 && printed() === "granted-sif\n")
      const [[id], init] = [running(world), initOf(world)]
      expect(processes().filter(({ argv }) => argv.includes("granted-sif"))).toEqual([])
      child.kill("SIGKILL")
      await eventually(() => !processes().some(({ pid, argv }) => pid === init || argv.includes(id)))
      expect([job.count(), running(world)]).toEqual([0, []])
    })
  })
}

describe.skipIf(images === undefined)("a singularity sandbox", () => {
  it("is shared by a profile's sessions, and its files by a second process, but not by another profile", async () => {
    const world = makeWorld({ "hermes/profiles/work/.env": "" }, chosen)
    const settings = `terminal:\n  backend: singularity\n  singularity_image: ${images.sif}\n  sandbox_dir: ${world.path("boxes")}\n`
    world.write("managed/config.yaml", settings)
    world.write("managed/.env", `PATH=${process.env.PATH}\n`)
    const { sh } = world.library()
    await sh("sleep 30 & echo $! >/tmp/job; echo one >file", { session: "one" })
    expect(await world.hermes("exec", "--", "echo two >>file")).toMatchObject({ status: 0, stderr: "" })
    expect((await sh("[ -d /proc/$(cat /tmp/job) ] && cat file", { session: "two" })).stdout).toBe("one\ntwo\n")
    expect((await sh("ls; echo listed", { profile: "work" })).stdout).toBe("listed\n")
  })

  it("is each session's own, and leaves no file, when it is not persistent", async () => {
    const world = makeWorld({}, { ...chosen, TERMINAL_CONTAINER_PERSISTENT: "false" })
    const { sh, runtime } = world.library()
    const list = "ls -d /workspace/* ~/* /tmp/* 2>/dev/null"
    expect((await sh(`touch a ~/b /tmp/c; ${list}`)).stdout).toBe("/root/b\n/tmp/c\n/workspace/a\n")
    expect((await sh(list, { session: "other" })).stdout).toBe("")
    await runtime.dispose()
    expect(fs.readdirSync(dirname(world.path(instances)), { recursive: true })).toEqual(["instances"])
  })

  it("reports an unknown outcome when it is killed, runs nothing twice, and is made anew", async () => {
    const world = makeWorld({}, chosen)
    const { sh, refusal } = world.library()
    const job = sleeper()
    const lost = refusal(`echo ran >>log; ${job.command}`)
    await eventually(() => job.count() === 1)
    process.kill(initOf(world), "SIGKILL")
    expect(await lost).toMatchObject({ _tag: "OutcomeUnknown" })
    expect((await sh("cat log")).stdout).toBe("ran\n")
    expect([job.count(), running(world).length]).toEqual([0, 1])
  })

  it("is found, stopped and removed by its own installation alone, when its keeper was killed too", async () => {
    const world = makeWorld({}, chosen)
    const { child, printed, done } = world.start(["exec", "--", "touch kept; echo started; sleep 30"])
    await eventually(() => printed() === "started\n")
    const init = initOf(world)
    const isUp = () => processes().some(({ pid }) => pid === init)
    onTestFinished(() => void (isUp() && process.kill(init, "SIGKILL")))
    const keeper = processes().find(({ parent, argv }) => parent === child.pid && argv.includes("hermes-keeper"))
    process.kill(keeper.pid, "SIGKILL")
    child.kill("SIGKILL")
    await done

    const through = (library, use) =>
      library.run(
        Effect.gen(function* () {
          const { sandbox } = yield* (yield* TerminalScope).policy
          return yield* use(yield* (yield* Backends).inventory(sandbox))
        }).pipe(Effect.scoped, Effect.provide(BackendsBuiltIn.layer))
      )
    const ours = world.library()
    const theirs = makeWorld({}, { ...chosen, TERMINAL_SANDBOX_DIR: world.path("hermes/sandboxes") }).library()
    const [record] = await through(ours, ({ list }) => list)
    const seenByThem = await through(theirs, ({ list, remove }) => Effect.andThen(remove(record), list))
    const spared = isUp()
    const stopped = await through(ours, ({ list, stop }) => Effect.andThen(stop(record), list))
    expect(record).toMatchObject({ backend: "singularity", owner: "default", state: "running", image: images.sif })
    expect([seenByThem, spared, isUp()]).toEqual([[], true, false])
    expect(stopped).toEqual([{ ...record, state: "stopped" }])
    expect(await through(ours, ({ list, remove }) => Effect.andThen(remove(record), list))).toEqual([])
    expect([running(world), world.exists("hermes/sandboxes/singularity/default/workspace/kept")]).toEqual([[], true])
  })

  it("sets the chosen limits, or warns of each", async () => {
    const limits = { TERMINAL_CONTAINER_CPU: "0.5", TERMINAL_CONTAINER_MEMORY: "300", TERMINAL_CONTAINER_DISK: "10" }
    const { sh, warnings } = makeWorld({}, { ...chosen, ...limits }).library()
    const { stdout } = await sh("cat /proc/self/cgroup")
    const unset = stdout === fs.readFileSync("/proc/self/cgroup", "utf8") ? ["cpu", "memory"] : []
    expect(warnings.map((text) => /^terminal\.container_(\w+) has no effect/.exec(text)?.[1])).toEqual([
      "disk",
      ...unset
    ])
  })

  it.runIf(isRoot)("puts commands under the limits where Apptainer can set them", async () => {
    const world = makeWorld({}, { ...chosen, TERMINAL_CONTAINER_CPU: "0.5", TERMINAL_CONTAINER_MEMORY: "300" })
    // A site's configuration that needs no systemd, and that binds a directory into every container.
    world.write("site/file", "")
    world.write("site.conf", `systemd cgroups = no\nbind path = ${world.path("site")}:/site\n`)
    script(
      world,
      "bin/singularity",
      `PATH=${dirname(images.program)}:$PATH exec apptainer -c ${world.path("site.conf")} "$@"`
    )
    const { sh, warnings } = world.library({ environment: { ...world.environment, PATH: world.path("bin") } })
    const { stdout, exitCode } = await sh("cat /proc/self/cgroup; [ ! -e /site/file ]")
    const limit = (controller, v1, v2) => {
      const [, names, path] = new RegExp(`^\\d+:((?:\\w+,)*${controller}(?:,\\w+)*|):(.*)$`, "m").exec(stdout)
      return Number.parseInt(fs.readFileSync(`/sys/fs/cgroup/${names}${path}/${names ? v1 : v2}`, "utf8"), 10)
    }
    expect([warnings, exitCode]).toEqual([[], 0])
    expect(limit("memory", "memory.limit_in_bytes", "memory.max")).toBe(300 * 2 ** 20)
    expect(limit("cpu", "cpu.cfs_quota_us", "cpu.max")).toBe(50_000)
  })

  it("converts an address once for two processes, with a login that no command or message shows", async () => {
    const registry = await startRegistry("me:right-password", images.archive)
    const world = makeWorld({}, { ...chosen, TERMINAL_SINGULARITY_IMAGE: `docker://${registry}/box:1` })
    script(
      world,
      "bin/apptainer",
      `echo "$1" >>${world.path("calls")}; PATH=${dirname(images.program)}:$PATH exec apptainer "$@"`
    )
    const exec = (password) => {
      const env = { PATH: world.path("bin"), APPTAINER_DOCKER_USERNAME: "me", APPTAINER_DOCKER_PASSWORD: password }
      return world.start(["exec", "--", "env | grep -c right-passwor[d]"], { env }).done
    }
    const refused = await exec("wrong-password")
    expect(refused).toMatchObject({ status: 125, stderr: expect.stringMatching(/cannot convert.*registry login/) })
    expect(refused.stderr).not.toMatch(new RegExp(`wrong-password|${btoa("me:wrong-password")}`))
    const results = await Promise.all([exec("right-password"), exec("right-password")])
    expect(results.map(({ stdout }) => stdout)).toEqual(["0\n", "0\n"])
    expect(results.map(({ stderr }) => stderr).join()).toContain("Converting the image")
    expect(world.read("calls").match(/^build$/gm)).toHaveLength(2)
    expect(fs.readdirSync(world.path("hermes/sandboxes/singularity/.apptainer"))).toEqual([
      expect.stringMatching(/sif$/)
    ])
  })

  it("ends a conversion when hermes is killed", async () => {
    const silent = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1")
    await once(silent, "listening")
    onTestFinished(() => void silent.close())
    const image = `docker://127.0.0.1:${silent.address().port}/box:1`
    const { child } = makeWorld({}, { ...chosen, TERMINAL_SINGULARITY_IMAGE: image }).start(["exec", "--", "true"])
    await once(silent, "connection")
    const converts = () => processes().some(({ argv }) => argv.includes(image))
    expect(converts()).toBe(true)
    child.kill("SIGKILL")
    await eventually(() => !converts())
  })

  it("says so when the image has no bash", async () => {
    const world = makeWorld({}, { ...chosen, TERMINAL_SINGULARITY_IMAGE: "a, b:c" })
    fs.cpSync(images.directory, world.path("project/a, b:c"), { recursive: true, verbatimSymlinks: true })
    fs.rmSync(world.path("project/a, b:c/bin/bash"))
    expect((await world.library().refusal("true")).message).toContain("the image has no bash")
  })

  it("starts where the analysis expects it to", async () => {
    const { sh, run } = makeWorld({}, chosen).library()
    const { approvals } = await run(Effect.flatMap(TerminalScope, ({ policy }) => policy))
    const { cwd, home } = approvals.surroundings(undefined, { hasInput: false, gatewayPids: [] })
    expect((await sh("echo $PWD ~")).stdout).toBe(`${cwd} ${home}\n`)
  })

  it("uses the image that the original converted, and says where the original's files are", async () => {
    const files = { "hermes/sandboxes/singularity/hermes-overlays/overlay-default/upper/file": "" }
    const world = makeWorld(files, { ...chosen, TERMINAL_SINGULARITY_IMAGE: "docker://127.0.0.1:1/box:1" })
    fs.cpSync(images.sif, world.path("hermes/sandboxes/singularity/.apptainer/127.0.0.1-1-box-1.sif"))
    const { sh, warnings } = world.library()
    expect((await sh("echo ran")).stdout).toBe("ran\n")
    expect(warnings).toEqual([expect.stringContaining("overlay-default/upper are not in this sandbox")])
  })

  it.each([
    ["a program that only a relative PATH entry has", { PATH: ".:" }, /neither apptainer nor singularity.*Install/],
    [
      "a missing image",
      { TERMINAL_SINGULARITY_IMAGE: "no.sif" },
      /no\.sif \(no such file.*terminal\.singularity_image/
    ],
    ["a file that is no image", { TERMINAL_SINGULARITY_IMAGE: "apptainer" }, /did not start.*singularity_image/],
    ["an image that holds the home", { TERMINAL_SINGULARITY_IMAGE: ".." }, /commands could read .*home in it/],
    ...Array.from(",:*\\", (character) => [
      `a ${character} in its directory`,
      { TERMINAL_SANDBOX_DIR: `a${character}b` },
      /Apptainer cannot use .* Set terminal\.sandbox_dir/
    ])
  ])("names cause and fix for %s, and runs nothing", async (_, variables, message) => {
    const world = makeWorld({}, { ...chosen, ...variables })
    script(world, "project/apptainer", `: >${world.path("marker")}`)
    const refusal = await world.library().refusal(`touch ${world.path("marker")}`)
    expect(refusal).toMatchObject({ _tag: "BackendFailed", message: expect.stringMatching(message) })
    expect(world.exists("marker")).toBe(false)
  })

  it("shows its main settings", async () => {
    const { stdout } = await makeWorld({}, { TERMINAL_ENV: "singularity" }).hermes("config")
    expect(stdout).toMatch(/singularity_image +docker:\/\/nousresearch\/hermes-sandbox:desktop/)
    expect(stdout).toMatch(/singularity_network +true/)
  })
})
