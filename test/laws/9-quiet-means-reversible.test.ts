/** The commands here delete for real: files that the test made, by literal relative paths in its own temp folder. */

import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { quotePosix } from "../../src/domain/text/shellWords.js"
import { runCommand, undo } from "../../src/index.js"
import { sized } from "../support/size.js"
import { gitIn, repositoryWorld, treeOf } from "../support/trees.js"

const paths = ["a", "b.txt", "d/a", "d/sp ace", "d/e/new\nline", "d/e/-f", "f/é", "f/g/h", "skip.log"]
const path = fc.constantFrom(...paths)
const node = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({ bytes: fc.uint8Array({ minLength: 8 }), mode: fc.constantFrom(0o644, 0o755, 0o600) })
  },
  { weight: 1, arbitrary: fc.record({ link: fc.constantFrom("a", "../a", "nowhere") }) }
)
const files = (maxKeys) => fc.dictionary(path, node, { maxKeys })
const edits = (maxKeys) => fc.record({ files: files(maxKeys), staged: fc.boolean(), again: files(1) })
const operand = fc.constantFrom("d", "d/e", "f", "f/g/", ...paths).map((text) => quotePosix(`./${text}`))
const step = fc.oneof(
  operand.map((text) => `rm -rf ${text}`),
  fc.tuple(path, operand).map(([plain, text]) => `rm -f ${quotePosix(`./${plain}`)}; rm -r ${text}`),
  fc.constantFrom("d", "f").map((text) => `find ${text} -name a -delete`),
  fc
    .tuple(fc.constantFrom("checkout --", "checkout HEAD --", "checkout HEAD~1 --", "restore", "restore -SW"), operand)
    .map((parts) => `git ${parts.join(" ")}`),
  fc
    .constantFrom("reset --hard", "reset --hard HEAD~1", "checkout -f old", "clean -fd", "clean -fdx")
    .map((text) => `git ${text}`),
  fc.constant("git reset --hard && git clean -fd")
)

const put = (project, tree) => {
  for (const [name, { bytes, mode, link }] of Object.entries(tree)) {
    const full = `${project}/${name}`
    fs.mkdirSync(dirname(full), { recursive: true, mode: 0o750 })
    fs.rmSync(full, { force: true })
    if (link === undefined) fs.writeFileSync(full, bytes, { mode })
    else fs.symlinkSync(link, full)
  }
}

describe("law 9: quiet means reversible", () => {
  it("whatever a spared command destroys comes back, and it is never earlier work", async () => {
    const world = repositoryWorld({})
    const seen = { spared: 0, asked: 0, restored: 0 }
    let count = 0
    let library = world.library()
    const scenario = fc.record({ first: files(9), second: files(2), earlier: edits(1), own: edits(4), command: step })
    await fc.assert(
      fc.asyncProperty(scenario, async ({ first, second, earlier, own, command }) => {
        const project = world.path(`project${++count}`)
        const git = gitIn(project)
        const edit = ({ files, staged, again }) => {
          put(project, files)
          if (staged) git("add", "-A")
          if (staged) put(project, again)
        }
        put(project, { ".gitignore": { bytes: "*.log\n" }, ...first })
        git("init", "-qb", "main")
        for (const name of ["old", "kept"]) {
          git("add", "-A")
          git("commit", "-qm", name, "--allow-empty")
          git("branch", name)
          if (name === "old") put(project, second)
        }
        edit(earlier)
        const status = git("status", "--porcelain", "-z", "-uall", "--ignored", "--no-renames")
        const earlierWork = status.split("\0").map((line) => line.slice(3))
        await library.runtime.dispose()
        library = world.library({ cwd: project })
        const { run } = library
        await run(runCommand("true"))
        edit(own)
        const state = () => ({
          tree: treeOf(project),
          index: git("ls-files", "--stage"),
          head: git("log", "--oneline", "--decorate")
        })
        const before = state()

        const result = await run(Effect.either(runCommand(command)))
        if (result._tag === "Left") {
          seen.asked++
          expect([result.left.reason, state()]).toEqual([expect.stringContaining("It would lose"), before])
          return
        }
        seen.spared++
        const after = state()
        for (const name of earlierWork)
          if (!command.startsWith("rm -f ")) expect(after.tree[name]).toBe(before.tree[name])
        if (result.right.checkpoint === undefined) return void expect(after).toEqual(before)
        seen.restored++
        await run(undo({ id: result.right.checkpoint }))
        expect(state()).toEqual(before)
      }),
      { numRuns: sized(18, 45), endOnFailure: true }
    )
    expect(Math.min(seen.asked, seen.restored), JSON.stringify(seen)).toBeGreaterThan(sized(1, 4))
  })

  it.each([
    ["the store cannot be made", "", (world) => world.write("hermes/checkpoints", "")],
    ["the store is full", "checkpoints: {max_total_size_mb: 0.001}", () => {}],
    ["a file is too large", "checkpoints: {max_file_size_mb: 0.001}", () => {}]
  ])("the command asks when %s", async (_, config, prepare) => {
    const world = repositoryWorld({ "d/a": "x".repeat(5000) }, {}, { config })
    prepare(world)
    const questions = []
    const approver = ({ concerns }) => Effect.sync(() => questions.push(concerns[0].reason) && "deny")
    const { by } = await world.library().refusal("rm -rf d", { approver })
    expect([by, questions, world.exists("project/d/a")]).toEqual(["human", [expect.stringMatching(/checkpoint/)], true])
  })
})
