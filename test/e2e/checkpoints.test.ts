/** The commands that run here delete for real: files that the test made, by literal relative paths in its own temp folder. */

import * as fs from "node:fs"
import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { runCommand, TerminalScope, undo, withProfile } from "../../src/index.js"
import { finishRun, saveForRun } from "../../src/programs/checkpoints/runCheckpoint.js"
import { shellCall, toolCall, understood } from "../support/hookCalls.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { dockerVariables } from "../support/servers.js"
import { gitIn, repositoryWorld, treeOf } from "../support/trees.js"
import { bubblewrap, docker, eventually, isRoot } from "../support/world.js"

const files = { "d/a.txt": "one\ntwo\n", "d/e/b.txt": "b\n", "keep.txt": "keep\n" }

const backdate = (world, id, days) => {
  const record = `hermes/checkpoints/saved/records/${id}.json`
  const time = new Date(Date.now() - days * 86_400_000).toISOString()
  world.write(record, JSON.stringify({ ...JSON.parse(world.read(record)), time }))
}

describe("hermes undo", () => {
  it("brings back what exec destroyed, and can be undone itself", async () => {
    const world = repositoryWorld(files)
    const before = world.tree()
    const ran = await world.hermes("exec", "--json", "--", "rm -rf d")
    const { checkpoint: id } = JSON.parse(ran.stdout)
    expect([ran.status, ran.stderr]).toEqual([0, `hermes: Saved 2 files first. To undo: hermes undo ${id}\n`])
    expect(await world.json("checkpoints", "list", "--json")).toMatchObject([
      { id, time: expect.stringMatching(/^\d{4}-.*Z$/), command: "rm -rf d", session: null, files: 2, bytes: 10 }
    ])
    expect(JSON.parse(world.read("hermes/logs/audit.jsonl").split("\n")[0])).toMatchObject({
      decided_by: "checkpoint",
      checkpoint: id
    })
    expect((await world.hermes("checkpoints", "diff")).stdout).toMatch(
      /2 deleted.*--- a\/d\/a\.txt\n\+\+\+ \/dev\/null.*-one\n-two/s
    )
    expect((await world.hermes("undo", "--dry-run")).stdout).toMatch(/bring back +d\/a\.txt.*Nothing was changed/s)
    expect(await world.hermes("undo", "--", "keep.txt")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("does not hold keep.txt")
    })
    await world.hermes("undo", "--", "d/e")
    expect([world.exists("project/d/e/b.txt"), world.exists("project/d/a.txt")]).toEqual([true, false])
    await world.hermes("undo", id.slice(0, 5))
    expect(world.tree()).toEqual(before)
    await world.hermes("undo")
    expect([world.exists("project/d/e/b.txt"), world.exists("project/d/a.txt")]).toEqual([true, false])
  })

  it("saves approved earlier work, with odd names, and keeps its secrets", async () => {
    const world = repositoryWorld(files, { "d/.env": "PASSWORD=hunter2hunter2\n" })
    fs.writeFileSync(Buffer.from(`${world.project}/d/\xff\xfe`, "latin1"), "odd", { mode: 0o4711 })
    fs.linkSync(world.path("project/d/a.txt"), world.path("project/d/twin"))
    fs.mkdirSync(world.path("project/d/empty"), 0o705)
    const before = world.tree()
    await world.library().sh("rm -rf d", { approver: () => Effect.succeed("once") })
    const diff = (await world.hermes("checkpoints", "diff")).stdout
    expect([diff.includes("hunter2"), diff]).toEqual([
      false,
      expect.stringContaining("d/.env: was 24 B, mode 644; is absent (a secret file")
    ])
    const store = world.path("hermes/checkpoints")
    const modes = ["", ...fs.readdirSync(store, { recursive: true })].map(
      (name) => fs.statSync(`${store}/${name}`).mode & 0o77
    )
    expect(new Set(modes)).toEqual(new Set([0]))
    const read = toolCall("claude", world.project, "Read", { file_path: `${store}/saved/usage.json` })
    expect(
      understood("claude", await world.start(["guard", "claude"], { input: JSON.stringify(read) }).done).decision
    ).toBe("deny")
    expect((await world.hermes("approvals", "test", "--", `grep -r PASSWORD ${store}`)).status).toBe(2)
    await world.hermes("undo")
    expect([world.tree(), fs.statSync(world.path("project/d/twin")).nlink]).toEqual([before, 2])
  })

  it("overwrites later work only when told to, and saves it first", async () => {
    const world = repositoryWorld(files)
    await world.library().sh("rm -rf d")
    world.put({ "d/a.txt": "later\n" })
    expect(await world.hermes("undo")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/1 file changed since: d\/a\.txt.*--yes/)
    })
    expect([world.read("project/d/a.txt"), world.exists("project/d/e")]).toEqual(["later\n", false])
    const steps = JSON.stringify([["[y/N]", "y\r"]])
    const asked = await world.start(["undo"], { prefix: ["python3", resolve("test/support/terminal.py"), steps] }).done
    expect([asked.stdout, world.read("project/d/a.txt")]).toEqual([
      expect.stringContaining("Overwrote later work: d/a.txt"),
      files["d/a.txt"]
    ])
    await world.hermes("undo")
    expect(world.read("project/d/a.txt")).toBe("later\n")
  })

  it("writes through no link that has taken a folder's place", async () => {
    const world = repositoryWorld(files)
    await world.library().sh("rm -rf d")
    fs.symlinkSync(world.path("home"), world.path("project/d"))
    expect((await world.hermes("undo", "--yes")).status).toBe(0)
    expect([fs.readdirSync(world.path("home")), world.read("project/d/a.txt")]).toEqual([[], files["d/a.txt"]])
  })

  it("leaves a sparse checkout's other files out, and not deleted", async () => {
    const world = repositoryWorld({ ...files, "far/a": "one" }, { "far/a": "two" })
    world.git("commit", "-qam", "two")
    world.git("branch", "kept")
    world.git("sparse-checkout", "set", "d")
    const state = () => [world.git("ls-files", "-sv"), world.git("status", "--short"), world.git("rev-parse", "HEAD")]
    const before = state()
    await world.library().sh("git reset --hard HEAD~1")
    await world.hermes("undo")
    expect(state()).toEqual(before)
  })

  it("restores into a read-only folder, for a user whom its mode stops", async () => {
    const world = repositoryWorld(files)
    fs.chmodSync(world.path("project/d"), 0o555)
    const before = world.tree()
    await world.library().sh("shred d/a.txt")
    const prefix = isRoot ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : []
    const { status } = await world.start(["undo"], { prefix }).done
    const after = world.tree()
    fs.chmodSync(world.path("project/d"), 0o755)
    expect([status, after]).toEqual([0, before])
  })

  it("works from a folder that was deleted, and by a path through a link to the project", async () => {
    const token = `ghp_${"a1".repeat(18)}`
    const world = repositoryWorld({ ...files, "d/ci.yml": `key: ${token}\n` })
    fs.symlinkSync("project", world.path("link"))
    await world.library().sh("rm -rf d")
    const { stdout } = await world.hermes("checkpoints", "diff", "--", world.path("link/d/ci.yml"))
    expect([stdout.includes(token), stdout]).toEqual([false, expect.stringContaining("-key: [REDACTED]")])
    await world.library({ cwd: world.path("project/d/e") }).runtime.runPromise(withProfile()(undo()))
    expect(world.read("project/d/a.txt")).toBe(files["d/a.txt"])
  })

  it("restores nothing from a damaged object", async () => {
    const world = repositoryWorld(files)
    await world.library().sh("rm -rf d")
    const objects = world.path("hermes/checkpoints/saved/objects")
    const name = fs
      .readdirSync(objects, { recursive: true })
      .find((each) => fs.statSync(`${objects}/${each}`).size === 2)
    fs.writeFileSync(`${objects}/${name}`, "x\n")
    expect(await world.hermes("undo")).toMatchObject({ status: 1, stderr: expect.stringContaining("damaged") })
    expect(world.exists("project/d")).toBe(false)
  })

  it.for([
    ["bubblewrap", bubblewrap, "terminal: {backend: bubblewrap}", "d"],
    ["a Docker mount", docker, "terminal: {docker_mount_cwd_to_workspace: true}", "d"]
  ])("works through %s, whose /tmp is its own", async ([name, server, config], { skip }) => {
    if (server === undefined) skip()
    const world = repositoryWorld(
      files,
      {},
      { config, variables: name === "bubblewrap" ? {} : dockerVariables(docker) }
    )
    const { sh, refusal } = world.library()
    const { checkpoint } = await sh("rm -rf d")
    expect([world.exists("project/d"), (await refusal("rm -rf /tmp/hermes-no-such-folder")).by]).toEqual([
      false,
      "nobody"
    ])
    await world.hermes("undo", checkpoint)
    expect((await sh("cat d/a.txt")).stdout).toBe(files["d/a.txt"])
  })
})

describe("a run's checkpoint", () => {
  it.each(["project", "linked"])(
    "takes back files, ignored ones, commits and lost objects in the %s worktree",
    async (folder) => {
      const world = repositoryWorld({ ...files, ".gitignore": "*.db\n" })
      world.git("worktree", "add", "-q", "../linked")
      const [directory, git] = [world.path(folder), gitIn(world.path(folder))]
      world.write(`${folder}/dev.db`, "x".repeat(11_000_000))
      world.write(`${folder}/keep.txt`, "staged\n")
      git("add", "keep.txt")
      git("branch", "side")
      const state = () => [
        treeOf(directory),
        git("for-each-ref"),
        git("diff", "--cached"),
        git("fsck", "--no-dangling")
      ]
      const before = state()
      const { run } = world.library({ cwd: directory })
      const { checkpoints: policy } = await run(Effect.flatMap(TerminalScope, (scope) => scope.policy))
      const { checkpoint, gap } = await run(saveForRun({ directory, command: "agent", session: "main" }, policy))
      world.write(`${folder}/dev.db`, "emptied")
      world.write(`${folder}/keep.txt`, "the agent's\n")
      git("commit", "-qam", "two")
      git("branch", "-qd", "side")
      git("gc", "-q", "--prune=now")
      await run(runCommand("rm -rf d/e"))
      const changes = [
        { path: "d/e/b.txt", change: "deleted" },
        ...["dev.db", "keep.txt"].map((path) => ({ path, change: "changed" }))
      ]
      expect([gap, await run(finishRun(checkpoint, policy))]).toEqual([undefined, changes])
      git("status")
      await run(undo())
      expect(state()).toEqual(before)
    }
  )
})

describe("the store", () => {
  it("shares content, prunes what is old for room, and keeps the last day's", async () => {
    const big = (letter) => letter.repeat(400_000)
    const config = "checkpoints: {max_total_size_mb: 1, auto_prune: false}"
    const world = repositoryWorld(
      { "a/1": big("a"), "a/2": big("a"), "b/1": big("b"), "c/1": big("c") },
      {},
      { config }
    )
    const { sh, refusal } = world.library()
    const [a, b] = [(await sh("rm -rf a")).checkpoint, (await sh("rm -rf b")).checkpoint]
    expect((await refusal("rm -rf c")).reason).toContain("does not fit in checkpoints.max_total_size_mb")
    expect((await world.hermes("approvals", "test", "--", "rm -rf c")).status).toBe(2)
    backdate(world, a, 2)
    const c = (await sh("rm -rf c")).checkpoint
    const ids = async () => (await world.json("checkpoints", "list", "--json")).map(({ id }) => id)
    expect(await ids()).toEqual([c, b])
    backdate(world, b, 8)
    expect(await world.json("checkpoints", "prune", "--json")).toMatchObject({ removed: 1 })
    expect((await world.json("checkpoints", "status", "--json")).bytes).toBeLessThan(410_000)
    expect((await world.hermes("checkpoints", "clear")).status).toBe(1)
    await world.hermes("checkpoints", "clear", "--yes")
    expect(await ids()).toEqual([])
  })

  it("stays whole when a save is killed, or the disk is full", async () => {
    const many = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`many/${at}`, `${at}`.repeat(200)]))
    const world = repositoryWorld({ ...files, ...many, "wide/a": "w".repeat(200_000) })
    const before = world.tree()
    const { checkpoint } = await world.library().sh("rm -rf d")
    const input = JSON.stringify(shellCall("claude", world.project, "rm -rf many"))
    const { child, done } = world.start(["guard", "claude"], { input })
    await eventually(() => fs.readdirSync(world.path("hermes/checkpoints/saved/objects")).length > 10)
    child.kill("SIGKILL")
    await done
    // A limit on the size of files fails a write as a full disk does.
    const full = await world.start(["exec", "--", "rm -rf wide"], { prefix: ["prlimit", "--fsize=100000"] }).done
    expect(full).toMatchObject({
      status: 126,
      stderr: expect.stringMatching(/No checkpoint could be saved.*too large/)
    })
    expect((await world.hermes("undo", checkpoint)).status).toBe(0)
    expect(world.tree()).toEqual(before)
  })
})

describe("the guard", () => {
  const asker = (world, agent) => async (command, more) => {
    const input = JSON.stringify(shellCall(agent, world.project, command, more))
    const reply = await world.start(["guard", agent], { input }).done
    return { ...understood(agent, reply), stdout: reply.stdout }
  }

  it("tells a session's work from earlier work, and saves before the agent runs the command", async () => {
    const world = repositoryWorld(files, { "d/a.txt": "earlier\n", "notes/old": "old" })
    const ask = asker(world, "claude")
    await ask("ls")
    world.put({ "scratch/x": "x", "notes/new/y": "y", "keep.txt": "the agent's\n" })
    fs.rmSync(world.path("project/d/a.txt"))
    world.put({ "d/a.txt": "earlier, and then the agent's\n" })
    fs.renameSync(world.path("project/notes/old"), world.path("project/moved"))
    expect(await ask("git checkout d/a.txt")).toMatchObject({
      decision: "ask",
      reason: expect.stringMatching(/uncommitted changes: d\/a\.txt.*hermes undo/)
    })
    expect((await ask("rm -rf moved")).decision).toBe("ask")
    expect((await ask("rm -rf scratch", { session_id: "another" })).decision).toBe("ask")
    const spared = await ask("rm -rf scratch notes/new && git checkout keep.txt")
    expect([spared.decision, JSON.parse(spared.stdout)]).toEqual([
      "none",
      { systemMessage: expect.stringMatching(/Saved 3 files.*hermes undo \w+/) }
    ])
    const before = world.tree()
    for (const folder of ["scratch", "notes/new"]) fs.rmSync(world.path(`project/${folder}`), { recursive: true })
    world.git("checkout", "keep.txt")
    expect((await world.hermes("undo")).status).toBe(0)
    expect(world.tree()).toEqual(before)
  })

  it("counts a path from every folder for Codex, which does not say where a command runs", async () => {
    const world = repositoryWorld({ ...files, "e/c": "c" }, { "d/e/earlier": "e" })
    const [codex, gemini] = [asker(world, "codex"), asker(world, "gemini")]
    expect(await codex("rm -rf e")).toMatchObject({ decision: "deny", reason: expect.stringContaining("d/e/earlier") })
    expect([(await gemini("rm -rf e")).decision, (await codex("git checkout keep.txt")).decision]).toEqual([
      "none",
      "none"
    ])
  })
})

describe("/rollback", () => {
  it("takes back what a script did in a turn, and keeps later edits", async () => {
    const script =
      "printf changed > d/a.txt; printf changed > keep.txt; mkdir made; printf new > made/x; mv d/e/b.txt b.txt"
    const server = await startModelServer(
      streamed("", [["terminal", { command: "sh work.sh" }]]),
      streamed("Done."),
      streamed("", [["terminal", { command: "rm -rf made" }]]),
      streamed("Cleaned.")
    )
    const world = repositoryWorld({ ...files, "work.sh": script }, {}, { config: server.config })
    const before = world.tree()
    const chat = world.start(["chat"], { input: "open" })
    let said = ""
    chat.child.stderr.on("data", (chunk) => (said += chunk))
    const type = async (line, end) => {
      said = ""
      chat.child.stdin.write(`${line}\n`)
      await eventually(() => end.test(said + chat.printed()))
      return said
    }
    await type("do it", /Done\./)
    await type("/rollback", /1\. \w+ {2}just now, before the turn "do it"/)
    world.put({ "keep.txt": "by hand\n" })
    await type("clean up", /Cleaned\..*To undo: hermes undo|To undo: hermes undo.*Cleaned\./s)
    expect(await type("/rollback diff 2", /\+by hand/)).toMatch(/-one\n-two\n\+changed/)
    await type("/rollback 1 made/x", /reverses this/)
    expect(world.read("project/made/x")).toBe("new")
    expect(await type("/rollback 3", /reverses this/)).toContain("Kept later edits: keep.txt")
    expect(world.tree()).toEqual({ ...before, "keep.txt": "file 644 by hand\n" })
    chat.child.stdin.end()
    await chat.done
  })
})
