/** What every backend on a hosted service must do, against its stand-in. */

import { execFile } from "node:child_process"
import { cpSync } from "node:fs"
import { dirname } from "node:path"
import { promisify } from "node:util"
import * as Effect from "effect/Effect"
import { afterAll, describe, expect, inject, it, onTestFinished } from "vitest"
import { withProfile } from "../../src/index.js"
import * as BackendsBuiltIn from "../../src/layers/sandbox/BackendsBuiltIn.js"
import { Backends } from "../../src/services/sandbox/Backends.js"
import { TerminalScope } from "../../src/services/terminal/TerminalScope.js"
import { conforms } from "./conformance.js"
import { itOnce } from "./size.js"
import { dotenv, eventually, makeWorld, sleeper } from "./world.js"

/** A world whose default profile uses a new stand-in. A variable that is `undefined` is left out. */
export const hostedWorld = async (standIn, variables = {}, files = {}) => {
  const service = await standIn()
  // Hooks run in reverse, so the service outlasts the world.
  onTestFinished(service.close)
  const own = Object.entries({ ...service.variables, TERMINAL_AUTO_SOURCE_BASHRC: "false", ...variables }).filter(
    ([, value]) => value !== undefined
  )
  const world = makeWorld({ "hermes/.env": dotenv(Object.fromEntries(own)), ...files })
  const sent = (pattern) => service.requests.filter(({ line }) => pattern.test(line))
  return { service, world, sent, hermes: world.library() }
}

/** What approvals assume of a session that has not started. */
export const expectedPlaces = async (hermes) => {
  const { approvals } = await hermes.run(Effect.flatMap(TerminalScope, ({ policy }) => policy))
  return approvals.surroundings(undefined, { hasInput: false, gatewayPids: [] })
}

/** `calls` holds a pattern for each of the service's requests to create, run, write input and stop. */
export const behavesAsHosted = ({ backend, standIn, keyVariable, addressVariable, imageVariable, calls }) => {
  let shared: { close: () => void; variables: object } | undefined
  afterAll(() => shared?.close())
  conforms(backend, async () => {
    shared = await standIn()
    return shared.variables
  })

  const open = (variables?, files?) => hostedWorld(standIn, variables, files)
  const itHere = itOnce(backend === "daytona")
  const throwaway = { TERMINAL_CONTAINER_PERSISTENT: "false" }
  const outputOf = async (running) => (await running).stdout

  describe(`the life of a ${backend} sandbox`, () => {
    itOnce(backend !== "daytona")(
      "through the command line: exact streams, a stop at the end, and the same files next time",
      async () => {
        const { service, world, sent } = await open()
        const bytes = Buffer.from(Array.from({ length: 1024 }, (_, index) => index % 256))
        const first = await world.start(["exec", "--", "tee kept; echo é >&2; exit 7"], { input: bytes }).done
        expect(first).toMatchObject({ status: 7, out: bytes, stderr: "é\n" })
        expect(service.states()).toEqual(["stopped"])
        expect(await world.hermes("exec", "--", "cat kept")).toMatchObject({ status: 0, out: bytes })
        expect(sent(calls.create)).toHaveLength(1)
      }
    )

    itHere("is made once for two that race, and runs until the last of them lets go", async () => {
      const { service, world, hermes } = await open()
      const other = world.library()
      const homes = await Promise.all([hermes, other].map((one) => outputOf(one.sh("echo $HOME"))))
      expect(homes).toEqual(Array(2).fill(`${service.sandboxes[0].computer.home}\n`))
      await other.runtime.dispose()
      expect(service.states()).toEqual(["running"])
      expect(await outputOf(hermes.sh("echo on"))).toBe("on\n")
      await hermes.runtime.dispose()
      expect(service.states()).toEqual(["stopped"])
    })

    itOnce(backend !== "daytona")(
      "keeps its files under another lifetime_seconds, and stops when two let go at once",
      async () => {
        const { service, world, hermes } = await open()
        await hermes.sh("touch kept")
        const other = world.library({ environment: { ...world.environment, TERMINAL_LIFETIME_SECONDS: "900" } })
        expect(await outputOf(other.sh("ls"))).toBe("kept\n")
        await Promise.all([hermes, other].map(({ runtime }) => runtime.dispose()))
        expect([service.states(), hermes.warnings, other.warnings]).toEqual([["stopped"], [], []])
      }
    )

    itHere("is one session's alone, and is deleted, when it is not persistent", async () => {
      const { service, hermes } = await open(throwaway)
      await hermes.sh("touch mine")
      expect(await outputOf(hermes.sh("ls", { session: "other" }))).toBe("")
      expect(service.states()).toEqual(["running", "running"])
      await hermes.runtime.dispose()
      expect(service.states()).toEqual([])
    })

    it.each([
      ["stops", "expire", {}, "ran\n"],
      ["is deleted", "remove", {}, ""],
      ["stops and is not persistent", "expire", throwaway, ""]
    ])("comes back after it %s mid-command, and nothing runs twice", async (_, end, variables, kept) => {
      const { service, hermes } = await open(variables)
      const sleep = sleeper()
      const lost = hermes.refusal(`echo ran >> runs; ${sleep.command}`)
      await eventually(() => sleep.count() === 1)
      service[end](service.sandboxes[0])
      expect((await lost)._tag).toBe("OutcomeUnknown")
      expect(await outputOf(hermes.sh("cat runs; echo next"))).toBe(`${kept}next\n`)
      expect(service.states()).toEqual(["running"])
    })

    it("is listed, stopped and removed, over several pages, and no one else's is", async () => {
      const { service, hermes } = await open()
      await hermes.sh("true")
      const [{ name, labels }] = service.sandboxes
      for (const id of ["b", "c"]) service.plant(id, { ...labels, "hermes-digest": id })
      service.plant("stranger", { ...labels, "hermes-installation": "another" })
      service.plant("hermes-default", { hermes_task_id: "default" })
      const use = (action) =>
        hermes.runtime.runPromise(
          Effect.gen(function* () {
            const { sandbox } = yield* (yield* TerminalScope).policy
            return yield* action(yield* (yield* Backends).inventory(sandbox))
          }).pipe(Effect.scoped, Effect.provide(BackendsBuiltIn.layer), withProfile())
        )
      const records = await use(({ list }) => list)
      expect(records.map(({ id }) => id)).toEqual([name, "b", "c"])
      expect(records[0]).toEqual({
        backend,
        id: name,
        digest: name.replace("hermes-", ""),
        owner: "default",
        state: "running",
        persistent: true,
        image: expect.stringContaining("sandbox"),
        createdAt: expect.any(Number)
      })
      const stranger = { ...records[0], id: "stranger" }
      await use(({ stop, remove }) =>
        Effect.all([...[records[1], records[1], stranger].map(stop), ...[records[2], records[2], stranger].map(remove)])
      )
      expect(service.states()).toEqual(["running", "stopped", "running", "running"])
      expect((await use(({ list }) => list)).map(({ state }) => state)).toEqual(["running", "stopped"])
    })

    it("is neither used nor stopped when its name is someone else's", async () => {
      const { service, world, hermes } = await open()
      await hermes.sh("true")
      service.sandboxes[0].labels = {}
      const other = world.library()
      expect((await other.refusal("true")).message).toContain("is not ours")
      await Promise.all([hermes, other].map(({ runtime }) => runtime.dispose()))
      expect(service.states()).toEqual(["running"])
    })
  })

  describe(`requests to ${backend}`, () => {
    it("are one for a warm command", async () => {
      const { service, hermes } = await open()
      await hermes.sh("true")
      const counts = []
      for (let turn = 0; turn < 5; turn++) {
        service.requests.length = 0
        expect(await outputOf(hermes.sh(`echo ${turn}`))).toBe(`${turn}\n`)
        expect(service.requests.filter(({ line }) => !calls.input.test(line))).toEqual([])
        counts.push(service.requests.length)
      }
      // On a busy machine a turn may add one, to cut off a stream that is slow to close.
      expect(counts.sort()[2]).toBe(1)
    })

    it("run nothing twice when their answers are lost", async () => {
      const { service, hermes, sent } = await open()
      for (const call of [calls.create, calls.run, calls.input]) service.fault(call, { after: true })
      await hermes.sh("echo first >> runs")
      service.fault(calls.input, { after: true, status: 502 })
      await hermes.sh("echo second >> runs")
      expect(await outputOf(hermes.sh("cat runs"))).toBe("first\nsecond\n")
      expect(sent(calls.run).length).toBeGreaterThan(1)
      expect(service.states()).toEqual(["running"])
    })

    it("pick up a broken log where it stopped", async () => {
      const { service, hermes } = await open()
      const running = hermes.sh("echo before; touch started; until [[ -e go ]]; do sleep 0.02; done; echo after")
      await eventually(() => service.sandboxes[0]?.computer.has("started"))
      service.cutLogs()
      await hermes.sh("touch go", { session: "other" })
      expect(await outputOf(running)).toBe("before\nafter\n")
    })

    it("carry a granted secret only as input, which is not echoed, and never the service's key", async () => {
      const passthrough = JSON.stringify(["MY_TOKEN", keyVariable])
      const { service, hermes } = await open({ MY_TOKEN: "granted-4711", TERMINAL_ENV_PASSTHROUGH: passthrough })
      const check = `[[ $MY_TOKEN == granted-47?? && -z $${keyVariable} ]] && ! grep -qs 'granted-47[1]1' /proc/*/cmdline`
      expect((await hermes.sh(check)).exitCode).toBe(0)
      const decoded = (text) => text.replace(/[\w+/]{16,}=*/g, (run) => `${run} ${Buffer.from(run, "base64")}`)
      const readable = (texts) => decoded(decoded(texts.join("\n").replaceAll("\\n", "\n")))
      const bodies = (isInput) =>
        readable(service.requests.filter(({ line }) => calls.input.test(line) === isInput).map(({ text }) => text))
      await hermes.sh("export OWN=exported-0815")
      expect((await hermes.sh(`${check} && echo $OWN`)).stdout).toBe("exported-0815\n")
      const logged = readable([JSON.stringify(service.logs.map(({ entries }) => entries))])
      expect([logged.includes("exported-0815"), logged.includes("granted-4711")]).toEqual([true, false])
      await hermes.sh("MY_TOKEN=changed; cd .")
      expect((await hermes.sh("[[ $MY_TOKEN == changed ]]")).exitCode).toBe(0)
      expect(bodies(true)).toContain("granted-4711")
      expect(bodies(false)).not.toContain("granted-4711")
      expect(JSON.stringify(service.logs.map(({ entries }) => entries))).not.toMatch(/ open \d+/)
      expect(bodies(true) + bodies(false)).not.toContain(service.variables[keyVariable])
    })

    it("use each profile's own key, and none for a profile that has none", async () => {
      const { service, world } = await open()
      const { [keyVariable]: key, ...rest } = service.variables
      world.write("hermes/profiles/work/.env", dotenv({ ...rest, [keyVariable]: `${key}-work` }))
      world.write("hermes/profiles/bare/.env", dotenv(rest))
      const hermes = world.library({ environment: { ...world.environment, [keyVariable]: `${key}-shell` } })
      const { message } = await hermes.refusal("true", { profile: "bare" })
      expect(message).toMatch(new RegExp(`has no \\w+ credentials.*${keyVariable}`))
      expect(service.requests).toEqual([])
      await hermes.sh("true", { profile: "work" })
      expect(new Set(service.requests.map(({ headers }) => headers.authorization))).toEqual(
        new Set([`Bearer ${key}-work`])
      )
    })
  })

  describe(`${backend} says what is wrong`, () => {
    it.each([
      ["a bad key", { [keyVariable]: "wrong-4711" }, new RegExp(`refused access.*\\*\\*\\*.*Check ${keyVariable}`)],
      [
        "a bad image",
        { [imageVariable]: "missing:1" },
        /could not create a sandbox of missing:1 .*terminal\.\w+_image/
      ],
      ["a size beyond the plan", { TERMINAL_CONTAINER_CPU: "16" }, /exceeds.*terminal\.container_/],
      ["an image without our tools", { [imageVariable]: "bare", ...throwaway }, /base64: not found.*It needs bash/],
      ["an address that is none", { [addressVariable]: "127.0.0.1:1" }, new RegExp(`${addressVariable} must be`)]
    ])("with %s, and leaves no sandbox", async (_, variables, expected) => {
      const { service, hermes } = await open(variables)
      const { message } = await hermes.refusal("true")
      expect(message).toMatch(expected)
      expect(message).not.toContain("wrong-4711")
      await hermes.runtime.dispose()
      expect(service.states()).toEqual([])
    })

    it("at a rate limit, and works once that has passed", async () => {
      const { service, hermes } = await open()
      service.fault(/./, { status: 429, headers: { "retry-after": "15" } })
      expect((await hermes.refusal("true")).message).toMatch(/rate limit is reached.*Wait/)
      expect(service.requests).toHaveLength(1)
      expect((await hermes.sh("true")).exitCode).toBe(0)
    })

    it("when the service is down, and runs nothing here", async () => {
      const { service, world } = await open()
      service.close()
      const { status, stderr } = await world.hermes("exec", "--", `touch ${world.path("ran")}`)
      expect(stderr).toMatch(new RegExp(`^[^\n]*no usable answer.*ECONNREFUSED.*${addressVariable}\\.\n$`))
      expect([status, world.exists("ran")]).toEqual([125, false])
    })

    it("when its SDK is not installed", async () => {
      const { service, world } = await open()
      const filter = (path) => !path.endsWith("/node_modules")
      cpSync(dirname(inject("cli")), world.path("bin"), { recursive: true, filter })
      const options = { env: world.environment, cwd: world.path("project") }
      const args = [world.path("bin/hermes.cjs"), "exec", "--set", "security.allow_lazy_installs=false", "--", "true"]
      const { code, stderr } = await promisify(execFile)(process.execPath, args, options).catch((error) => error)
      expect([code, service.requests]).toEqual([125, []])
      expect(stderr).toMatch(/its SDK is not installed\. Run `npm install @\w+\/\w+@\d/)
    })

    it("when the sandbox cannot be stopped", async () => {
      const { service, hermes } = await open()
      await hermes.sh("true")
      service.fault(calls.stop, { status: 400, message: "not now" })
      await hermes.runtime.dispose()
      expect(hermes.warnings).toEqual([expect.stringMatching(/may run for 5 more minutes.*not now/)])
    })
  })
}
