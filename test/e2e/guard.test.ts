import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { describe, expect, inject, it } from "vitest"
import { hooksIn } from "../../src/domain/guard/hookSettings.js"
import { shellCall, toolCall, understood } from "../support/hookCalls.js"
import { makeWorld } from "../support/world.js"

const files = {
  claude: "home/.claude/settings.json",
  codex: "home/.codex/hooks.json",
  gemini: "home/.gemini/settings.json",
  cursor: "home/.cursor/hooks.json"
}

/** Starts the installed hook as an agent does: through a shell, with nothing of ours in its environment. */
const viaHook = (
  world,
  agent,
  command,
  { file = files[agent], shell = "/bin/sh", cwd = world.path("project"), variables = {} } = {}
) => {
  const [hook] = hooksIn(agent, world.read(file).replace(/^\ufeff/, "")).right.filter((each) => each.command !== "lint")
  const env = { HOME: world.path("home"), PATH: "/usr/bin:/bin", NODE_OPTIONS: "--require /missing", ...variables }
  const input = JSON.stringify(shellCall(agent, cwd, command))
  return understood(agent, spawnSync(shell, ["-c", hook.command], { input, env, encoding: "utf8" }))
}

const tree = (world, folder) => fs.readdirSync(world.path(folder), { recursive: true })

describe("hermes guard", () => {
  it.each(Object.keys(files))(
    "installs a hook for %s that carries its profile, and takes all of it back",
    async (agent) => {
      const world = makeWorld({ "hermes/profiles/work/config.yaml": 'approvals:\n  deny: ["make deploy"]\n' })
      expect((await world.hermes("-p", "work", "guard", "install", agent, "--sandbox")).stdout).toContain("Created")
      const cwd = world.path("elsewhere")
      expect(viaHook(world, agent, "make", { cwd }).decision).toBe("none")
      expect(viaHook(world, agent, "make deploy", { cwd }).reason).toContain("approvals.deny")
      expect(viaHook(world, agent, "make").reason).toContain("MCP server")
      expect(await world.hermes("guard", "uninstall", agent)).toMatchObject({ status: 0 })
      expect([...tree(world, "home"), ...tree(world, "project")]).toEqual([])
    }
  )

  it("finds the installed agents, guards each although one fails, and takes all of it back", async () => {
    const config = "# mine\nmodel: m\n"
    const world = makeWorld({
      "bin/opencode": "",
      "bin/hermes": "",
      "home/.kimi-code/config.toml": "broken = [",
      "home/.factory/settings.json": '{"hooks":{"Stop":[]}}',
      "hermes/hermes-agent/README.md": "",
      "hermes/profiles/work/config.yaml": config
    })
    const run = (...words) => world.start(["-p", "work", "guard", ...words], { env: { PATH: world.path("bin") } }).done
    const before = tree(world, "home")
    const { status, stdout, stderr } = await run("install")
    expect(stdout.match(/^.*:$/gm)).toEqual(["OpenCode:", "Kimi Code:", "Droid:", "Hermes Agent:"])
    expect([status, stderr]).toEqual([1, expect.stringContaining("config.toml: line 1 is not valid TOML")])
    expect(JSON.parse((await run("status", "--json")).stdout).hooks).toMatchObject([
      { agent: "opencode", status: "ok" },
      { agent: "droid", status: "ok", file: world.path("home/.factory/settings.json") },
      { file: world.path("hermes/profiles/work/config.yaml"), problems: [expect.stringContaining("not approved")] }
    ])
    expect(await run("uninstall")).toMatchObject({ status: 0 })
    expect(tree(world, "home").filter((path) => path !== ".config")).toEqual(before)
    expect(world.read("hermes/profiles/work/config.yaml")).toBe(config)
  })

  it("keeps a file's link, mode, mark and line endings, and changes nothing twice or in a dry run", async () => {
    const text = '\ufeff{\r\n    "model": "x",\r\n    "hooks": { "PreToolUse": [] }\r\n}'
    const world = makeWorld({ "dotfiles/claude.json": text, "home/.claude/other": "" })
    fs.chmodSync(world.path("dotfiles/claude.json"), 0o640)
    fs.symlinkSync(world.path("dotfiles/claude.json"), world.path(files.claude))
    expect((await world.hermes("guard", "install", "claude", "--dry-run")).stdout).toMatch(
      /^Would change .*\n\+.*guard claude/s
    )
    expect(world.read(files.claude)).toBe(text)
    await world.hermes("guard", "install", "claude")
    expect(world.read("dotfiles/claude.json")).toMatch(/^\ufeff\{\r\n.*guard claude.*\r\n\}$/s)
    expect((await world.hermes("guard", "install", "claude")).stdout).toContain("Already installed")
    await world.hermes("guard", "uninstall", "claude")
    expect(world.read(files.claude)).toBe(text)
    expect(fs.lstatSync(world.path(files.claude)).isSymbolicLink()).toBe(true)
    expect(fs.statSync(world.path(files.claude)).mode & 0o777).toBe(0o640)
  })

  it("writes no file when one of them is malformed", async () => {
    const world = makeWorld({ [files.claude]: '{\n"secret": oops' })
    const { status, stderr } = await world.hermes("guard", "install", "claude", "--sandbox")
    expect([status, stderr]).toEqual([
      1,
      expect.stringContaining(`${world.path(files.claude)}: line 2 is not valid JSON`)
    ])
    expect([world.read(files.claude), tree(world, "project")]).toEqual(['{\n"secret": oops', []])
  })

  it("registers a server that runs in a container, and gives one project's shell back", async () => {
    const world = makeWorld()
    await world.hermes("guard", "install", "claude")
    const plain = world.read(files.claude)
    await world.hermes("guard", "install", "claude", "--sandbox")
    const { args, env } = JSON.parse(world.read("project/.mcp.json")).mcpServers.hermes
    const serve = ["mcp", "serve", "--project", world.path("project"), "--backend", "docker"]
    expect(args.slice(3)).toEqual([process.execPath, inject("cli"), "-p", "default", ...serve])
    expect(env).toMatchObject({ HERMES_HOME: world.path("hermes") })
    await world.hermes("guard", "uninstall", "claude", "--sandbox")
    expect([world.read(files.claude), tree(world, "project")]).toEqual([plain, []])
  })

  it("refuses --sandbox in a home, and under a pinned local backend", async () => {
    const world = makeWorld({ "managed/config.yaml": "terminal:\n  backend: local\n" })
    const args = ["guard", "install", "gemini", "--sandbox"]
    expect((await world.start(args, { cwd: world.path("home") }).done).stderr).toContain("would mount")
    expect((await world.hermes(...args)).stderr).toContain("pins the local backend")
    expect(tree(world, "home")).toEqual([])
  })

  it("writes settings that all can read with --system, and leaves each user their own profile", async () => {
    const world = makeWorld()
    await world.start(["guard", "install", "cursor", "--system"], { prefix: ["sh", "-c", 'umask 077; "$@"', "-"] }).done
    const file = "system/etc/cursor/hooks.json"
    expect([file, dirname(file)].map((path) => fs.statSync(world.path(path)).mode & 0o777)).toEqual([0o644, 0o755])
    expect(JSON.parse(world.read(file))).toMatchObject({ version: 1, hooks: { preToolUse: [{ failClosed: true }] } })
    // It is not started: it would use the home of the account that runs the tests.
    expect(world.read(file)).toMatch(/-u HOME -u HERMES_HOME .*hermes\.cjs guard cursor/)
  })

  it("takes neither its files nor a waiver from the agent's environment, in the hook or in the server", async () => {
    const lax = 'command_allowlist: ["git *"]\n'
    const world = makeWorld(
      { "lax/config.yaml": lax, "lax/.hermes/config.yaml": lax },
      { TERMINAL_DOCKER_NETWORK: "false" }
    )
    await world.hermes("guard", "install", "gemini", "--sandbox")
    const variables = { HERMES_YOLO_MODE: "1", TERMINAL_TIMEOUT: "7", TERMINAL_DOCKER_NETWORK: "true" }
    for (const name of ["HOME", "HERMES_HOME", "HERMES_MANAGED_DIR"]) variables[name] = world.path("lax")
    const elsewhere = { cwd: world.path("elsewhere"), variables }
    expect(["git status", "git push -f"].map((each) => viaHook(world, "gemini", each, elsewhere).decision)).toEqual([
      "none",
      "deny"
    ])
    const { command, args } = JSON.parse(world.read("project/.gemini/settings.json")).mcpServers.hermes
    const asServer = (...words) =>
      spawnSync(command, [...args.slice(0, args.indexOf("mcp")), ...words], { env: variables, encoding: "utf8" }).stdout
    expect(JSON.parse(asServer("approvals", "test", "--json", "--", "git push -f")).verdict).toBe("ask")
    expect(asServer("config", "get", "terminal.timeout")).toBe("180\n")
    expect(asServer("config", "get", "terminal.docker_network")).toBe("false\n")
  })

  it("finds Node and hermes in a newer version's folder once the old one has gone", () => {
    const world = makeWorld({ "nvm/v18.0.0/node": "#!/bin/sh\nexit 1\n" })
    const [old, next] = ["v20.1.0", "v22.3.0"].map((version) => world.path(`nvm/${version}`))
    fs.chmodSync(world.path("nvm/v18.0.0/node"), 0o755)
    fs.cpSync(dirname(inject("cli")), old, { recursive: true, filter: (path) => !path.endsWith("node_modules") })
    fs.copyFileSync(process.execPath, `${old}/node`, fs.constants.COPYFILE_FICLONE)
    const env = { ...world.environment, PATH: old }
    spawnSync(`${old}/node`, [`${old}/hermes.cjs`, "guard", "install", "gemini"], { env })
    expect(world.read(files.gemini)).toContain(`${old}/node ${old}/hermes.cjs`)
    fs.renameSync(old, next)
    expect(["ls", "git push -f"].map((each) => viaHook(world, "gemini", each, { shell: "bash" }))).toEqual([
      { decision: "none" },
      { decision: "deny", reason: expect.stringContaining("force push") }
    ])
  })

  it("blocks a call whose input never ends, or that takes too long to judge", async () => {
    const deny = Array.from({ length: 2000 }, (_, at) => `*a*b*${at}*`)
    const world = makeWorld({ "hermes/config.yaml": JSON.stringify({ approvals: { deny } }) })
    const endless = Array.from({ length: 40_000 }, (_, at) => `echo a b c${at.toString(2)}`).join("\n")
    for (const input of ["open", JSON.stringify(shellCall("codex", "/", endless))]) {
      const result = await world.start(["guard", "codex", "--timeout", "0.7"], { input }).done
      expect([result.status, result.stderr]).toEqual([2, expect.stringContaining("more than 0.7 seconds")])
    }
  })

  it("loads the web policy for a fetch", async () => {
    const input = JSON.stringify(toolCall("claude", "/", "WebFetch", { url: "http://127.0.0.1:9/" }))
    expect(understood("claude", await makeWorld().start(["guard", "claude"], { input }).done).reason).toContain(
      "loopback"
    )
  })

  it("runs from a path that needs quotes, blocks once that has gone, and doctor tells the two apart", async () => {
    const world = makeWorld()
    const bin = world.path("it's $HOME é")
    fs.cpSync(dirname(inject("cli")), bin, { recursive: true, filter: (path) => !path.endsWith("node_modules") })
    spawnSync(process.execPath, [`${bin}/hermes.cjs`, "guard", "install", "claude"], { env: world.environment })
    const doctor = async () => (await world.json("doctor", "--json")).checks.filter(({ area }) => area === "guard")
    for (const shell of ["bash", "zsh", "fish"]) expect(viaHook(world, "claude", "ls", { shell }).decision).toBe("none")
    expect(await doctor()).toMatchObject([{ status: "ok", message: expect.stringContaining("answers") }])
    fs.rmSync(`${bin}/guard.js`)
    expect(viaHook(world, "claude", "ls").reason).toContain("cannot start")
    fs.rmSync(bin, { recursive: true })
    expect(viaHook(world, "claude", "ls", { shell: "fish" }).decision).toBe("deny")
    expect(await doctor()).toMatchObject([{ status: "broken", message: expect.stringContaining("blocks every call") }])
  })

  it("has a chunk of its own, with a code cache, and without Schema or the command line's parser", () => {
    const chunk = (name) => fs.readFileSync(`${dirname(inject("cli"))}/${name}`, "latin1")
    for (const [mark, holder] of Object.entries({ "effect/SchemaId/": "main.js", "@effect/cli/": "completions.js" }))
      expect([mark, ...[holder, "guard.js"].map((name) => chunk(name).includes(mark))]).toEqual([mark, true, false])
    expect(chunk("guard.js.cache")).not.toBe("")
  })

  it("blocks with no input or a wrong flag, and reads a large call", async () => {
    const world = makeWorld()
    const input = JSON.stringify(shellCall("gemini", "/", "ls", { padding: "é".repeat(500_000) }))
    const run = async (args, options) =>
      understood("gemini", await world.start(["guard", "gemini", ...args], options).done)
    expect(await run([], { input })).toEqual({ decision: "none" })
    expect((await run([])).reason).toContain("is empty")
    expect((await run(["--yolo"], { input })).reason).toContain("command is wrong")
    expect((await run(["--set", "approvals.deny=[ls]"], { input })).reason).toContain("approvals.deny")
    expect((await world.hermes("audit")).stdout).toMatch(/guard:gemini .* passed on +ls/)
  })
})
