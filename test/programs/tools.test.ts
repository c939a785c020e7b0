import * as Effect from "effect/Effect"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { endSession } from "../../src/index.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { recordingBackends } from "../support/backends.js"
import { eventually, makeWorld, sleeper } from "../support/world.js"

const open = (config = "", files = {}, options = {}) => {
  const yaml = `terminal:\n  daemon_term_grace_seconds: 0.2\n${config}`
  const world = makeWorld({ "hermes/config.yaml": yaml, ...files })
  const hermes = world.library(options)
  const terminal = (input, where) => hermes.run(callTool("terminal", input), where)
  const act = (action, session_id, more, where) =>
    hermes.run(callTool("process", { action, session_id, ...more }), where)
  const start = async (command, more, where) =>
    (await terminal({ command, background: true, ...more }, where)).session_id
  const logs = (id, text, where) => eventually(async () => (await act("log", id, {}, where)).output.includes(text))
  const audit = () => world.read("hermes/logs/audit.jsonl").trim().split("\n").map(JSON.parse)
  return { world, ...hermes, terminal, act, start, logs, audit }
}

describe("the terminal tool", () => {
  it("gives both streams in order, as plain text, and keeps the session's state", async () => {
    const { terminal } = open()
    expect(
      await terminal({ command: "cd /usr; echo a; printf '\\033[31mb\\033[0m\\r\\n' >&2; exit 3", workdir: null })
    ).toEqual({
      output: "a\nb\n",
      exit_code: 3
    })
    expect((await terminal({ command: "pwd" })).output).toBe("/usr\n")
  })

  it("keeps a character whole that comes in two reads, from a command and from a job", async () => {
    const { terminal, start, act, logs, world } = open()
    const [head, tail] = ["printf 'a\\342\\202'", "printf '\\254b'"]
    expect((await terminal({ command: `${head}; sleep 0.1; ${tail}` })).output).toBe("a€b")
    const id = await start(`${head}; until [ -e go ]; do sleep 0.02; done; ${tail}`)
    await logs(id, "a")
    const first = await act("poll", id)
    world.write("project/go", "")
    const rest = await act("wait", id)
    expect([first.output + rest.output, (await act("log", id)).output]).toEqual([
      expect.stringMatching(/^a+€b$/),
      "a€b"
    ])
  })

  it("opens no pager and asks for no password, whatever the user's shell and git config say", async () => {
    const pager = "touch paged"
    const world = makeWorld(
      { "home/.gitconfig": `[core]\npager = ${pager}\n[user]\nname = a\n` },
      { PAGER: pager, GIT_PAGER: pager, GIT_TERMINAL_PROMPT: "1", SSH_ASKPASS_REQUIRE: "force" }
    )
    const command =
      "git -p config --list; echo $PAGER $SSH_ASKPASS_REQUIRE; echo url=https://a.test | git credential fill"
    const { output } = await world.library().run(callTool("terminal", { command, pty: true }), { yolo: true })
    expect(output).toMatch(/user\.name=a.*cat never.*terminal prompts disabled/s)
    expect(world.exists("project/paged")).toBe(false)
  })

  it("visits `workdir` as text, is judged there, and comes back", async () => {
    const odd = `it's "é" $(touch x)`
    const { terminal, world } = open("", { [`project/${odd}/inside`]: "" })
    expect((await terminal({ command: "ls; export A=1; cd /", workdir: odd })).output).toBe("inside\n")
    expect((await terminal({ command: "echo $A; ls" })).output).toBe(`1\n${odd}\n`)
    expect((await terminal({ command: "touch marker", workdir: "nowhere" })).error).toMatch(/nowhere is missing/)
    for (const session of ["main", "new"])
      expect((await terminal({ command: "touch config.yaml", workdir: "../hermes" }, { session })).error).toMatch(
        /BLOCKED/
      )
    expect([world.exists("project/marker"), world.exists("project/x")]).toEqual([false, false])
  })

  it("takes a timeout, which cannot exceed a pinned one", async () => {
    const timedOut = { output: "a\n", exit_code: 124, error: expect.stringContaining("after 0.5 s") }
    const free = open("  timeout: 0.5\n")
    expect(await free.terminal({ command: "sleep 0.7; echo b", timeout: 30 })).toEqual({ output: "b\n", exit_code: 0 })
    const pinned = open("", { "managed/config.yaml": "terminal: {timeout: 0.5}" })
    expect(await pinned.terminal({ command: "echo a; sleep 30", timeout: 60 })).toEqual(timedOut)
    expect(await pinned.terminal({ command: "echo a; sleep 30", pty: true })).toEqual(timedOut)
  })

  it("runs a command on a terminal", async () => {
    expect(await open().terminal({ command: "[ -t 0 ] && stty size; exit 2", pty: true })).toEqual({
      output: "30 120\n",
      exit_code: 2
    })
  })

  it("bounds the output, and no cut lets a part of a secret through", async () => {
    const secret = "zq7Kx9Lm2Vb8Nc4Rt6Yw"
    const { terminal, start, act } = open("  env_passthrough: [MY_TOKEN]\n", { "hermes/.env": `MY_TOKEN=${secret}\n` })
    const command = 'echo first; yes "x $MY_TOKEN" | head -n 300000; echo last'
    const { output } = await terminal({ command })
    const { output: log } = await act("wait", await start(command))
    expect([output.slice(0, 6), output.slice(-5), log.slice(-5)]).toEqual(["first\n", "last\n", "last\n"])
    expect(log).toMatch(/^\[… \d+ bytes left out …\]\nx /)
    for (const text of [output, log]) {
      expect(text.length).toBeLessThanOrEqual(50_000)
      expect(text).not.toMatch(/zq7|6Yw/)
    }
  })

  it("answers bad arguments, an unknown tool and a broken policy with an error", async () => {
    const { terminal, act, run } = open()
    expect((await terminal({})).error).toMatch(/`command` is missing/)
    expect((await terminal({ command: "true", timeout: -1 })).error).toMatch(/`timeout` must change/)
    expect((await terminal("ls")).error).toMatch(/the arguments must change/)
    expect((await act("poll")).error).toMatch(/needs a session_id/)
    expect((await run(callTool("shell", {}))).error).toMatch(/no such tool.*terminal, process/)
    const broken = open("  backend: [")
    for (const result of [await broken.terminal({ command: "true" }), await broken.act("list")])
      expect(result).toEqual({ error: expect.stringContaining("terminal policy unavailable") })
  })
})

describe("background jobs", () => {
  it("start, take input, report what is new, end, and are recorded", async () => {
    const { start, act, logs, audit } = open()
    const id = await start("echo ready; read -r a; echo $a; cat; exit 5")
    await logs(id, "ready")
    expect(await act("wait", id, { timeout: 0.05 })).toEqual({
      session_id: id,
      status: "running",
      exit_code: null,
      output: "ready\n"
    })
    await act("submit", id, { data: "one" })
    await act("write", id, { data: "twö" })
    await act("close", id)
    expect(await act("wait", id)).toMatchObject({ status: "exited", exit_code: 5, output: "one\ntwö" })
    expect([(await act("poll", id)).output, (await act("log", id)).output]).toEqual(["", "ready\none\ntwö"])
    expect((await act("list")).processes).toMatchObject([{ session_id: id, status: "exited" }])
    expect((await act("write", id, { data: "x" })).error).toMatch(/has ended/)
    expect(audit().map(({ event, exit_code }) => [event, exit_code])).toEqual([
      ["decision", null],
      ["outcome", 5]
    ])
  })

  it("are invisible to another session or profile, and end with their own", async () => {
    const { start, act, run } = open("", { "hermes/profiles/work/config.yaml": "" })
    const job = sleeper()
    const id = await start(`${job.command} & ${job.command}`)
    await start(job.command, { pty: true })
    await eventually(() => job.count() === 3)
    for (const where of [{ session: "other" }, { profile: "work" }]) {
      expect(await act("list", undefined, {}, where)).toEqual({ processes: [] })
      expect((await act("kill", id, {}, where)).error).toMatch(/no job/)
    }
    expect(job.count()).toBe(3)
    await run(endSession("main"))
    expect(job.count()).toBe(0)
  })

  it("are killed even when they ignore SIGTERM, and are limited in number", async () => {
    const { start, act, terminal } = open()
    const stubborn = sleeper()
    const id = await start(`trap '' TERM; ${stubborn.command}`)
    for (let count = 1; count < 16; count++) await start("cat")
    expect((await terminal({ command: "cat", background: true })).error).toMatch(/16 jobs at once/)
    expect([(await act("kill", id)).status, stubborn.count()]).toEqual(["killed", 0])
    expect(await start("cat")).toMatch(/^proc_/)
  })

  it("need approval like any command", async () => {
    const { terminal, world } = open("approvals:\n  deny: ['touch *']\n")
    expect((await terminal({ command: "touch marker", background: true })).error).toMatch(/approvals.deny/)
    expect(world.exists("project/marker")).toBe(false)
  })

  it.each([false, true])("judge what is written to a shell, however it is split (pty: %j)", async (pty) => {
    const { start, act, logs, world, audit } = open("approvals:\n  mode: manual\n  deny: ['touch marker*']\n")
    const id = await start("bash --norc", { pty })
    expect((await act("write", id, { data: "touch marker\n" })).error).toMatch(/approvals.deny/)
    expect((await act("write", id, { data: "touch mar" })).note).toMatch(/newline/)
    expect((await act("write", id, { data: "ker\r" })).error).toMatch(/approvals.deny/)
    expect((await act("write", id, { data: "touch \\\n" })).error).toMatch(/not a whole command/)
    await act("submit", id, { data: "N=marker" })
    expect((await act("submit", id, { data: "touch $N" })).error).toMatch(/approvals.deny/)

    const asked = []
    const approver = (request) => Effect.sync(() => asked.push(request.command) && "once")
    await act("submit", id, { data: "mkdir d; chmod 777 d; echo $((6 * 7))" }, { approver })
    await logs(id, "42")
    expect(asked).toEqual(["mkdir d; chmod 777 d; echo $((6 * 7))\n"])
    expect(audit().at(-1)).toMatchObject({ command: asked[0], decided_by: "human" })
    await act("write", id, { data: "touch marker" })
    await act("close", id)
    await act("kill", id)
    expect(world.exists("project/marker")).toBe(false)
  })

  it("take no more input once the policy has moved commands elsewhere", async () => {
    const { start, act, world } = open("", {}, recordingBackends())
    const id = await start("bash")
    world.write("managed/config.yaml", "terminal: {backend: docker}")
    expect((await act("submit", id, { data: "touch marker" })).error).toMatch(/another sandbox/)
    expect([(await act("poll", id)).status, world.exists("project/marker")]).toEqual(["killed", false])
  })
})

describe("idle expiry", () => {
  it("closes a sandbox that is unused, but none with a job or a pending approval, and keeps the state", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] })
    onTestFinished(() => vi.useRealTimers())
    const outlast = () => vi.advanceTimersByTime(300_000)
    const { opened, backends } = recordingBackends()
    const config =
      "  backend: docker\n  lifetime_seconds: 300\n  docker_mount_cwd_to_workspace: true\napprovals: {mode: manual}"
    const { terminal, start, act } = open(config, {}, { backends })
    const background = sleeper()
    const id = await start("cat")
    await terminal({ command: `cd /usr; export A=1; ${background.command} &` })
    outlast()
    const approver = () => Effect.promise(() => act("kill", id)).pipe(Effect.andThen(outlast), Effect.as("deny"))
    expect((await terminal({ command: "chmod 777 /nowhere" }, { approver, session: "other" })).error).toMatch(/refused/)
    expect([background.count(), opened[0].isClosed]).toEqual([1, false])
    outlast()
    await eventually(() => opened[0].isClosed)
    expect([background.count(), (await terminal({ command: "echo $A $PWD" })).output, opened.length]).toEqual([
      0,
      "1 /usr\n",
      2
    ])
  })
})
