import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { unpack } from "../../src/domain/files/archiveScripts.js"
import { statuses, writeScript } from "../../src/domain/files/scripts.js"
import { newDraft } from "../../src/layers/os/drafts.js"
import { replaceFile } from "../../src/layers/os/replaceFile.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { makeWorld } from "../support/world.js"

const drafts = (folder) => fs.readdirSync(folder).filter((name) => name.endsWith(".tmp"))

it("the next write removes what a killed `config set` left, whichever file it writes", async () => {
  const world = makeWorld({
    "hermes/.env": "A=1\n",
    "die.cjs": 'require("fs").fsyncSync = () => process.kill(process.pid, "SIGKILL")'
  })
  const prefix = ["env", `NODE_OPTIONS=--require ${world.path("die.cjs")}`]
  await world.start(["config", "set", "MY_TOKEN", "hunter2"], { prefix }).done
  expect([drafts(world.path("hermes")), world.read("hermes/.env")]).toEqual([
    [expect.stringMatching(/^\.env\./)],
    "A=1\n"
  ])
  await world.hermes("config", "set", "terminal.timeout", "5")
  expect(drafts(world.path("hermes"))).toEqual([])
})

it("a write removes an old draft and one of release 0.1.0, and spares a live writer's and a stranger's", async () => {
  const world = makeWorld({ "hermes/.env.0123456789ab.tmp": "", "hermes/notes.0123456789ab.tmp": "" })
  const [live, old] = [newDraft(world.path("hermes/live")), world.path("hermes/.new.hermes-1-0-01234567.tmp")]
  fs.writeFileSync(live, "")
  fs.mkdirSync(`${old}/home`, { recursive: true })
  fs.utimesSync(old, 0, 0)
  await Effect.runPromise(replaceFile(world.path("hermes/.env"), "A=1\n"))
  expect(drafts(world.path("hermes")).map((name) => name.split(".")[0])).toEqual(["live", "notes"])
})

it("a file tool removes an old draft, on the host and in a session", async () => {
  const world = makeWorld({ "project/a": "" })
  const { run } = world.library()
  for (const path of [world.path("project/b"), "c"]) {
    const draft = newDraft(`${world.path("project")}/`)
    fs.writeFileSync(draft, "")
    fs.utimesSync(draft, 0, 0)
    expect((await run(callTool("write_file", { path, content: "new" }))).error).toBeUndefined()
    expect(drafts(world.path("project"))).toEqual([])
  }
})

it("a write in a sandbox removes its draft although a signal arrives while it cleans up", () => {
  const world = makeWorld()
  const target = { real: world.path("project/data"), kind: "missing", stamp: "" }
  const interrupted = 'rm() { kill -TERM $BASHPID; command rm "$@"; }'
  const { status } = spawnSync("bash", ["-c", `${interrupted}\n${writeScript(target, 9, undefined, "echo short")}`])
  expect([status, fs.readdirSync(world.path("project"))]).toEqual([statuses.incomplete, []])
})

it("an archive that is cut short leaves whole files or none, and no draft", () => {
  const world = makeWorld({ "project/one/.hermes-1.d.tmp/left": "" })
  fs.utimesSync(world.path("project/one/.hermes-1.d.tmp"), 1e9, 1e9)
  const files = ["one/a", "two/b", "two/c"].map((name) => ({
    target: { real: world.path(`project/${name}`), kind: "missing", stamp: "" },
    bytes: Buffer.from("whole"),
    mode: 0o644
  }))
  const { script, archive, placed } = unpack(files)
  const { stdout } = spawnSync("bash", ["-c", script], { input: Buffer.concat(archive).subarray(0, -5) })
  expect(placed(String(stdout))).toEqual([files[0]])
  expect(fs.readdirSync(world.path("project"), { recursive: true }).sort()).toEqual(["one", "one/a"])
})
