import { spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { eventually, isRoot, makeWorld, nobody } from "../support/world.js"

const pinned = {
  "managed/config.yaml": "terminal:\n  backend: docker\n",
  "managed/.env": "TERMINAL_TIMEOUT=9\nORG_TOKEN=org-secret\n"
}

describe("reading settings", () => {
  it("`config` names the managed source and the pinned keys in its header, and masks secrets", async () => {
    const world = makeWorld({
      ...pinned,
      "hermes/config.yaml": "terminal:\n  backend: local\n",
      "hermes/.env": "OPENAI_API_KEY=user-secret"
    })
    const { stdout } = await world.hermes("config")
    expect(stdout).toContain(
      `Managed  ${world.path("managed")}\nPinned   DOCKER_HOST, ORG_TOKEN, terminal.backend, terminal.timeout\n`
    )
    expect(stdout).toMatch(
      /terminal\.backend +docker +managed +\S+managed\/config\.yaml:2\n.*OPENAI_API_KEY +\[REDACTED\] +env/s
    )
    expect(stdout + JSON.stringify(await world.json("config", "--all", "--json"))).not.toMatch(/-secret|\p{Cc}\[/u)
  })

  it("`get` prints the value, and exits 1 for a key that is unset or unknown", async () => {
    const world = makeWorld({ "hermes/config.yaml": "discord:\n  channel: 1484510452825456722\n" })
    expect((await world.hermes("config", "get", "discord.channel")).stdout).toBe("1484510452825456722\n")
    expect(await world.json("config", "get", "--json", "terminal.timeout")).toBe(180)
    expect(await world.hermes("config", "get", "terminal.ssh_host")).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("is not set")
    })
    expect(await world.hermes("config", "get", "terminal.bakend")).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("Did you mean 'terminal.backend'")
    })
  })

  it("`explain` gives each layer with file and line", async () => {
    const world = makeWorld(
      { ...pinned, "hermes/config.yaml": "#\nterminal:\n  backend: local\n", "hermes/.env": "TERMINAL_ENV=ssh" },
      { TERMINAL_ENV: "local" }
    )
    const { stdout, stderr } = await world.hermes(
      "--set",
      "terminal.backend=ssh",
      "config",
      "explain",
      "terminal.backend",
      "--json"
    )
    expect(JSON.parse(stdout)).toMatchObject({
      key: "terminal.backend",
      value: "docker",
      source: "managed",
      pinned: true,
      layers: [
        { source: "default", value: "local", file: null },
        { source: "shell", value: "local", via: "TERMINAL_ENV" },
        { source: "env", value: "ssh", file: world.path("hermes/.env"), line: 1 },
        { source: "launch", value: "ssh", via: "--set" },
        { source: "config", value: "local", file: world.path("hermes/config.yaml"), line: 3, won: false },
        { source: "managed", value: "docker", file: world.path("managed/config.yaml"), line: 2, won: true }
      ]
    })
    expect(stderr).toContain("--set has no effect: 'terminal.backend' is managed by your administrator")
  })

  it("`schema` describes the settings, and `path` works for a broken profile", async () => {
    const world = makeWorld({ "hermes/config.yaml": "[" })
    const { backend, ssh_port, timeout } = (await world.json("config", "schema")).properties.terminal.properties
    expect([backend.anyOf[0].examples, ssh_port.anyOf[0], timeout.default]).toMatchObject([
      expect.arrayContaining(["docker"]),
      { type: "integer", maximum: 65535 },
      180
    ])
    expect((await world.hermes("config", "path")).stdout).toBe(`${world.path("hermes/config.yaml")}\n`)
  })

  it.each([
    ["a directory", (path) => fs.mkdirSync(path), /not a regular file/],
    ["a link to nowhere", (path) => fs.symlinkSync("gone", path), /link to a missing file/],
    ["over 4 MiB", (path) => fs.writeFileSync(path, "#".repeat(4 * 2 ** 20 + 1)), /config\.yaml:1: .*4 MiB/]
  ])("a config.yaml that is %s is not taken for an empty one", async (_, make, message) => {
    const world = makeWorld()
    make(world.path("hermes/config.yaml"))
    expect(await world.hermes("config", "get", "terminal.backend")).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(message)
    })
  })
})

describe("files that a non-root user cannot read", () => {
  const withheld = (file, files = {}) => {
    const world = makeWorld({ [file]: "", "project/.env": "A=project\nB=project", ...files }, { A: "injected" })
    const uid = world.unprivileged()
    fs.chmodSync(world.path(file), 0)
    return world.start(["exec", "--", "echo $A $B"], { uid }).done
  }

  it.each(["hermes/.env", "hermes/config.yaml"])("%s makes the policy unavailable", async (file) => {
    expect(await withheld(file)).toMatchObject({
      status: 125,
      stdout: "",
      stderr: expect.stringMatching(`terminal policy unavailable.*${file}: cannot be read \\(permission denied`)
    })
  })

  it("a .env is skipped with one warning when the backend is pinned, and the project's still only fills gaps", async () => {
    expect(await withheld("hermes/.env", { "managed/config.yaml": "terminal: {backend: local}" })).toMatchObject({
      status: 0,
      stdout: "injected project\n",
      stderr: expect.stringMatching(/^hermes: warning: \S+hermes\/\.env: exists but cannot be read[^\n]*\n$/)
    })
  })

  it("a managed directory that cannot be entered may hold the enforce marker, so nothing runs", async () => {
    const world = makeWorld({ "managed/config.yaml": "terminal: {backend: docker}", "managed/enforce": "" })
    const uid = world.unprivileged()
    fs.chmodSync(world.path("managed"), 0)
    const result = await world.start(["exec", "--", "echo ran"], { uid }).done
    fs.chmodSync(world.path("managed"), 0o755)
    expect(result).toMatchObject({ status: 125, stdout: "" })
  })

  it("a managed file runs nothing, with or without enforce", async () => {
    expect(await withheld("managed/config.yaml")).toMatchObject({
      status: 125,
      stderr: expect.stringContaining("managed/config.yaml: cannot be read")
    })
    expect(await withheld("managed/config.yaml", { "managed/enforce": "" })).toMatchObject({ status: 125 })
  })
})

describe("changing settings", () => {
  const original = "# mine\nterminal:\n  backend: local # why\nother: {kept: 0755}\n"

  it("sets and unsets, in a home that does not exist yet, with private files", async () => {
    const world = makeWorld()
    fs.rmdirSync(world.path("hermes"))
    for (const [key, value] of [
      ["TERMINAL_ENV", "SSH"],
      ["model", "m"],
      ["terminal.docker_env.OPTS", "--max=2"],
      ["MY_TOKEN", "a secret"]
    ]) {
      expect(await world.hermes("config", "set", key, value)).toMatchObject({
        status: 0,
        stdout: expect.not.stringContaining("secret"),
        stderr: ""
      })
    }
    await world.hermes("config", "unset", "terminal.backend")
    expect([world.read("hermes/config.yaml"), world.read("hermes/.env")]).toEqual([
      'terminal:\n  docker_env:\n    OPTS: "--max=2"\nmodel:\n  default: m\n',
      "MY_TOKEN='a secret'\n"
    ])
    expect(["", ".env", "config.yaml"].map((name) => fs.statSync(world.path(`hermes/${name}`)).mode & 0o777)).toEqual([
      0o700, 0o600, 0o600
    ])
  })

  it.each([
    [["set", "terminal.backend", "local"], "terminal.backend", "config.yaml"],
    [["set", "TERMINAL_ENV", "local"], "terminal.backend", "config.yaml"],
    [["unset", "terminal"], "terminal.backend", "config.yaml"],
    [["set", "terminal.timeout", "1"], "terminal.timeout", ".env"],
    [["set", "ORG_TOKEN", "mine"], "ORG_TOKEN", ".env"]
  ])("refuses %j, which is pinned", async (args, key, file) => {
    const world = makeWorld({ ...pinned, "hermes/config.yaml": original })
    expect(await world.hermes("config", ...args)).toMatchObject({
      status: 1,
      stderr: `hermes: Cannot set '${key}': it is managed by your administrator (${world.path(`managed/${file}`)}) and cannot be changed.\n`
    })
    expect([world.read("hermes/config.yaml"), world.exists("hermes/.env")]).toEqual([original, false])
  })

  it("mends a wrong value, refuses a misspelt key, and leaves a file that does not parse alone", async () => {
    const world = makeWorld({ "hermes/config.yaml": "terminal:\n  timeout: soon\n" })
    expect((await world.hermes("config", "set", "terminal.timeout", "5")).status).toBe(0)
    expect(await world.hermes("config", "set", "terminal.timeuot", "6")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Did you mean 'terminal.timeout'")
    })
    world.write("hermes/config.yaml", `${original}broken: [\n`)
    expect(await world.hermes("config", "set", "a", "1")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("config.yaml:5")
    })
    expect(world.read("hermes/config.yaml")).toBe(`${original}broken: [\n`)
  })

  it("loses no key when many processes write at once", async () => {
    const world = makeWorld({ "hermes/config.yaml": original })
    const indexes = Array.from({ length: 20 }, (_, index) => index)
    const results = await Promise.all(
      indexes.map((index) => world.hermes("config", "set", `many.k${index}`, String(index)))
    )
    expect(results.map(({ status }) => status)).toEqual(indexes.map(() => 0))
    expect(await world.json("config", "get", "many")).toEqual(
      Object.fromEntries(indexes.map((index) => [`k${index}`, index]))
    )
    expect([world.read("hermes/config.yaml").startsWith(original), fs.readdirSync(world.path("hermes"))]).toEqual([
      true,
      ["config.yaml"]
    ])
  })

  it("waits for a lock's holder, and takes over when that one is killed", async () => {
    const world = makeWorld({ "hermes/config.yaml": original })
    const hold = `import * as Effect from "effect/Effect"; import { withLock } from "./src/layers/os/lock.ts"
      await Effect.runPromise(withLock(${JSON.stringify(world.path("hermes/config.yaml"))}, Effect.sleep("30 seconds")))`
    const holder = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", hold], { stdio: "inherit" })
    await eventually(() => world.exists("hermes/config.yaml.hermes-lock"))
    const writer = world.hermes("config", "set", "a", "1")
    await world.hermes("exec", "--", "sleep 0.3")
    expect(world.read("hermes/config.yaml")).toBe(original)
    holder.kill("SIGKILL")
    await once(holder, "exit")
    expect([(await writer).status, world.read("hermes/config.yaml")]).toEqual([0, `${original}a: 1\n`])
  })

  it("leaves the file whole when the write fails halfway, as on a full disk", async () => {
    const big = `${original}${"# padding\n".repeat(500)}`
    const world = makeWorld({ "hermes/config.yaml": big })
    const result = await world.start(["config", "set", "a", "1"], {
      prefix: ["sh", "-c", 'ulimit -f 2; exec "$@"', "sh"]
    }).done
    expect(result).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^hermes: Cannot write \S+config\.yaml: file too large/)
    })
    expect([world.read("hermes/config.yaml"), fs.readdirSync(world.path("hermes"))]).toEqual([big, ["config.yaml"]])
  })

  it("writes through a link, and keeps the file's mode and owner", async () => {
    const world = makeWorld({ "home/dotfiles/hermes.yaml": original })
    fs.symlinkSync("../home/dotfiles/hermes.yaml", world.path("hermes/config.yaml"))
    fs.chmodSync(world.path("home/dotfiles/hermes.yaml"), 0o640)
    const uid = world.unprivileged() ?? process.getuid()
    await world.hermes("config", "set", "terminal.backend", "ssh")
    expect([
      fs.lstatSync(world.path("hermes/config.yaml")).isSymbolicLink(),
      world.read("home/dotfiles/hermes.yaml")
    ]).toEqual([true, original.replace("local", "ssh")])
    expect(fs.statSync(world.path("hermes/config.yaml"))).toMatchObject({ uid, mode: 0o100640 })
  })

  it("never replaces a link to a missing file", async () => {
    const world = makeWorld({}, { EDITOR: "true" })
    fs.symlinkSync("unmounted/config.yaml", world.path("hermes/config.yaml"))
    for (const args of [["edit"], ["set", "a", "1"]]) {
      expect(await world.hermes("config", ...args)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("link to a missing file")
      })
    }
    expect(fs.readlinkSync(world.path("hermes/config.yaml"))).toBe("unmounted/config.yaml")
  })

  it("`edit` opens the editor, then says what is wrong and keeps the text", async () => {
    const world = makeWorld({}, { HERMES_HOME: undefined })
    const edit = (EDITOR) => world.start(["config", "edit"], { env: { EDITOR } }).done
    expect(await edit("echo 'terminal: {timeout: 5}' >")).toMatchObject({ status: 0, stderr: "" })
    expect(await edit("echo '\toops' >>")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("config.yaml:2")
    })
    expect(world.read("home/.hermes/config.yaml")).toContain("oops")
    expect(await edit("no-such-editor")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Set VISUAL or EDITOR")
    })
  })
})

describe("doctor", () => {
  /** Root can write to any managed directory, so as root it runs as another user. */
  const doctor = async (world, ...flags) => {
    const uid = world.unprivileged()
    const { status, stdout } = await world.start(["doctor", ...flags], { uid }).done
    return { status, stdout }
  }

  it.skipIf(!isRoot)("passes --strict on a sound setup, and counts the pins", async () => {
    const world = makeWorld({ "managed/config.yaml": "terminal: {backend: local, timeout: 9}", "managed/enforce": "" })
    expect(await doctor(world, "--strict")).toEqual({
      status: 0,
      stdout: expect.stringContaining(`${world.path("managed")} (enforced): 2 pinned keys`)
    })
    fs.chownSync(world.path("managed"), nobody, nobody)
    expect(await doctor(world, "--strict")).toEqual({
      status: 1,
      stdout: expect.stringContaining("writable by this user")
    })
  })

  it("warns of an overridden line, an ignored restriction and exposed secrets, and fails on them only with --strict", async () => {
    const world = makeWorld({
      "hermes/.env": "MY_TOKEN=exposed\nTERMINAL_ENV=docker\n",
      "hermes/config.yaml":
        "terminal:\n  backend: local\nsecurity:\n  website_blocklist: {domains: [a.test]}\ndisplay: {skin: x}\n"
    })
    const { status, stdout } = await doctor(world)
    expect([status, (await doctor(world, "--strict")).status]).toEqual([0, 1])
    expect(stdout).toContain(
      `${world.path("hermes/.env")}:2: TERMINAL_ENV is overridden by ${world.path("hermes/config.yaml")}:2`
    )
    expect(stdout).toMatch(
      /config\.yaml:4: security\.website_blocklist\.domains has no effect.*chmod 600.*local: this machine/s
    )
    expect(stdout).not.toMatch(/skin|exposed/)
  })

  it.each([
    [{ "managed/config.yaml": "terminal: [" }, "managed"],
    [{ "hermes/config.yaml": "terminal: [" }, "config"],
    [{ "hermes/config.yaml": "terminal: {backend: docker}" }, "backend"],
    [{ "hermes/active_profile": "gone" }, "profile"]
  ])("exits 1 for %j", async (files, area) => {
    const { status, stdout } = await doctor(makeWorld(files), "--json")
    expect([
      status,
      JSON.parse(stdout).ok,
      JSON.parse(stdout).checks.find((check) => check.status === "broken").area
    ]).toEqual([1, false, area])
  })
})
