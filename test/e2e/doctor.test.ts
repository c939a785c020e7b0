import * as fs from "node:fs"
import { dirname } from "node:path"
import { describe, expect, inject, it } from "vitest"
import { closingPins, openKeys } from "../../src/domain/sandbox/openUnderPin.js"
import { resolveFrom } from "../support/resolution.js"
import { dockerVariables } from "../support/servers.js"
import { startRelay } from "../support/ssh.js"
import { bubblewrap, docker, isRoot, makeWorld } from "../support/world.js"

const messagesOf = ({ checks }, wanted) => checks.filter(({ area }) => area === wanted).map(({ message }) => message)

// A managed directory that the user can write is a warning, so `--strict` needs another user to own it.
describe.skipIf(!isRoot)("doctor on the backends", () => {
  it("says what each other one lacks, dials none, and passes --strict all the same", async () => {
    const relay = await startRelay(1)
    const world = makeWorld(
      {},
      { PATH: "/nowhere", DAYTONA_API_KEY: "key-0123456789", DAYTONA_API_URL: `http://127.0.0.1:${relay.port}` }
    )
    const report = JSON.parse(
      (await world.start(["doctor", "--strict", "--json"], { uid: world.unprivileged() }).done).stdout
    )
    expect([report.ok, report.unpinned, relay.dialled]).toEqual([true, null, 0])
    expect(messagesOf(report, "other")).toEqual(
      [
        /^docker: there is no socket at .*no-engine.sock. Start Docker/,
        /^ssh: .*needs terminal.ssh_host/,
        /^bubblewrap: (ready|.*Install)/,
        /^singularity: neither apptainer nor singularity.*Install/,
        /^kubernetes: no cluster is configured.*Set terminal.kubernetes_kubeconfig/,
        /^modal: no credentials. Set MODAL_TOKEN_ID/,
        /^daytona: ready/,
        /^vercel_sandbox: no credentials. Set VERCEL_TOKEN/
      ].map((pattern) => expect.stringMatching(pattern))
    )
  })

  it("names all that the chosen one lacks, and the command that installs an SDK", async () => {
    const world = makeWorld({}, { TERMINAL_ENV: "daytona" })
    fs.cpSync(dirname(inject("cli")), world.path("alone"), {
      recursive: true,
      filter: (path) => !path.endsWith("node_modules")
    })
    const prefix = ["sh", "-c", `exec "$1" ${world.path("alone/hermes.cjs")} doctor`, "sh"]
    const { status, stdout } = await world.start([], { prefix }).done
    expect(status).toBe(1)
    expect(stdout).toMatch(/backend +daytona: .*npm install @daytonaio\/sdk@.*Set DAYTONA_API_KEY/)
    expect(stdout).toMatch(/other +modal: .*npm install modal@/)
  })

  it("lists a plugin that does not load, as information, when a plugin's backend is chosen", async () => {
    const plugins = { enabled: ["prefix", "spotify"], entries: { prefix: { settings: { command: ["env"] } } } }
    const world = makeWorld({
      "hermes/config.yaml": JSON.stringify({ plugins }),
      "hermes/plugins/spotify/__init__.py": "",
      "hermes/plugins/prefix/index.mjs": fs.readFileSync("examples/plugin-backend/index.mjs")
    })
    expect((await world.hermes("doctor")).stdout).not.toMatch(/backend.*spotify/)
    expect(
      await world.start(["doctor"], { env: { TERMINAL_ENV: "prefix" }, uid: world.unprivileged() }).done
    ).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/info +backend +The plugin spotify is written in Python/)
    })
  })
})

describe("doctor under a pinned backend", () => {
  it.skipIf(docker === undefined)("names the user's volume, which no longer reaches the container", async () => {
    const config = 'terminal: {docker_volumes: ["~/data:/data:ro"]}'
    const world = makeWorld(
      { "managed/config.yaml": "terminal: {backend: docker}", "hermes/config.yaml": config, "home/data/file": "mine" },
      dockerVariables(docker)
    )
    const read = () => world.hermes("exec", "--", "cat /data/file || echo closed")
    const lost = "config.yaml:1: terminal.docker_volumes has no effect: it is closed by your administrator's pin"
    expect(await read()).toMatchObject({ stdout: "closed\n", stderr: expect.stringContaining(lost) })
    expect((await world.hermes("doctor")).stdout).toContain(lost)
    world.write("managed/config.yaml", "terminal: {backend: docker}\nuser_may_set: [terminal.docker_volumes]")
    expect(await read()).toMatchObject({ stdout: "mine", stderr: "" })
  })

  it.skipIf(!isRoot || bubblewrap === undefined)("passes --strict with that pin and enforce alone", async () => {
    const world = makeWorld({ "managed/config.yaml": "terminal:\n  backend: bubblewrap\n", "managed/enforce": "" })
    const { status, stdout } = await world.start(["doctor", "--strict"], { uid: world.unprivileged() }).done
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^info +managed +terminal\.cwd stays the user's/m)])
    expect(stdout.slice(stdout.indexOf("# Optional"))).not.toMatch(/cwd|hermes-test-\w+\/project/)
  })

  it.each(["bubblewrap", "docker", "singularity", "kubernetes", "ssh", "modal", "daytona", "vercel_sandbox", "custom"])(
    "offers pins for %s that hold nothing of the user who asks, and that close their keys",
    (backend) => {
      const config = "terminal: {ssh_host: mine, docker_image: mine, cwd: /mine}"
      const pin = `terminal.backend: ${backend}\nplugins: {enabled: [corp]}\n`
      const look = (managedConfig, managedEnv) => {
        const { resolution, problems, warnings } = resolveFrom({ config, managedConfig, managedEnv })
        expect([problems, warnings]).toEqual([[], []])
        return openKeys(resolution)
      }
      const found = look(pin, "")
      const { yaml, env } = closingPins(found)
      expect([yaml, yaml + env]).toEqual([
        expect.stringContaining("env_passthrough"),
        expect.not.stringContaining("mine")
      ])
      expect(look(pin + yaml, env)).toEqual(found.filter(({ pin }) => pin === undefined))
    }
  )
})
