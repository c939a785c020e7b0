import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { afterAll, describe, expect, inject, it, onTestFinished, vi } from "vitest"
import { latch } from "../../../src/layers/os/latch.js"
import { backend } from "../../../src/layers/sandbox/modal/BackendModal.js"
import { Notices } from "../../../src/services/Notices.js"
import { conforms } from "../../support/conformance.js"
import { startModal } from "../../support/modal.js"
import { processesOf } from "../../support/modalRouter.js"
import { refusal, throttled } from "../../support/modalWire.js"
import { resolveFrom } from "../../support/resolution.js"
import { dotenv, eventually, makeWorld, sleeper } from "../../support/world.js"

let shared: Awaited<ReturnType<typeof startModal>> | undefined
afterAll(() => shared?.stop())
conforms("modal", async () => {
  shared = await startModal()
  return shared.account()
})

/** Every profile here names the stand-in, so the SDK never dials its default address. */
const setUp = async (variables = {}) => {
  const modal = await startModal()
  // Hooks run last first, so it outlives the world.
  onTestFinished(modal.stop)
  const account = modal.account()
  const world = makeWorld({ "hermes/.env": dotenv({ ...account, ...variables }) })
  /** One command in a hermes that then exits. */
  const once = async (command, options) => {
    const hermes = world.library(options)
    const result = await hermes.sh(command).finally(() => hermes.runtime.dispose())
    return { ...result, warnings: hermes.warnings }
  }
  const { sandbox } = resolveFrom({ env: world.read("hermes/.env") }).policy ?? {}
  return { modal, account, world, once, spec: { ...sandbox, ledgers: world.path("hermes/sandboxes/modal") } }
}

const fail = (error) => () => Promise.reject(error)
const run = Effect.runPromise

/** The backend alone, with no pool or shell above it. */
const openDirectly = async (spec, claim = {}) => {
  const scope = await run(Scope.make())
  const close = () => run(Scope.close(scope, Exit.void))
  onTestFinished(close)
  const whole = {
    digest: "a".repeat(32),
    installation: "mine",
    owner: "default",
    isHeldElsewhere: Effect.succeed(false),
    ...claim
  }
  const notices = { warn: () => Effect.void, inform: () => Effect.void }
  const sandbox = await run(
    backend.open(spec, whole).pipe(Scope.extend(scope), Effect.provideService(Notices, notices))
  )
  const sh = async (script) => (await run(sandbox.spawn(["sh", "-c", script]))).status
  return { sandbox, sh, close }
}

describe("settings", () => {
  it("creates the sandbox with the original's defaults, and an end that needs no hermes", async () => {
    const { modal, once } = await setUp()
    expect(await once("true")).toMatchObject({ exitCode: 0, warnings: [] })
    expect(modal.sandboxes).toMatchObject([
      {
        from: "nousresearch/hermes-sandbox:desktop",
        definition: {
          timeoutSecs: 86_400,
          idleTimeoutSecs: 300,
          resources: { milliCpu: 1000, milliCpuMax: 1000, memoryMb: 5120, memoryMbMax: 5120 }
        }
      }
    ])
  })

  it("passes on what is chosen, and warns of the disk", async () => {
    const { modal, once } = await setUp({
      TERMINAL_MODAL_IMAGE: "python:3.13",
      TERMINAL_MODAL_MODE: "direct",
      TERMINAL_CONTAINER_CPU: 0.5,
      TERMINAL_CONTAINER_MEMORY: 0,
      TERMINAL_CONTAINER_DISK: 1000,
      TERMINAL_LIFETIME_SECONDS: 90.5,
      MODAL_ENVIRONMENT: "staging"
    })
    expect((await once("true")).warnings.join()).toContain("terminal.container_disk has no effect")
    expect(modal.sandboxes).toMatchObject([
      { from: "python:3.13", definition: { idleTimeoutSecs: 91, resources: { milliCpuMax: 500, memoryMbMax: 0 } } }
    ])
    expect(modal.calls.find(({ method }) => method === "appGetOrCreate").request.environmentName).toBe("staging")
  })

  it.each([
    ["modal_mode: managed", /modal_mode is managed.*Set it to direct/],
    ['modal_image: "a\\nRUN true"', /modal_image must name an image/]
  ])("has no policy for %s", (line, message) => {
    expect(resolveFrom({ config: `terminal: {backend: modal, ${line}}` }).unavailable.message).toMatch(message)
  })

  it("takes an unknown mode for auto, with a warning", () => {
    const { policy, warnings } = resolveFrom({ config: "terminal: {backend: modal, modal_mode: drect}" })
    expect([policy.backend, warnings.join()]).toEqual(["modal", expect.stringContaining("modal_mode")])
  })

  it.each([
    [".", "/root"],
    ["app", "/root/app"],
    ["/srv", "/srv"]
  ])("judges the first command in cwd %s as if in %s", (cwd, expected) => {
    const { approvals } = resolveFrom({ config: `terminal: {backend: modal, cwd: ${cwd}}` })
    const more = { hasInput: false, gatewayPids: [] }
    expect(approvals.surroundings(undefined, more)).toMatchObject({ cwd: expected, home: "/root" })
  })
})

describe("lifecycle", () => {
  it("restores the files in the next process, and keeps one snapshot that never expires", async () => {
    const { modal, world, once } = await setUp()
    world.write("hermes/modal_snapshots.json", '{"default": "im-original"}')
    await once("echo one > 'my file'")
    await once("echo two >> 'my file'")
    expect(await once("cat 'my file'")).toMatchObject({ stdout: "one\ntwo\n", warnings: [] })
    expect(modal.running()).toEqual([])
    expect(modal.snapshots().map((id) => modal.images.get(id).ttlSeconds)).toEqual([-1])
    expect(world.read("hermes/modal_snapshots.json")).toBe('{"default": "im-original"}')
  })

  it("carries files over a change of limits, but not to another image or profile", async () => {
    const { world, account, once } = await setUp()
    const withSetting = (name, value) => ({ environment: { ...world.environment, [name]: value } })
    await once("echo one > file")
    await once("echo two >> file", withSetting("TERMINAL_CONTAINER_CPU", "2"))
    expect((await once("cat file")).stdout).toBe("one\ntwo\n")
    expect((await once("ls", withSetting("TERMINAL_MODAL_IMAGE", "debian"))).stdout).toBe("")
    world.write("hermes/profiles/work/.env", dotenv(account))
    expect((await world.library().sh("ls", { profile: "work" })).stdout).toBe("")
  })

  it("gives each session a sandbox that ends with it when not persistent", async () => {
    const { modal, world } = await setUp({ TERMINAL_CONTAINER_PERSISTENT: false })
    const hermes = world.library()
    await hermes.sh("touch file", { session: "one" })
    expect((await hermes.sh("ls", { session: "two" })).stdout).toBe("")
    expect(modal.running()).toHaveLength(2)
    await hermes.runtime.dispose()
    expect([modal.running(), modal.snapshots(), world.exists("hermes/sandboxes")]).toEqual([[], [], false])
  })

  it("makes one sandbox for two that race, and leaves it to the last", async () => {
    const { modal, world } = await setUp()
    const both = latch()
    let asked = 0
    modal.intercept("sandboxCreateV2", (proceed) => {
      if (++asked === 2) both.open()
      return both.promise.then(proceed)
    })
    const [one, two] = [world.library(), world.library()]
    await Promise.all([one.sh("touch one"), two.sh("touch two")])
    await one.runtime.dispose()
    expect((await two.sh("ls")).stdout).toBe("one\ntwo\n")
    expect([modal.sandboxes.length, modal.snapshots().length]).toEqual([1, 0])
    await two.runtime.dispose()
    expect([modal.running().length, modal.snapshots().length]).toEqual([0, 1])
  })

  it("is saved when two leave at once, each seeing the other's hold", async () => {
    const { modal, spec } = await setUp()
    const held = { isHeldElsewhere: Effect.succeed(true) }
    const opened = [await openDirectly(spec, held), await openDirectly(spec, held)]
    await Promise.all(opened.map(({ close }) => close()))
    expect([modal.running().length, modal.snapshots().length]).toEqual([0, 1])
  })

  it.each([["stays"], ["leaves"]])("loses nothing of one who comes during the snapshot and %s", async (what) => {
    const { modal, world, once } = await setUp()
    const [taken, finish] = [latch(), latch()]
    modal.intercept("taskSnapshotFilesystem", async (proceed) => {
      const response = await proceed()
      modal.intercept("taskSnapshotFilesystem")
      taken.open()
      return finish.promise.then(() => response)
    })
    const first = once("touch one")
    await taken.promise
    const second = world.library()
    await second.sh("touch two")
    if (what === "leaves") await second.runtime.dispose()
    finish.open()
    expect((await first).warnings).toEqual([])
    expect(modal.running()).toHaveLength(what === "stays" ? 1 : 0)
    await second.runtime.dispose()
    expect((await once("ls")).stdout).toBe("one\ntwo\n")
    expect(modal.snapshots()).toHaveLength(1)
  })

  it("leaves the sandbox up when the snapshot fails, and deletes an old snapshot at a later try", async () => {
    const { modal, once } = await setUp()
    modal.intercept("taskSnapshotFilesystem", fail(refusal("FAILED_PRECONDITION", "Too large")))
    expect((await once("touch file")).warnings.join()).toMatch(/not saved.*Too large/)
    modal.intercept("taskSnapshotFilesystem")
    expect(await once("ls")).toMatchObject({ stdout: "file\n", warnings: [] })
    modal.intercept("imageDelete", fail(refusal("FAILED_PRECONDITION", "Busy")))
    await once("true")
    expect(modal.snapshots()).toHaveLength(2)
    modal.intercept("imageDelete")
    await once("true")
    expect(modal.snapshots()).toHaveLength(1)
  })

  it("says so when the snapshot is gone, and refuses a record that it cannot read", async () => {
    const { modal, world, once, spec } = await setUp()
    await once("touch file")
    modal.images.delete(modal.snapshots()[0])
    expect(await once("ls")).toMatchObject({
      stdout: "",
      warnings: [expect.stringContaining("no longer has the snapshot")]
    })
    const ledger = `${spec.ledgers}/${fs.readdirSync(spec.ledgers)[0]}`
    fs.writeFileSync(ledger, '{"version": 2}')
    expect((await world.library().refusal("true")).message).toContain(
      `${ledger} is unreadable, damaged or from a newer`
    )
    expect(fs.readFileSync(ledger, "utf8")).toBe('{"version": 2}')
  })

  it("lists, stops and removes this installation's sandboxes and no others", async () => {
    const { modal, spec } = await setUp()
    const throwaway = { ...spec, lifetime: "session" }
    const inventory = (use) => run(Effect.scoped(Effect.flatMap(backend.inventory(spec, "mine"), use)))
    const list = async () => (await inventory((it) => it.list)).sort((a, b) => a.digest.localeCompare(b.digest))
    expect(await list()).toEqual([])
    const kept = await openDirectly(spec)
    await kept.sh("touch file")
    for (const letter of "bc") await openDirectly(throwaway, { digest: letter.repeat(32), owner: "work" })
    await (await openDirectly(spec, { digest: "d".repeat(32), installation: "theirs" })).close()
    await openDirectly(throwaway, { digest: "e".repeat(32), installation: "theirs" })
    const records = await list()
    expect(records).toMatchObject([
      { id: `hermes-${"a".repeat(32)}`, state: "running", persistent: true, image: spec.image, owner: "default" },
      { state: "running", persistent: false, owner: "work", createdAt: expect.any(Number) },
      { digest: "c".repeat(32) }
    ])
    for (const record of records) await inventory((it) => it.stop(record))
    expect(await list()).toMatchObject([{ digest: "a".repeat(32), state: "stopped" }])
    expect(await kept.sh("test -f file")).toBe(0)
    for (const letter of "ade") await inventory((it) => it.remove({ ...records[0], digest: letter.repeat(32) }))
    expect(await list()).toEqual([])
    expect([modal.running().map(({ name }) => name), modal.snapshots().length]).toEqual([
      [`hermes-${"e".repeat(32)}`],
      1
    ])
  })
})

describe("credentials", () => {
  it("uses each profile's own account, and nothing of the process's environment", async () => {
    const { modal, account, world } = await setUp({ TERMINAL_ENV_PASSTHROUGH: '["MODAL_TOKEN_SECRET"]' })
    const decoy = await startModal()
    onTestFinished(decoy.stop)
    onTestFinished(() => vi.unstubAllEnvs())
    const ambient = { ...decoy.account(), MODAL_ENVIRONMENT: "ambient", MODAL_SANDBOX_V2: "0", MODAL_LOGLEVEL: "bad" }
    for (const [name, value] of Object.entries(ambient)) vi.stubEnv(name, value)
    const work = modal.account()
    world.write("hermes/profiles/work/.env", dotenv(work))
    world.write("hermes/profiles/bare/.env", dotenv({ ...work, MODAL_TOKEN_ID: "", MODAL_TOKEN_SECRET: "" }))
    const environment = process.env
    const hermes = world.library()
    const outputs = await Promise.all([hermes.sh("env"), hermes.sh("env", { profile: "work" })])
    expect((await hermes.refusal("true", { profile: "bare" })).message).toContain("has no MODAL_TOKEN_ID")
    const tokenOf = (owner) =>
      modal.sandboxes.find(({ tags }) => tags.some(({ tagValue }) => tagValue === owner)).workspace.tokenId
    expect(["default", "work"].map(tokenOf)).toEqual([account.MODAL_TOKEN_ID, work.MODAL_TOKEN_ID])
    expect(decoy.calls).toEqual([])
    expect(process.env).toBe(environment)

    const sent = modal.calls.map(({ request }) => `${JSON.stringify(request)}${Buffer.from(request.data ?? "")}`)
    const inside = [...sent, ...outputs.map(({ stdout }) => stdout)].join()
    expect(inside).toContain("MODAL_TASK_ID=")
    for (const { MODAL_TOKEN_ID, MODAL_TOKEN_SECRET } of [account, work]) {
      expect(inside).not.toMatch(new RegExp(`${MODAL_TOKEN_ID}|${MODAL_TOKEN_SECRET}`))
    }
  })

  it("gives another profile none of the launching shell's variables", async () => {
    const { modal, account, world } = await setUp()
    const { MODAL_TOKEN_SECRET, ...rest } = account
    world.write("hermes/profiles/work/.env", dotenv(rest))
    const hermes = world.library({ environment: { ...world.environment, MODAL_TOKEN_SECRET } })
    expect((await hermes.refusal("true", { profile: "work" })).message).toContain("has no MODAL_TOKEN_SECRET")
    expect(modal.calls).toEqual([])
  })
})

describe("faults", () => {
  it.each([
    [
      { MODAL_TOKEN_SECRET: "as-wrong-secret" },
      /refused the token \(Token \*\*\* is not valid\)\. Check MODAL_TOKEN_ID/
    ],
    [{ MODAL_TOKEN_SECRET: "as-wrong-sécret" }, /MODAL_TOKEN_SECRET holds a space or another character/],
    [{ MODAL_ENVIRONMENT: "nope" }, /Environment 'nope' not found.*Check MODAL_ENVIRONMENT/],
    [{ MODAL_SERVER_URL: "127.0.0.1:1" }, /MODAL_SERVER_URL must be an https/],
    [{ MODAL_SERVER_URL: "http://me:as-wrong@127.0.0.1:1" }, /MODAL_SERVER_URL must be an https/],
    [
      { TERMINAL_MODAL_IMAGE: "missing:1" },
      /cannot build the image missing:1 .*manifest unknown.*Set terminal.modal_image/
    ],
    [{ TERMINAL_MODAL_IMAGE: "no-bash" }, /the image has no bash: set terminal.modal_image/],
    [{ TERMINAL_CONTAINER_CPU: 500 }, /CPU request out of bounds.*Check terminal.container_cpu/]
  ])("names the cause and the fix for %j", async (variables, message) => {
    const { modal, world } = await setUp(variables)
    const hermes = world.library()
    const error = await hermes.refusal(`touch ${world.path("marker")}`)
    await hermes.runtime.dispose()
    expect([error._tag, error.message]).toEqual(["BackendFailed", expect.stringMatching(message)])
    expect(error.message).not.toMatch(/as-wrong|\n/)
    expect([world.exists("marker"), modal.running()]).toEqual([false, []])
  })

  it("waits out a short rate limit, and reports a long one", async () => {
    const { modal, world } = await setUp()
    const hermes = world.library()
    modal.intercept("sandboxCreateV2", fail(throttled(600)))
    expect((await hermes.refusal("true")).message).toMatch(/rate limit or quota is reached \(Too many requests\)/)
    modal.intercept("sandboxCreateV2", () => modal.intercept("sandboxCreateV2") && Promise.reject(throttled(0.1)))
    expect((await hermes.sh("echo up")).stdout).toBe("up\n")
  })

  it("reports a sandbox that dies under a command, runs that once, and makes another", async () => {
    const { modal, world, once } = await setUp()
    await once("touch saved")
    const hermes = world.library()
    const sleep = sleeper()
    const lost = hermes.refusal(`touch unsaved; echo ran >> ${world.path("count")}; ${sleep.command}`)
    await eventually(() => sleep.count() === 1)
    modal.kill(modal.running()[0])
    expect((await lost).message).toMatch(/unknown/)
    expect((await hermes.sh("ls")).stdout).toBe("saved\n")
    expect([world.read("count"), hermes.warnings]).toEqual([
      "ran\n",
      [expect.stringContaining("ended before it was saved")]
    ])
  })

  it("runs a process once when the sandbox dies before its start is answered", async () => {
    const { modal, world, spec } = await setUp()
    const { sh } = await openDirectly(spec)
    modal.intercept("taskExecStart", async (proceed) => {
      modal.intercept("taskExecStart")
      await proceed()
      await eventually(() => processesOf(modal.sandboxes[0]).length >= 3)
      modal.kill(modal.sandboxes[0])
      throw refusal("NOT_FOUND", "The task has ended")
    })
    expect(await sh(`echo ran >> ${world.path("count")}; exit 3`)).toBe(3)
    expect([world.read("count"), modal.sandboxes.length]).toEqual(["ran\n", 2])
  })

  it("runs a command once when the answer to its sending is lost", async () => {
    const { modal, world } = await setUp()
    const hermes = world.library()
    await hermes.sh("true")
    modal.intercept("taskExecStdinWrite", async (proceed) => {
      modal.intercept("taskExecStdinWrite")
      await proceed()
      throw refusal("UNAVAILABLE", "Connection dropped")
    })
    await hermes.sh("echo ran >> count")
    expect((await hermes.sh("cat count")).stdout).toBe("ran\n")
  })

  it("lets a keeper that was cut off end its own processes, and spare later ones", async () => {
    const { modal, spec } = await setUp()
    const cut = latch()
    modal.intercept("taskExecWait", () => {
      modal.intercept("taskExecWait")
      return cut.promise.then(fail(refusal("NOT_FOUND", "Lost")))
    })
    const { sandbox, sh } = await openDirectly(spec)
    const early = await run(sandbox.spawn(["cat"]))
    const [keeper] = modal.sandboxes[0].execs.values()
    const delivered = latch()
    modal.intercept("taskExecStdinWrite", (proceed, { eof, execId }) =>
      eof && modal.sandboxes[0].execs.get(execId) === keeper ? delivered.promise.then(proceed) : proceed()
    )
    cut.open()
    await eventually(
      async () =>
        (await sh("true")) === 0 &&
        modal.calls.some(
          ({ request }) => request.commandArgs?.at(-2)?.endsWith(".2") && request.commandArgs.at(-1) === "120"
        )
    )
    const late = await run(sandbox.spawn(["sh", "-c", "echo up; read -r status; exit $status"]))
    await late.stdout[Symbol.asyncIterator]().next()
    delivered.open()
    await keeper.exit
    await late.write(Buffer.from("7\n"))
    expect([await early.status, await late.status, modal.sandboxes.length]).toEqual([0, 7, 1])
  })

  it("renews its lease while it lives", async () => {
    const { modal, spec } = await setUp()
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] })
    onTestFinished(() => vi.useRealTimers())
    await openDirectly(spec)
    const [keeper] = modal.sandboxes[0].execs.values()
    vi.advanceTimersByTime(60_000)
    await eventually(() => keeper.written === 3)
    expect(keeper.child.exitCode).toBe(null)
  })
})

describe("the command line", () => {
  it("streams a command's bytes and status, whatever ~/.modal.toml says", async () => {
    const { modal, account, world } = await setUp()
    const decoy = await startModal()
    onTestFinished(decoy.stop)
    const { MODAL_SERVER_URL, MODAL_TOKEN_ID, MODAL_TOKEN_SECRET } = decoy.account()
    const toml = `server_url="${MODAL_SERVER_URL}"\ntoken_id="${MODAL_TOKEN_ID}"\ntoken_secret="${MODAL_TOKEN_SECRET}"`
    world.write("home/.modal.toml", `[me]\nactive=true\nenvironment="ambient"\n${toml}\n`)
    const input = Buffer.alloc(5_000_000, Buffer.from([0, 255, 10, 248, 1]))
    const { status, out, stderr } = await world.start(["exec", "--", "cat; exit 3"], { input }).done
    expect([status, out.equals(input), stderr]).toEqual([3, true, ""])
    expect([modal.running().length, modal.snapshots().length]).toEqual([0, 1])
    expect((await world.hermes("config")).stdout).toMatch(/terminal\.modal_image +nousresearch/)

    world.write("hermes/.env", dotenv({ TERMINAL_ENV: "modal", MODAL_SERVER_URL: account.MODAL_SERVER_URL }))
    expect(await world.hermes("exec", "--", "true")).toMatchObject({
      status: 125,
      stderr: expect.stringContaining("has no MODAL_TOKEN_ID and no MODAL_TOKEN_SECRET")
    })
    expect(decoy.calls).toEqual([])
  })

  it("exits 125 when the service is down", async () => {
    const { modal, world } = await setUp()
    modal.stop()
    expect(await world.hermes("exec", "--", "true")).toMatchObject({
      status: 125,
      stderr: expect.stringMatching(/^[^\n]*cannot reach Modal at http:\/\/127.*ECONNREFUSED[^\n]*\n$/)
    })
  })

  it("names the install command when the SDK is missing", async () => {
    const { world } = await setUp()
    const filter = (path) => !path.endsWith("/node_modules")
    fs.cpSync(dirname(inject("cli")), world.path("bin"), { recursive: true, filter })
    const prefix = ["sh", "-c", `node=$1; shift 2; exec "$node" ${world.path("bin/hermes.cjs")} "$@"`, "sh"]
    expect(
      await world.start(["exec", "--set", "security.allow_lazy_installs=false", "--", "true"], { prefix }).done
    ).toMatchObject({
      status: 125,
      stderr: expect.stringMatching(/npm install modal@0\.11\.2.*lazy installs disabled/)
    })
  })

  it("lets the sandbox fall idle after SIGKILL, and the next process save it", async () => {
    const { modal, world, once } = await setUp()
    // The keeper's last argument is its patience, in seconds. Until the kill, we beat as often as that needs.
    let beats: NodeJS.Timeout | undefined
    onTestFinished(() => clearInterval(beats))
    modal.intercept("taskExecStart", async (proceed, { commandArgs, execId }) => {
      modal.intercept("taskExecStart")
      commandArgs.splice(-1, 1, "2")
      await proceed()
      beats = setInterval(() => modal.sandboxes[0].execs.get(execId).child.stdin.write("\n"), 100)
    })
    const sleep = sleeper()
    const { child, done } = world.start(["exec", "--", `touch file; ${sleep.command}`])
    await eventually(() => sleep.count() === 1)
    child.kill("SIGKILL")
    await done
    clearInterval(beats)
    await eventually(() => processesOf(modal.sandboxes[0]).length === 0)
    expect(await once("ls")).toMatchObject({ stdout: "file\n", warnings: [] })
    expect([modal.sandboxes.length, modal.running().length, modal.snapshots().length]).toEqual([1, 0, 1])
  })
})

it("gives Modal's firewall the network policy, and keeps the files when that changes", async () => {
  const { modal, world, once } = await setUp()
  for (const network of [{}, { mode: "allowlist", allow: ["*.a.test", "10.0.0.0/8"] }, { mode: "off" }]) {
    world.write("hermes/config.yaml", JSON.stringify({ network }))
    expect((await once("printf x >>kept; cat kept")).stdout).toHaveLength(modal.sandboxes.length)
  }
  const [open, blocked, allowlist] = [1, 2, 3]
  expect(modal.sandboxes.map(({ definition }) => definition.networkAccess)).toMatchObject([
    { networkAccessType: open },
    { networkAccessType: allowlist, allowedDomains: ["*.a.test"], allowedCidrs: ["10.0.0.0/8"] },
    { networkAccessType: blocked }
  ])
})
