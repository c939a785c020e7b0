import * as fs from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { onTestFinished, vi } from "vitest"
import { ProfileConfig } from "../../../src/services/config/ProfileConfig.js"
import { makeWorld } from "../../support/world.js"

const configOf = (secrets, granted = ["A_TOKEN", "B_TOKEN"]) =>
  JSON.stringify({ secrets, approvals: { mode: "off" }, terminal: { env_passthrough: granted } })

const byCommand = (command, more) => configOf({ command: { enabled: true, command, ...more } })

/** A stand-in on PATH, which records its arguments and its environment. */
const withProgram = (name, body, files) => {
  const record = `printf '%s\\n' "$@" >>"$HOME/arguments"; env >"$HOME/environment"`
  const world = makeWorld({ ...files, [`bin/${name}`]: `#!/bin/sh\n${record}\n${body}\n` })
  fs.chmodSync(world.path(`bin/${name}`), 0o755)
  world.environment.PATH = `${world.path("bin")}:${world.environment.PATH}`
  return world
}

const tokens = async ({ sh }, where) => (await sh('printf %s "$A_TOKEN|$B_TOKEN"', where)).stdout

const resolution = Effect.flatMap(ProfileConfig, (config) => config.resolution)

describe("secrets.command", () => {
  it("runs once in a lifetime, for each profile in its own folder, and writes no value to disk", async () => {
    const config = byCommand(
      `echo x >>calls; echo "A_TOKEN=v-\${PWD##*/}-$(grep -c x calls)"; echo 'B_TOKEN=$''{HOME}'`
    )
    const world = makeWorld({ "hermes/config.yaml": config, "hermes/profiles/work/config.yaml": config })
    const hermes = world.library()
    await Promise.all([hermes.run(resolution), hermes.run(resolution)])
    expect(await tokens(hermes)).toBe("v-hermes-1|${HOME}")
    expect(await tokens(hermes, { profile: "work" })).toBe("v-work-1|${HOME}")
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 301_000)
    onTestFinished(() => now.mockRestore())
    expect(await tokens(hermes)).toBe("v-hermes-2|${HOME}")
    const files = fs.readdirSync(world.path("hermes"), { recursive: true, withFileTypes: true })
    const texts = files
      .filter((file) => file.isFile())
      .map((file) => fs.readFileSync(`${file.parentPath}/${file.name}`))
    expect(texts.join()).not.toContain("v-hermes")
  })

  it.each([
    ["echo A_TOKEN=value.1; echo value.2 >&2; exit 3", "exited with 3"],
    ["echo A_TOKEN=value.1; sleep 60", "timed out after 0.2 s", { helper_timeout_seconds: 0.2 }],
    ["echo value.1", "printed no NAME=value line"],
    ["yes A_TOKEN=value.1 | head -c 2000000", "limit of 1 MiB"],
    [null, "has no command"]
  ])("withholds everything, and quotes nothing, for `%s`", async (command, cause, more) => {
    const hermes = makeWorld({ "hermes/config.yaml": byCommand(command, more) }).library()
    expect(await tokens(hermes)).toBe("|")
    expect(hermes.warnings).toEqual([expect.stringMatching(new RegExp(`^secrets.command: .*${cause}`))])
    expect(hermes.warnings[0]).not.toContain("value.")
  })

  it("gets nothing from a project, and no provider key", async () => {
    const world = makeWorld({
      "hermes/config.yaml": byCommand("env >seen; ${HELPER:-true}"),
      "hermes/.env": "VAULT_TOKEN=for-the-vault\nOPENAI_API_KEY=provider-key-1\n",
      "project/.env": "HELPER=touch marker\nVAULT_ADDR=elsewhere\n",
      "project/.hermes/config.yaml": byCommand("touch marker")
    })
    await world.library().run(resolution)
    expect(world.read("hermes/seen")).toContain("VAULT_TOKEN=for-the-vault")
    expect(world.read("hermes/seen")).not.toMatch(/provider-key|elsewhere/)
    expect([world.exists("hermes/marker"), world.exists("project/marker")]).toEqual([false, false])
  })

  it("does not run while the policy is broken, or against a pin", async () => {
    for (const managed of ["terminal: [", "secrets: {command: {enabled: false}}"]) {
      const world = makeWorld({ "hermes/config.yaml": byCommand("touch marker"), "managed/config.yaml": managed })
      await world.library().run(resolution)
      expect(world.exists("hermes/marker")).toBe(false)
    }
  })
})

describe("secrets.onepassword", () => {
  it("reads each reference as one word, with its token alone, and withholds the one that fails", async () => {
    const env = { A_TOKEN: "op://my vault/$(touch marker)/field", B_TOKEN: "op://gone/item/field", C: "--help" }
    const world = withProgram(
      "op",
      'case $5 in *gone*) echo "[ERROR] no vault for $OP_SERVICE_ACCOUNT_TOKEN" >&2; exit 1;; *) printf "from op";; esac',
      {
        "hermes/config.yaml": configOf({ onepassword: { enabled: true, env, account: "team" } }),
        "hermes/.env": "A_TOKEN=old\nOTHER_TOKEN=not-for-op\n",
        "hermes/.op.env": "OP_SERVICE_ACCOUNT_TOKEN=ops_12345\n"
      }
    )
    const hermes = world.library()
    expect(await tokens(hermes)).toBe("from op|")
    expect(world.read("home/arguments")).toContain(`read\n--no-newline\n--account=team\n--\n${env.A_TOKEN}\n`)
    expect(world.read("home/environment")).toContain("OP_SERVICE_ACCOUNT_TOKEN=ops_12345")
    expect(world.read("home/environment")).not.toContain("not-for-op")
    expect(hermes.warnings).toEqual([
      expect.stringContaining("`op read` for B_TOKEN exited with 1 ([ERROR] no vault for [REDACTED])"),
      expect.stringContaining("secrets.onepassword.env.C is no reference")
    ])
  })
})

describe("secrets.bitwarden", () => {
  const bitwarden = { enabled: true, project_id: "p-1", access_token_env: "MY_BWS", server_url: "https://vault.test" }

  it("lists one project, with the token in the environment", async () => {
    const world = withProgram("bws", `echo '[{"key":"A_TOKEN","value":"from bws"},{"key":"B_TOKEN","value":" "},7]'`, {
      "hermes/config.yaml": configOf({ bitwarden }),
      "hermes/.env": "MY_BWS=0.token\nB_TOKEN=own\n"
    })
    expect(await tokens(world.library())).toBe("from bws|own")
    expect(world.read("home/arguments")).toBe("secret\nlist\np-1\n--output\njson\n")
    expect(world.read("home/environment").split("\n")).toEqual(
      expect.arrayContaining(["BWS_ACCESS_TOKEN=0.token", "BWS_SERVER_URL=https://vault.test"])
    )
  })

  it("takes no token from a project", async () => {
    const world = withProgram("bws", "echo []", {
      "hermes/config.yaml": configOf({ bitwarden }),
      "project/.env": "MY_BWS=0.theirs\n"
    })
    const hermes = world.library()
    await hermes.run(resolution)
    expect(hermes.warnings).toEqual([expect.stringContaining("secrets.bitwarden: MY_BWS is not set")])
    expect(world.exists("home/arguments")).toBe(false)
  })
})

describe("the command line", () => {
  it("names a value's source, fails for a failing manager, and asks none for the guard", async () => {
    const command = { enabled: true, command: "touch marker; echo A_TOKEN=value.1; echo PATH=/x" }
    const world = makeWorld({ "hermes/config.yaml": configOf({ command, bitwarden: { enabled: true } }) })
    const call = {
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command: "ls" },
      cwd: world.path("project")
    }
    const hook = await world.start(["guard", "claude"], { input: JSON.stringify(call) }).done
    expect([hook.status, world.exists("hermes/marker")]).toEqual([0, false])
    const [status, explained] = await Promise.all([
      world.hermes("secrets", "status"),
      world.hermes("config", "explain", "A_TOKEN")
    ])
    expect(status).toMatchObject({ status: 1, stderr: expect.stringContaining("secrets.bitwarden.project_id") })
    expect(status.stdout).toMatch(/bitwarden +failed.*\ncommand +ok +A_TOKEN\n +PATH is not used.*\nonepassword +off/)
    expect(explained.stdout).toContain("A_TOKEN = [REDACTED] (secrets.command)")
  })
})
