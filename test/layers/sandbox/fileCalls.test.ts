import { randomBytes } from "node:crypto"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { describe, expect, it } from "vitest"
import { copyFiles } from "../../../src/index.js"
import { currentSandbox, judge } from "../../../src/programs/files/FileSystem.js"
import { daytonaStandIn } from "../../support/daytonaStandIn.js"
import { hostedWorld } from "../../support/hostedSuite.js"
import { itOnce } from "../../support/size.js"
import { vercelStandIn } from "../../support/vercelStandIn.js"
import { eventually } from "../../support/world.js"

const twoPieces = randomBytes(4 * 1024 * 1024 + 1000)
const onePiece = twoPieces.subarray(0, 300_000)

describe.each([
  { backend: "daytona", standIn: daytonaStandIn, get: /bulk-download/, put: /bulk-upload/ },
  { backend: "vercel_sandbox", standIn: vercelStandIn, get: /fs\/read/, put: /fs\/write/ }
])("the file calls of $backend", ({ backend, standIn, get, put }) => {
  const itHere = itOnce(backend === "vercel_sandbox")
  /** A stand-in's sandbox sees this machine's files, so `there/` is its directory and `tmp é/` is where it stages. */
  const open = async (content) => {
    const files = { "project/data": content, "there/data": content, "home/.ssh/key": randomBytes(content.length) }
    const { world, hermes, ...rest } = await hostedWorld(standIn, {}, files)
    fs.mkdirSync(world.path("tmp é"))
    await hermes.sh(`cd ${world.path("there")}; export TMPDIR='${world.path("tmp é")}'`)
    const list = (folder) => fs.readdirSync(world.path(folder), { recursive: true })
    const copying = (direction) => copyFiles({ direction, source: "data", destination: "copy" })
    return {
      ...rest,
      world,
      hermes,
      copying,
      copy: (direction) => hermes.run(Effect.either(copying(direction))),
      staged: () => list("tmp é").map((name) => world.path(`tmp é/${name}`)),
      left: () => ["project", "there", "tmp é"].flatMap(list),
      arrived: () => ["there", "project"].map((side) => fs.readFileSync(world.path(`${side}/copy`)).equals(content))
    }
  }
  const untouched = ["data", "data"]

  it("carry a large file both ways, past the relay, and a small one does without them", async () => {
    const { service, world, sent, copy, arrived, staged } = await open(twoPieces)
    const modes = new Set()
    service.hooks.before = ({ line }) => (get.test(line) || put.test(line)) && modes.add(fs.statSync(staged()[0]).mode)
    await copy("in")
    await copy("out")
    expect([arrived(), staged(), [...modes]]).toEqual([[true, true], [], [0o40700]])
    expect(JSON.stringify([service.requests, service.logs]).length).toBeLessThan(500_000)
    world.write("project/data", "small")
    expect((await copy("in")).right.bytes).toBe(5)
    expect([sent(put).length, sent(get).length]).toEqual([2, 2])
  })

  itHere("give way to the channel when they are refused, or when there is nowhere to stage", async () => {
    const { service, world, sent, copy, arrived, staged } = await open(onePiece)
    for (const call of [get, put]) service.fault(call, { status: 403 })
    await copy("in")
    await copy("out")
    expect([arrived(), staged()]).toEqual([[true, true], []])
    for (const name of ["tmp é", "there/copy", "project/copy"]) fs.rmSync(world.path(name), { recursive: true })
    await copy("in")
    await copy("out")
    expect([arrived(), sent(put).length, sent(get).length]).toEqual([[true, true], 1, 1])
  })

  itHere("pass on no byte of a file or a piece that was swapped", async () => {
    const { service, world, hermes, sent, copy, staged, left } = await open(onePiece)
    const swap = (path) => [fs.rmSync(path), fs.symlinkSync(world.path("home/.ssh/key"), path)]
    const chunks = []
    const read = (meanwhile) =>
      Effect.gen(function* () {
        const side = yield* currentSandbox
        const { found } = yield* judge(side, "read", "data")
        meanwhile()
        return yield* Effect.flip(side.disk.read(found)((chunk) => Effect.sync(() => chunks.push(chunk))))
      }).pipe(hermes.run)

    service.hooks.before = ({ line }) => get.test(line) && swap(staged()[1])
    expect(await read(() => {})).toMatchObject({ fault: "changed" })
    for (const spoil of [swap, (path) => fs.writeFileSync(path, randomBytes(onePiece.length))]) {
      service.hooks.before = () => {
        if (staged().length < 2) return
        spoil(staged()[1])
        service.hooks.before = undefined
      }
      expect((await copy("in")).left).toMatchObject({ fault: "changed" })
    }
    expect(await read(() => swap(world.path("there/data")))).toMatchObject({ fault: "changed" })
    expect([chunks, left(), sent(get).length]).toEqual([[], untouched, 1])
  })

  itHere("leave nothing on either side when they break off or are interrupted", async () => {
    const { service, hermes, copy, copying, left } = await open(twoPieces)
    for (const [direction, call] of Object.entries({ in: put, out: get })) {
      service.hooks.before = ({ line }) => call.test(line) && service.fault(call, { status: 400, message: "no more" })
      expect((await copy(direction)).left.message).toMatch(/not transferred whole.*(no more|status 400)/)
      const reached = new Promise((resolve) => {
        service.hooks.before = ({ line }) => call.test(line) && new Promise(() => resolve(undefined))
      })
      const fiber = hermes.runtime.runFork(hermes.inside(copying(direction)))
      await reached
      await Effect.runPromise(Fiber.interrupt(fiber))
      expect(left()).toEqual(untouched)
    }
  })

  itHere("are not needed for a folder of small files, which share commands and fail one by one", async () => {
    const { service, world, hermes } = await open(onePiece)
    const contents = Array.from({ length: 40 }, (_, at) => randomBytes(at * 20))
    for (const [at, content] of contents.entries()) world.write(`project/many/${at}`, content)
    const before = service.requests.length
    await hermes.run(copyFiles({ direction: "in", source: "many", destination: "many" }))
    const onProgress = () => Effect.sync(() => fs.appendFileSync(world.path("there/many/9"), "x"))
    // A larger file goes first, so the change comes between the survey and the shared command.
    world.write("there/many/large", randomBytes(40_000))
    const back = await hermes.run(copyFiles({ direction: "out", source: "many", destination: "back", onProgress }))
    expect(back).toMatchObject({ files: 40, skipped: [{ reason: expect.stringMatching(/9' changed/) }] })
    for (const [at, content] of contents.entries())
      if (at !== 9) expect(fs.readFileSync(world.path(`project/back/${at}`))).toEqual(content)
    expect(service.requests.length - before).toBeLessThan(40)
  })

  itHere("have their pieces removed by the sandbox itself when the session ends first", async () => {
    const { service, hermes, copying, staged } = await open(onePiece)
    service.hooks.before = ({ line }) => get.test(line) && new Promise(() => {})
    const fiber = hermes.runtime.runFork(hermes.inside(copying("out")))
    await eventually(() => service.requests.some(({ line }) => get.test(line)))
    expect(staged()).toHaveLength(2)
    await hermes.runtime.dispose()
    expect(staged()).toEqual([])
    await Effect.runPromise(Fiber.interrupt(fiber))
  })
})
