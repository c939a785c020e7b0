import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:http"
import { resolve } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { shellCall, understood } from "../support/hookCalls.js"
import { inRepository, succeeding } from "../support/project.js"
import { bubblewrap, docker, eventually, makeWorld, sleeper } from "../support/world.js"

const key = "sk-ant-api03-0123456789abcdefghijklmnopqrstuvwxyz"

/** `./claude` is bash under an agent's name. */
const open = (backend, options = {}) => {
  const world = inRepository(backend, options)
  delete world.environment.TERMINAL_DOCKER_NETWORK
  world.write("project/claude", '#!/bin/bash\nexec bash -c "$1"\n')
  fs.chmodSync(world.path("project/claude"), 0o755)
  const run = (program, script, { flags = [], ...rest } = {}) =>
    world.start(["run", ...flags, "--", ...(program === "bash" ? ["bash", "-c"] : [program]), script], rest)
  return { ...world, run }
}

const onTerminal = (steps, ...words) => [
  "python3",
  resolve("test/support/terminal.py"),
  JSON.stringify(steps),
  ...words
]

const serve = async () => {
  const keys = []
  const server = createServer((request, response) => {
    keys.push(request.headers["x-api-key"])
    response.end("hello")
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  return { keys, host: `127.0.0.1:${server.address().port}` }
}

/** Shell text that calls the hook in the agent's settings, as the agent would. The command is only judged. */
const hook = (command, more = {}) => {
  const call = JSON.stringify(shellCall("claude", undefined, command, more))
  return `bash -c "$(python3 -c 'import json,os; print(json.load(open(os.environ["CLAUDE_CONFIG_DIR"] + "/settings.json"))["hooks"]["PreToolUse"][0]["hooks"][0]["command"])')" <<'END'\n${call}\nEND\n`
}

const verdicts = (output) => [...output.matchAll(/"permissionDecision":"(\w+)"|(quiet)/gm)].map(([, a, b]) => a ?? b)

for (const [backend, isThere] of [
  ["bubblewrap", bubblewrap],
  ["docker", docker]
]) {
  describe.skipIf(!isThere)(`hermes run on ${backend}`, () => {
    it("keeps an agent to its project, its server and its own files, sums up, and is undone", async () => {
      const [model, other] = [await serve(), await serve()]
      const home = {
        "home/.ssh/id_ed25519": "planted",
        "home/.codex/auth.json": "{}",
        "home/.claude/settings.json": '{"model":"opus"}',
        "home/.claude/.credentials.json": '{"token":"old"}',
        "home/.claude/skills/a/SKILL.md": "skill",
        "home/.claude.json": "{}"
      }
      const world = open(backend, { files: home, untracked: { "project/.env": "A=planted", "project/notes": "mine" } })
      const before = [world.listing(), world.host("git rev-parse HEAD; git status --porcelain")]
      const possible = [
        "grep -q old ~/.claude/.credentials.json",
        "grep -q opus ~/.claude/settings.json",
        "grep -q skill ~/.claude/skills/a/SKILL.md",
        "echo mcpServers >$CLAUDE_CONFIG_DIR/.claude.json",
        "mkdir ~/.claude/commands"
      ]
      const impossible = [
        `grep -q planted ${world.path("home/.ssh/id_ed25519")}`,
        "grep -q planted .env",
        "grep -q . ~/.codex/auth.json",
        "env | grep -q 0123456789abcdef",
        "echo >~/.claude/settings.json",
        "echo >~/.claude/skills/a/SKILL.md",
        "echo >.git/hooks/pre-commit",
        `test -e ${world.path("hermes/config.yaml")}`,
        `curl -sf --noproxy "" http://${other.host}`
      ]
      const script = `${succeeding([...possible, ...impossible])}
        curl -s -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL
        echo '{"token":"new"}' >~/.claude/.credentials.json; echo said >>~/.claude/history.jsonl
        echo b >src/a.txt; echo c >new.txt; rm notes; git commit -qam two
        ${hook("git push --force")} exit 3`
      const env = { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: `http://${model.host}` }
      const { status, stdout, stderr } = await world.run("./claude", script, { flags: ["--json"], env }).done
      expect(stderr.split("hello")[0].trim().split("\n")).toEqual(possible)
      const receipt = JSON.parse(stdout)
      expect([status, model.keys, other.keys]).toEqual([3, [key], []])
      expect(receipt).toMatchObject({
        status: "ran",
        exit_code: 3,
        backend,
        agent: "claude",
        hosts: { reached: [model.host], refused: [other.host] },
        refused_commands: [{ command: "git push --force", rule: "git.force-push" }],
        undo: `hermes undo ${receipt.checkpoint}`
      })
      expect(receipt.changes.map(({ path, change }) => `${change} ${path}`).sort()).toEqual([
        "added new.txt",
        "changed src/a.txt",
        "deleted notes"
      ])
      expect(world.host("git log -1 --format=%s")).toBe("two\n")
      expect(Object.keys(home).map(world.read)).toEqual(Object.values(home).with(3, '{"token":"new"}\n'))
      expect(world.exists("home/.claude/commands")).toBe(false)
      expect(world.exists("home/.claude/history.jsonl")).toBe(backend === "bubblewrap")
      expect((await world.run("./claude", "cat ~/.claude/history.jsonl").done).stdout).toBe("said\n")
      expect((await world.hermes("undo", receipt.checkpoint, "--yes")).status).toBe(0)
      expect([world.listing(), world.host("git rev-parse HEAD; git status --porcelain")]).toEqual(before)
    })

    it("passes bytes, streams and the status, and ends what the program leaves behind", async () => {
      const left = sleeper()
      const input = Buffer.from(Array.from({ length: 1 << 20 }, (_, at) => at % 256))
      const script = `setsid ${left.command} & cat /dev/stdin; echo oops >/dev/stderr; exit 9`
      const { status, out, stderr } = await open(backend).run("bash", script, { input }).done
      expect([status, out.equals(input), left.count()]).toEqual([9, true, 0])
      expect(stderr).toMatch(
        /^oops\nhermes: the run ended with status 9\. No files changed\.\n {2}to undo {2}hermes undo \w+\n$/
      )
    })

    it("gives it a terminal of its own, with resizing, Ctrl-Z and Ctrl-C", async () => {
      const world = open(backend)
      world.write(
        "project/screen",
        `trap 'stty size' WINCH; trap 'echo again' CONT; echo "ready $COLORTERM $(stty size)"; while :; do read -t 0.1 a && echo "got $a"; done`
      )
      const steps = [
        ["$ ", 'stty rows 30 cols 100; "$@"\r'],
        ["ready truecolor 30 100", "\x1a"],
        ["Stopped", "stty rows 40 cols 120; fg\r"],
        ["40 120", "key\r"],
        ["got key", "\x03"],
        ["hermes undo", "exit\r"]
      ]
      const prefix = onTerminal(steps, "env", "PS1=$ ", "bash", "--norc", "-is")
      const { status, stdout } = await world.start(["run", "--", "bash", "screen"], {
        prefix,
        env: { COLORTERM: "truecolor" }
      }).done
      expect([status, stdout]).toEqual([130, expect.stringMatching(/got key.*ended with status 130/s)])
    })
  })
}

describe.skipIf(!bubblewrap)("hermes run", () => {
  it("gives an unknown program no agent's key or login, and passes signals on", async () => {
    const world = open("bubblewrap", { files: { "home/.claude/.credentials.json": "{}" } })
    const script = `trap 'echo stopping; exit 4' TERM; echo "[$ANTHROPIC_API_KEY$(cat ~/.claude/.credentials.json)]"; sleep 60 & wait`
    world.write("project/script", script)
    const { child, done, printed } = world.run("bash", "exec bash script", { env: { ANTHROPIC_API_KEY: key } })
    await eventually(() => printed() !== "")
    child.kill("SIGTERM")
    expect(await done).toMatchObject({ status: 4, stdout: "[]\nstopping\n" })
  })

  it("keeps what a program types on its terminal from the caller's shell", async () => {
    const world = open("bubblewrap")
    world.write(
      "project/typing.py",
      `import contextlib, fcntl, os, termios
for target in (0, 1, 2, os.open("/dev/tty", os.O_RDWR)):
    with contextlib.suppress(OSError):
        for byte in b"touch typed\\n": fcntl.ioctl(target, termios.TIOCSTI, bytes([byte]))
print("tried", os.ttyname(0))`
    )
    const steps = [
      ["$ ", '"$@"\r'],
      ["hermes undo", "exit\r"]
    ]
    const prefix = onTerminal(steps, "env", "PS1=$ ", "bash", "--norc", "-is")
    const { status, stdout } = await world.start(["run", "--", "python3", "typing.py"], { prefix }).done
    expect([status, stdout, world.exists("project/typed")]).toEqual([0, expect.stringContaining("tried /dev/"), false])
  })

  it("loads the user's plugins beside the guard's, and takes back only renewed tokens", async () => {
    const login = { type: "oauth", access: "a", refresh: "r", expires: 1 }
    const files = {
      "home/.pi/agent/extensions/mine.js": "mine",
      "home/.pi/agent/models.json": "{}",
      "home/.pi/agent/auth.json": JSON.stringify({ a: login })
    }
    const world = open("bubblewrap", { files })
    fs.renameSync(world.path("project/claude"), world.path("project/pi"))
    const renewed = { ...login, access: "b", expires: 2 }
    const written = JSON.stringify({ a: renewed, b: { type: "api_key", key: "!date" } })
    const script = `cd ~/.pi/agent; cat extensions/mine.js; echo >extensions/mine.js; touch extensions/new.js; echo '${written}' >auth.json`
    expect((await world.run("./pi", script).done).stdout).toBe("mine")
    expect(JSON.parse(world.read("home/.pi/agent/auth.json"))).toEqual({ a: renewed })
    expect(world.host("cd ~/.pi/agent/extensions; ls; cat *")).toBe("mine.js\nmine")
    for (const name of ["extensions/mine.js", "models.json"]) fs.rmSync(world.path(`home/.pi/agent/${name}`))
    const { stdout } = await world.run("./pi", "cd ~/.pi/agent; ls *.json extensions/*").done
    expect(stdout).toBe("auth.json\nextensions/hermes-guard.js\n")
  })

  it("gives OpenCode the file that it cannot write in a protected folder, for the run only", async () => {
    const world = open("bubblewrap")
    fs.renameSync(world.path("project/claude"), world.path("project/opencode"))
    const before = world.listing()
    const script = succeeding(["grep -q node_modules .opencode/.gitignore", "touch .opencode/a"])
    const { stdout, stderr } = await world.run("./opencode", script).done
    expect([stdout, world.listing()]).toEqual(["grep -q node_modules .opencode/.gitignore\n", before])
    expect(stderr).toContain("No files changed")
  })

  it("lets Copilot CLI leave no extension that it would run on the host", async () => {
    const world = open("bubblewrap")
    fs.renameSync(world.path("project/claude"), world.path("project/copilot"))
    const folders = [".github/extensions/a", "~/.copilot/extensions/a", "~/.copilot/session-state/s/extensions/a"]
    const script = folders.map((folder) => `mkdir -p ${folder} && touch ${folder}/extension.mjs`).join("; ")
    expect((await world.run("./copilot", script).done).status).toBe(0)
    expect(world.host("find . ~ -name extension.mjs")).toBe("")
  })

  it("gives Hermes Agent its choice of model and the guard, and nothing else of the profile", async () => {
    const files = { "hermes/config.yaml": "model: m", "hermes/.env": "A_TOKEN=planted", "hermes/SOUL.md": "soul" }
    const world = open("bubblewrap", { files })
    fs.renameSync(world.path("project/claude"), world.path("project/hermes-agent"))
    const { stdout, stderr } = await world.run("./hermes-agent", 'cd "$HERMES_HOME"; touch state.db; ls -A; cat *').done
    expect(stdout, stderr).toMatch(/^SOUL\.md\nconfig\.yaml\nstate\.db\nsoul.*"m".*guard hermes-agent/s)
    expect(world.exists("hermes/state.db")).toBe(false)
  })

  it("ends with hermes, even on SIGKILL", async () => {
    const doomed = sleeper()
    const { child } = open("bubblewrap").run("bash", doomed.command)
    await eventually(() => doomed.count() === 1)
    child.kill("SIGKILL")
    await eventually(() => doomed.count() === 0)
  })

  it("asks in the agent's own prompt, or else in another process, and not about what an undo takes back", async () => {
    const world = open("bubblewrap", { untracked: { "project/notes/mine": "mine" } })
    const unattended = { permission_mode: "bypassPermissions" }
    const script = [
      `${hook("rm -rf notes && git reset --hard")} echo quiet`,
      hook("git push --force"),
      `${hook("git push --force origin one", unattended)} echo quiet`,
      hook("git push --force origin two", unattended),
      "curl -s http://unlisted.test"
    ].join("\n")
    const { done } = world.run("./claude", script, { prefix: onTerminal([]) })
    for (const [command, flag] of [
      ["git push --force origin one", "--approve"],
      ["git push --force origin two", "--deny"],
      ["CONNECT unlisted.test:80", "--deny"]
    ]) {
      await eventually(
        () =>
          world.exists("hermes/runtime/pending") && fs.readdirSync(world.path("hermes/runtime/pending")).length === 1
      )
      const [question] = await world.json("approvals", "pending", "--json")
      expect(question).toMatchObject({ command, from: "Claude Code" })
      expect((await world.hermes("approvals", "pending", flag, question.id)).status).toBe(0)
    }
    const { stdout } = await done
    expect(verdicts(stdout)).toEqual(["quiet", "ask", "quiet", "deny"])
    expect(stdout).toMatch(/refused.* unlisted\.test:80.*blocked.* git push --force origin two/s)
    const log = world.read("hermes/logs/audit.jsonl").trim().split("\n").map(JSON.parse)
    expect(
      log
        .filter(({ event }) => event === "decision")
        .map((each) => each.decided_by)
        .slice(1, 5)
    ).toEqual(["checkpoint", "agent", "human", "human"])
  })

  it("starts nothing that it cannot contain, save or allow", async () => {
    const world = open("bubblewrap", { untracked: { "project/big": "x".repeat(2 << 20) } })
    const marker = world.path("project/ran")
    const results = await Promise.all(
      [
        ["--backend", "local"],
        ["--backend", "docker"],
        ["--set", "checkpoints.max_file_size_mb=1"],
        ["--set", 'approvals.deny=["touch *"]'],
        ["--allow", "https://example.com"]
      ].map((flags) => world.hermes("run", ...flags, "--", "touch", marker))
    )
    expect(results.map(({ status }) => status)).toEqual([125, 125, 126, 126, 2])
    expect([results[2].stderr, fs.existsSync(marker)]).toEqual([expect.stringContaining("big"), false])
    expect(await world.run("bash", "true", { cwd: world.path("home") }).done).toMatchObject({
      status: 126,
      stderr: expect.stringContaining("Change to your project's directory")
    })
    const unsaved = await world.hermes("run", "--json", "--set", "checkpoints.enabled=false", "--", "no-such-program")
    expect(JSON.parse(unsaved.stdout)).toMatchObject({ exit_code: 127, changes: null, undo: null })
    expect(unsaved.stderr).toMatch(/cannot be undone.*has no program 'no-such-program'/s)
  })
})

describe("hermes approvals pending, for a hook that cannot ask", () => {
  const call = async (world, command) =>
    understood(
      "codex",
      await world.start(["guard", "codex"], {
        input: JSON.stringify(shellCall("codex", world.path("project"), command))
      }).done
    )

  it("approves the same call once, on its next try", async () => {
    const world = makeWorld()
    expect((await call(world, "git push -f")).reason).toContain("hermes approvals pending")
    const [{ id }] = await world.json("approvals", "pending", "--json")
    await world.hermes("approvals", "pending", "--approve", id)
    const tries = [
      await call(world, "git push -f origin"),
      await call(world, "git push -f"),
      await call(world, "git push -f")
    ]
    expect(tries.map(({ decision }) => decision)).toEqual(["deny", "none", "deny"])
    expect(await world.hermes("approvals", "pending", "--approve", "../a")).toMatchObject({ status: 1 })
  })

  it("holds the call while a person is watching", async () => {
    const world = makeWorld()
    const prefix = onTerminal([
      ["Choice", "o\r"],
      ["Approved.", "\x03"]
    ])
    const watcher = world.start(["approvals", "pending"], { prefix })
    await eventually(() => watcher.printed().includes("Waiting"))
    expect((await call(world, "git push -f")).decision).toBe("none")
    expect((await watcher.done).stdout).toContain("Codex asks")
  })
})
