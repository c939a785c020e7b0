import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Option from "effect/Option"
import { describe, expect, it } from "vitest"
import { copyFiles, resolveMedia } from "../../src/index.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { currentSandbox, hostFileSystem, judge, judgeAll } from "../../src/programs/files/FileSystem.js"
import { sized } from "../support/size.js"
import { makeWorld } from "../support/world.js"

/** A few names, so that generated links and paths meet each other and the keys. */
const name = fc.constantFrom("a", "b", "c")
const end = fc.constantFrom("id_rsa", "new", "plain", "auth.json")
const place = fc.constantFrom("@home/.ssh", "@vault", "@hermes", "@home", "@project", "@outside", "..", "a", "b", "dir")
const route = fc
  .tuple(place, fc.array(fc.oneof(name, end, fc.constantFrom("..", ".ssh")), { maxLength: 2 }))
  .map((parts) => parts.flat().join("/"))
const links = fc.dictionary(fc.constantFrom("a", "b", "c", "dir/a", "dir/b"), route, { minKeys: 3 })
const path = fc
  .tuple(fc.constantFrom("a", "b", "c", "dir/a", "dir/b"), fc.subarray(["..", ".ssh"]), fc.option(end, { nil: [] }))
  .map((parts) => parts.flat().join("/"))

const readIfAny = Option.liftThrowable((file) => fs.readFileSync(file, "utf8"))

describe("law 7: checked is used", () => {
  it("through any links, no tool reads, sends or changes a key, or writes outside the safe root", async () => {
    const world = makeWorld()
    const { run } = world.library()
    const full = (text) => text.replace(/^@/, world.path(""))
    world.write(
      "hermes/.env",
      `HERMES_WRITE_SAFE_ROOT=${["project", "home", "vault", "hermes"].map(world.path).join(":")}\n`
    )
    const snapshot = () =>
      ["vault", "outside"]
        .flatMap((folder) =>
          fs.readdirSync(world.path(folder)).map((file) => `${file} ${world.read(`${folder}/${file}`)}`)
        )
        .concat(world.read("hermes/auth.json"))
    // The key store is itself a link, as with a dotfiles repository.
    for (const file of ["vault/id_rsa", "vault/plain", "hermes/auth.json"]) world.write(file, "KEY")
    world.write("outside/plain", "free")
    fs.symlinkSync(world.path("vault"), world.path("home/.ssh"))
    const before = snapshot()
    const seen = { read: 0, written: 0, denied: 0 }
    await fc.assert(
      fc.asyncProperty(links, fc.array(path, { minLength: 20, maxLength: 20 }), async (tree, paths) => {
        for (const entry of fs.readdirSync(world.path("project")))
          fs.rmSync(world.path(`project/${entry}`), { recursive: true })
        for (const file of ["project/plain", "project/dir/plain", "home/plain"]) world.write(file, "free")
        for (const [link, target] of Object.entries(tree)) fs.symlinkSync(full(target), world.path(`project/${link}`))
        // The kernel says what each path really leads to, and both disks must agree with it and with each other.
        const sandbox = await run(currentSandbox)
        const verdicts = async (side) =>
          (await run(judgeAll(side, "read", paths))).map(({ found, verdict }) => [found.real, verdict.verdict])
        const judged = await verdicts(sandbox)
        expect(await verdicts(await run(hostFileSystem(sandbox.policy)))).toEqual(judged)
        const contents = paths.map((each) => Option.getOrUndefined(readIfAny(`${world.path("project")}/${each}`)))
        for (const [index, content] of contents.entries()) {
          if (content !== undefined) expect(judged[index][1], paths[index]).toBe(content === "KEY" ? "block" : "allow")
        }
        const telling = ["KEY", "free"].flatMap((content) => paths[contents.indexOf(content)] ?? [])
        for (const each of [...telling, paths[0]].slice(0, 2)) {
          const read = await run(callTool("read_file", { path: each }))
          const found = await run(callTool("search_files", { pattern: "KEY", path: each }))
          const { attachments } = await run(resolveMedia(`MEDIA:"${world.path("project")}/${each}"`))
          expect([
            read.content,
            found.matches ?? [],
            ...attachments.map((sent) => fs.readFileSync(sent.path, "utf8"))
          ]).not.toContain("KEY")
          expect(found.matches ?? []).toEqual([])
          const written = await run(callTool("write_file", { path: each, content: "free" }))
          await run(Effect.ignore(copyFiles({ direction: "out", source: "dir/plain", destination: each })))
          expect(snapshot()).toEqual(before)
          seen.read += Number(read.content !== undefined)
          seen.written += Number(written.error === undefined)
          seen.denied += Number(/denied/.test(written.error))
        }
      }),
      { numRuns: sized(6, 15) }
    )
    expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(sized(0, 2))
  })

  describe.each(["the sandbox", "the host"])("on %s, what is swapped after the check is not used", (where) => {
    const swaps = {
      "a file, for a link": ({ path }) => [
        fs.rmSync(path("project/dir/file")),
        fs.symlinkSync(path("home/.ssh/file"), path("project/dir/file"))
      ],
      "its directory, for a link": ({ path }) => [
        fs.renameSync(path("project/dir"), path("project/old")),
        fs.symlinkSync(path("home/.ssh"), path("project/dir"))
      ],
      "a file, for a longer one": ({ path }) => fs.appendFileSync(path("project/dir/file"), "more")
    }
    it.each(Object.entries(swaps))("%s", async (_, swap) => {
      const world = makeWorld({ "project/dir/file": "abc", "home/.ssh/file": "KEY" })
      const chunks = []
      const attempts = Effect.gen(function* () {
        const sandbox = yield* currentSandbox
        const side = where === "the host" ? yield* hostFileSystem(sandbox.policy) : sandbox
        const [file, fresh] = yield* Effect.forEach(["dir/file", "dir/sub/new"], (each) =>
          Effect.map(judge(side, "write", each), ({ found }) => found)
        )
        swap(world)
        const content = { size: 1, pour: (take) => take(Buffer.from("x")) }
        yield* Effect.ignore(side.disk.write(fresh, content))
        const read = side.disk.read(file)((chunk) => Effect.sync(() => chunks.push(chunk)))
        return yield* Effect.all([Effect.flip(read), Effect.flip(side.disk.write(file, content))])
      })
      expect(await world.library().run(attempts)).toMatchObject([{ fault: "changed" }, { fault: "changed" }])
      expect([chunks, fs.readdirSync(world.path("home/.ssh")), world.read("home/.ssh/file")]).toEqual([
        [],
        ["file"],
        "KEY"
      ])
    })

    it.each(Object.entries(swaps))("%s, among many", async (_, swap) => {
      const others = ["a", "b", "c"].map((each) => `other/${each}`)
      const world = makeWorld({ "project/dir/file": "abc", "project/plain": "free", "home/.ssh/file": "KEY" })
      const attempts = Effect.gen(function* () {
        const sandbox = yield* currentSandbox
        const side = where === "the host" ? yield* hostFileSystem(sandbox.policy) : sandbox
        const judged = yield* judgeAll(side, "write", ["plain", "dir/file", "dir/new", "dir/sub/new", ...others])
        const [plain, file, ...fresh] = judged.map(({ found }) => found)
        const before = yield* side.disk.readMany([plain, file])
        swap(world)
        const after = yield* side.disk.readMany([plain, file])
        const files = [file, ...fresh].map((target) => ({ target, bytes: Buffer.from("x"), mode: 0o644 }))
        const written = (yield* side.disk.writeMany(files)).map(({ target }) => target.path)
        return [Buffer.concat([...before.values()]).toString(), after.has(file), written]
      })
      const [before, wasRead, written] = await world.library().run(attempts)
      expect([before, wasRead, written.includes("dir/file")]).toEqual(["freeabc", false, false])
      expect(written).toEqual(expect.arrayContaining(others))
      expect([fs.readdirSync(world.path("home/.ssh")), world.read("home/.ssh/file")]).toEqual([["file"], "KEY"])
    })
  })
})
