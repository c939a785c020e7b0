import { createHash, randomBytes } from "node:crypto"
import { mkdirSync, readdirSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { realBackends } from "../support/backends.js"
import { itOnce, sized } from "../support/size.js"
import { eventually, makeWorld, sleeper } from "../support/world.js"

const sha = (bytes) => createHash("sha256").update(bytes).digest("hex")

for (const { name, variables } of realBackends) {
  describe.skipIf(variables === undefined)(`hermes exec on ${name}`, () => {
    const itHere = itOnce(name === "local")
    /** The first contact with an SSH server says that its key was recorded, so that is got out of the way. */
    const ready = async (files = {}, env = {}) => {
      const world = makeWorld(files, { ...variables, ...env })
      if (name === "ssh") await world.hermes("exec", "--", "true")
      return world
    }

    it("streams all three byte for byte, and exits with the command's status", async () => {
      const input = randomBytes(2_000_000)
      const result = await (await ready()).start(["exec", "--", "cat; printf '\\377\\0' >&2; exit 42"], { input }).done
      expect([result.status, sha(result.out), result.err]).toEqual([42, sha(input), Buffer.of(255, 0)])
    })

    itHere("reports in JSON", async () => {
      expect(await (await ready()).json("exec", "--json", "--", "echo é; echo no >&2; exit 3")).toEqual({
        status: "ran",
        exit_code: 3,
        stdout: "é\n",
        stderr: "no\n",
        backend: name,
        profile: "default",
        reason: null
      })
    })

    itHere("exits 124 at the timeout, with what was printed, and leaves no process", async () => {
      const doomed = sleeper()
      const result = await (await ready()).hermes(
        "exec",
        "--timeout",
        "0.7",
        "--",
        `echo early; setsid ${doomed.command} & ${doomed.command}`
      )
      expect(result).toMatchObject({
        status: 124,
        stdout: "early\n",
        stderr: expect.stringContaining("timed out after 0.7 s")
      })
      expect(doomed.count()).toBe(0)
    })

    const signals = [
      ["SIGINT", "open"],
      ["SIGKILL", undefined],
      ["SIGINT", undefined],
      ["SIGTERM", undefined],
      ["SIGKILL", "open"]
    ]

    it.each(name === "local" ? signals : sized(signals.slice(0, 2), signals))(
      "ends the command's tree on %s (input: %s)",
      async (signal, input) => {
        const doomed = sleeper()
        const { child, done } = (await ready()).start(["exec", "--", `setsid ${doomed.command} & ${doomed.command}`], {
          input
        })
        await eventually(() => doomed.count() === 2)
        child.kill(signal)
        expect(await done).toMatchObject({ signal, stderr: "" })
        if (signal === "SIGKILL") await eventually(() => doomed.count() === 0)
        expect(doomed.count()).toBe(0)
      }
    )

    itHere("does not wait for input that the command never reads, or for a background child", async () => {
      const job = sleeper()
      const result = await (await ready()).start(["exec", "--", `${job.command} & echo done`], { input: "open" }).done
      expect([result.status, result.stdout, job.count()]).toEqual([0, "done\n", 0])
    })

    itHere("stops quietly when its reader goes away", async () => {
      const { child, done } = (await ready()).start(["exec", "--", "yes"])
      child.stdout.once("data", () => child.stdout.destroy())
      expect(await done).toMatchObject({ status: 141, stderr: "" })
    })

    it("shows commands no provider key or bot token, and other secrets only by grant", async () => {
      const world = await ready(
        {
          "hermes/.env":
            "OPENAI_API_KEY=hidden-1\nTELEGRAM_BOT_TOKEN=hidden-2\nMY_TOKEN=hidden-3\nGRANTED_TOKEN=shown-1\n",
          "hermes/config.yaml": "terminal:\n  env_passthrough: [GRANTED_TOKEN, OPENAI_API_KEY]\n"
        },
        { ANTHROPIC_API_KEY: "hidden-4", HOST_ONLY: "plain" }
      )
      const { stdout, stderr } = await world.hermes("exec", "--", "env; set; cat /proc/self/environ")
      expect(stdout).not.toContain("hidden-")
      expect(stdout).toContain("GRANTED_TOKEN=shown-1")
      expect(stdout.includes("HOST_ONLY=plain")).toBe(name === "local")
      expect(stderr).toContain("OPENAI_API_KEY is not passed to commands")
    })

    itHere("fails unrun in a directory that does not exist", async () => {
      const result = await (await ready()).hermes("exec", "--cwd", "/no/such 'dir'", "--", "echo ran")
      expect(result).toMatchObject({ status: 125, stdout: "", stderr: expect.stringContaining("/no/such 'dir'") })
    })

    it("has doctor say where its probe landed", async () => {
      const world = await ready()
      const report = await world.json("doctor", "--json")
      const hostname = (await world.hermes("exec", "--", "hostname")).stdout.trim()
      expect(report).toMatchObject({ ok: true, backend: name, probe: { hostname } })
    })
  })
}

describe("hermes exec", () => {
  it("needs no config, and creates none", async () => {
    const world = makeWorld({}, { HERMES_HOME: undefined })
    expect(await world.hermes("exec", "--", "pwd")).toMatchObject({
      status: 0,
      stdout: `${world.path("project")}\n`,
      stderr: ""
    })
    expect(readdirSync(world.path("home/.hermes"), { recursive: true })).toEqual([
      "logs",
      "logs/audit.head",
      "logs/audit.jsonl"
    ])
  })

  it("takes several arguments as an argv, in which text stays text", async () => {
    const words = ["a b", "$(touch marker)", "it's", "", "*", "--help", "-p", "--", "é\n", "A=1", "~", "{a,b}"]
    const world = makeWorld()
    expect((await world.hermes("exec", "--", "printf", "[%s]", ...words)).stdout).toBe(
      words.map((word) => `[${word}]`).join("")
    )
    expect((await world.hermes("exec", "--", "A=1", "true")).status).toBe(127)
    expect((await world.hermes("exec", "echo", "config", "--json")).stdout).toBe("config --json\n")
    expect(world.exists("project/marker")).toBe(false)
  })

  it("keeps the order of stdout and stderr when they go to the same place", async () => {
    const prefix = ["sh", "-c", 'exec "$@" 2>&1', "sh"]
    const { stdout } = await makeWorld().start(["exec", "--", "for n in 1 2 3; do echo $n; echo e$n >&2; done"], {
      prefix
    }).done
    expect(stdout).toBe("1\ne1\n2\ne2\n3\ne3\n")
  })

  it("starts in --cwd, which beats config.yaml and may be relative", async () => {
    const world = makeWorld({ "hermes/config.yaml": "terminal:\n  cwd: ~/work\n" })
    for (const folder of ["home/work", "project/a 'b' é"]) mkdirSync(world.path(folder))
    const pwd = async (...flags) => (await world.hermes("exec", ...flags, "--", "pwd")).stdout.trim()
    expect(await pwd()).toBe(world.path("home/work"))
    expect(await pwd("--cwd", "a 'b' é")).toBe(world.path("project/a 'b' é"))
    expect(await pwd("--cwd=.")).toBe(world.path("project"))
  })

  it.each([
    [["--backend", "local"], "terminal.backend"],
    [["--timeout", "99"], "terminal.timeout"],
    [["--set", "terminal.backend=local"], "terminal.backend"]
  ])("refuses %j against a pin, and names the pin", async (flags, key) => {
    const world = makeWorld({ "managed/config.yaml": "terminal:\n  backend: docker\n  timeout: 5\n" })
    const result = await world.hermes("exec", "--json", "--yolo", ...flags, "--", "touch marker")
    const reason = expect.stringContaining(
      `Cannot set '${key}': it is managed by your administrator (${world.path("managed/config.yaml")})`
    )
    expect([result.status, JSON.parse(result.stdout)]).toMatchObject([126, { status: "refused", reason }])
    expect(world.exists("project/marker")).toBe(false)
  })

  it("accepts a flag that agrees with a pin", async () => {
    const world = makeWorld({ "managed/.env": "TERMINAL_ENV=local\n" })
    expect(await world.hermes("exec", "--backend", "Local", "--", "true")).toMatchObject({ status: 0, stderr: "" })
  })

  it.each([
    ["terminal:\n  backend: [docker\n", /terminal policy unavailable.*config\.yaml:2: /],
    ["terminal:\n  backend: dokcer\n", /terminal policy unavailable.*config\.yaml:2: .*Did you mean 'docker'/],
    ["terminal:\n  backend: modal\n  modal_mode: managed\n", /terminal policy unavailable.*modal_mode is managed/],
    ["terminal:\n  backend: ssh\n", /terminal policy unavailable.*needs terminal\.ssh_host/],
    [
      "terminal:\n  backend: docker\n  docker_extra_args: [--privileged]\n",
      /terminal policy unavailable.*--privileged/
    ],
    [
      "terminal:\n  backend: docker\n",
      /docker backend failed: cannot reach the Docker engine at unix:.*no-engine\.sock.*Start Docker/
    ]
  ])("exits 125 for %j, and runs nothing on the host instead", async (config, message) => {
    const world = makeWorld({ "hermes/config.yaml": config })
    const result = await world.hermes("exec", "--json", "--", `touch ${world.path("marker")}`)
    expect([result.status, JSON.parse(result.stdout)]).toMatchObject([
      125,
      { status: "unavailable", reason: expect.stringMatching(message) }
    ])
    expect(result.stderr.trim().split("\n")).toHaveLength(1)
    expect(world.exists("marker")).toBe(false)
  })

  it("finds a tool that only an interactive .bashrc puts on PATH, and takes none of its secrets", async () => {
    const world = makeWorld({
      "home/.bashrc":
        'case $- in *i*) ;; *) return ;; esac\necho noise\nexport PATH="$HOME/tools:$PATH" OPENAI_API_KEY=hidden\nread -r line\n',
      "home/extra.sh": "PATH=/extra:$PATH; exit\n"
    })
    const path = async (...flags) =>
      (await world.hermes(...flags, "exec", "--", 'echo "${PATH##*:}$OPENAI_API_KEY"')).stdout
    expect(await path()).toBe(`${world.path("home/tools")}\n`)
    expect(await path("--set", 'terminal.shell_init_files=["~/extra.sh"]')).toBe("/extra\n")
    expect(await path("--set", "terminal.auto_source_bashrc=no")).toBe(`${process.env.PATH.split(":").at(-1)}\n`)
  })

  it("applies temp_dir and home_mode, and reports a setting that has no effect", async () => {
    const world = makeWorld({
      "hermes/config.yaml": "terminal:\n  temp_dir: ~/tmp\n  home_mode: profile\n  persistent_shell: false\n"
    })
    expect(await world.hermes("exec", "--", "echo $TMPDIR $HOME")).toMatchObject({
      stdout: `${world.path("home/tmp")} ${world.path("hermes/home")}\n`,
      stderr: expect.stringContaining("config.yaml:4: terminal.persistent_shell has no effect")
    })
  })

  it("gives a command neither the user's terminal nor the keys typed on it", async () => {
    const world = makeWorld()
    const command = "[ -t 0 ] || [ -t 1 ] || (: </dev/tty) 2>/dev/null || read -r keys || echo alone"
    const inTerminal = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    expect(
      (await world.start(["exec", "--", command], { prefix: inTerminal, input: "password\n" }).done).stdout
    ).toContain("alone")
  })
})
