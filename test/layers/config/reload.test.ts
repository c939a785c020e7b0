/** Files that change while a process runs. */
import { chmodSync, rmSync, symlinkSync } from "node:fs"
import { setImmediate } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { SecretScope } from "../../../src/index.js"
import { ProfileConfig } from "../../../src/services/config/ProfileConfig.js"
import { recordingBackends } from "../../support/backends.js"
import { stopDiskClock } from "../../support/diskClock.js"
import { eventually, makeWorld } from "../../support/world.js"

const open = (files, variables) => {
  const world = makeWorld(files, variables)
  const hermes = world.library({ backends: recordingBackends().backends })
  const secret = (name) =>
    hermes.run(
      Effect.flatMap(SecretScope, ({ get }) =>
        Effect.map(get(name), (found) => Option.getOrUndefined(Option.map(found, Redacted.value)))
      )
    )
  return { ...world, ...hermes, secret, backend: async () => (await hermes.sh("true")).backend }
}

describe("in a running process", () => {
  it("an edit counts for the next command, in a sandbox of the new policy", async () => {
    const { write, sh, backend } = open({})
    await sh("export OLD=1")
    write("hermes/config.yaml", "terminal: {backend: docker}")
    expect([await backend(), (await sh("echo [$OLD]")).stdout]).toEqual(["docker", "[]\n"])
  })

  it("a link to nothing that takes the place of no file stops commands, as it does at the start", async () => {
    const { path, backend, refusal } = open({})
    await backend()
    symlinkSync(path("unmounted/config.yaml"), path("hermes/config.yaml"))
    expect((await refusal("true")).message).toContain("a link to a missing file")
  })

  it.each([
    ["emptied", ({ write }) => write("hermes/config.yaml", "")],
    ["removed", ({ path }) => rmSync(path("hermes/config.yaml"))]
  ])("a file that is %s on the way to being saved never means local", async (_, beginSave) => {
    const world = open({ "hermes/config.yaml": "terminal: {backend: docker}" })
    await world.backend()
    // The save ends just as the reader starts to wait for the file to be still.
    const { setTimeout } = globalThis
    const timers = vi.spyOn(globalThis, "setTimeout").mockImplementation((task, millis) => {
      if (millis > 0 && millis <= 250) {
        timers.mockRestore()
        world.write("hermes/config.yaml", "terminal: {backend: docker, timeout: 5}")
      }
      return setTimeout(task, millis)
    })
    onTestFinished(() => timers.mockRestore())
    beginSave(world)
    expect(await world.backend()).toBe("docker")
  })

  it("an edit counts although it leaves the file's size and times as they were", async () => {
    const { path, write, backend } = open({ "hermes/config.yaml": "terminal: {backend: local }" })
    stopDiskClock(path("hermes/config.yaml"))
    expect(await backend()).toBe("local")
    write("hermes/config.yaml", "terminal: {backend: docker}")
    expect(await backend()).toBe("docker")
  })

  it("a command that waited for its turn runs under the policy of that moment", async () => {
    const world = open({})
    const first = world.sh("touch started; until [ -e go ]; do sleep 0.02; done")
    await eventually(() => world.exists("project/started"))
    const second = world.backend()
    // Nothing on its way to the queue waits for the outside world.
    await setImmediate()
    world.write("managed/config.yaml", "terminal: {backend: docker}")
    world.write("project/go", "")
    expect([(await first).backend, await second]).toEqual(["local", "docker"])
  })

  it("a profile that breaks refuses commands, keeps its last good model, and recovers", async () => {
    const { write, run, refusal, backend } = open({ "hermes/config.yaml": "model: good" })
    await backend()
    write("hermes/config.yaml", "model: [")
    expect(await refusal("true")).toMatchObject({ _tag: "PolicyUnavailable", line: 1 })
    expect((await run(Effect.flatMap(ProfileConfig, (config) => config.resolution))).settings["model.default"]).toBe(
      "good"
    )
    write("hermes/config.yaml", "")
    expect(await backend()).toBe("local")
  })

  it.each(["terminal: [", "terminal: {backend: docker, docker_network: flase}"])(
    "a managed file that turns into %j stops commands until it is mended",
    async (text) => {
      const pins = "terminal: {backend: docker, docker_network: false}"
      const { write, backend, refusal } = open({ "managed/config.yaml": pins })
      await backend()
      write("managed/config.yaml", text)
      expect((await refusal("true")).message).toMatch(/unavailable.*managed\/config\.yaml:1/)
      write("managed/config.yaml", pins)
      expect(await backend()).toBe("docker")
    }
  )

  it("a rotated secret and a withdrawn grant reach a session that is open", async () => {
    const { write, sh } = open({
      "hermes/config.yaml": "terminal: {env_passthrough: [MY_TOKEN]}",
      "hermes/.env": "MY_TOKEN=one"
    })
    const seen = async () => (await sh("export MINE=${MINE}x; echo $MINE $MY_TOKEN")).stdout
    expect(await seen()).toBe("x one\n")
    write("hermes/.env", "MY_TOKEN=two")
    expect(await seen()).toBe("xx two\n")
    write("hermes/config.yaml", "")
    expect(await seen()).toBe("xxx\n")
  })

  it("a .env that turns unreadable under a pin loses no key and warns once, while a readable one does lose keys", async () => {
    const world = open(
      { "managed/config.yaml": "terminal: {backend: local}", "hermes/.env": "A=file\nB=file" },
      { C: "injected" }
    )
    const secrets = async () => [await world.secret("A"), await world.secret("B"), await world.secret("C")]
    expect(await secrets()).toEqual(["file", "file", "injected"])
    const uid = world.unprivileged()
    chmodSync(world.path("hermes/.env"), 0)
    if (uid !== undefined) process.seteuid(uid)
    try {
      expect([await secrets(), await secrets()]).toEqual(Array(2).fill(["file", "file", "injected"]))
    } finally {
      if (uid !== undefined) process.seteuid(0)
    }
    expect(world.warnings).toEqual([expect.stringContaining("hermes/.env")])
    chmodSync(world.path("hermes/.env"), 0o600)
    world.write("hermes/.env", "A=file")
    expect(await secrets()).toEqual(["file", undefined, "injected"])
  })
})

describe("the managed directory", () => {
  const system = {
    "etc/config.yaml": "terminal: {backend: docker}",
    "managed/config.yaml": "terminal: {backend: local}"
  }

  it("is the system's unless HERMES_MANAGED_DIR moves it", async () => {
    expect([await open(system).backend(), await open(system, { HERMES_MANAGED_DIR: " " }).backend()]).toEqual([
      "local",
      "docker"
    ])
  })

  it("counts as soon as it is made", async () => {
    const { backend, write } = open({}, { HERMES_MANAGED_DIR: "" })
    expect([await backend(), await backend()]).toEqual(["local", "local"])
    write("etc/config.yaml", "terminal: {backend: docker}")
    expect(await backend()).toBe("docker")
  })

  it("cannot be moved once the system's has the enforce marker", async () => {
    const { backend, warnings } = open({ ...system, "etc/enforce": "" })
    expect([await backend(), warnings]).toEqual([
      "docker",
      [expect.stringContaining("HERMES_MANAGED_DIR has no effect")]
    ])
  })
})

it("another profile's .env is not taken for a project's", async () => {
  const world = makeWorld({
    "hermes/.env": "A=default",
    "hermes/profiles/work/.env": "",
    "hermes/profiles/home/.env": "A=home"
  })
  for (const cwd of ["hermes", "hermes/profiles/home"]) {
    expect((await world.library({ profile: "work", cwd: world.path(cwd) }).sh("echo [$A]")).stdout).toBe("[]\n")
  }
})
