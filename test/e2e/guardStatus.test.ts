import * as fs from "node:fs"
import { expect, inject, it } from "vitest"
import { makeWorld } from "../support/world.js"

const status = async (world, ...words) => {
  const result = await world.hermes("guard", "status", "--json", ...words)
  return { exit: result.status, hooks: JSON.parse(result.stdout).hooks }
}

it("says that a hook runs, lists its projects, and leaves the audit log alone, as doctor does", async () => {
  const world = makeWorld()
  expect([await status(world), (await status(world, "claude")).exit]).toEqual([{ exit: 0, hooks: [] }, 1])
  await world.hermes("guard", "install", "claude", "--sandbox")
  const project = { project: world.path("project"), backend: "docker", status: "ok" }
  expect(await status(world)).toMatchObject({ exit: 0, hooks: [{ agent: "claude", runs: true, sandboxed: [project] }] })
  fs.rmSync(world.path("project/.mcp.json"))
  world.write("project/.claude/settings.json", '{"disableAllHooks": true}')
  expect((await status(world)).exit).toBe(1)
  expect((await world.json("doctor", "--json")).checks.filter(({ area }) => area === "guard")).toMatchObject([
    { status: "broken", message: expect.stringMatching(/does not run\. disableAllHooks in .*project/) },
    { status: "broken", message: expect.stringContaining("lacks the MCP server") }
  ])
  expect(await world.json("audit", "--json")).toEqual([])
})

it("warns at once of a hook that the agent would skip", async () => {
  const world = makeWorld({ "system/etc/codex/requirements.toml": "allow_managed_hooks_only = true\n" })
  expect((await world.hermes("guard", "install", "codex")).stderr).toContain("will not run. allow_managed_hooks_only")
})

it("runs the hook of 0.1.0, says what it lacks, and replaces it", async () => {
  const world = makeWorld()
  const stored = fs.readFileSync("test/promises/stored/0.1.0/claude-settings.json", "utf8")
  const here = stored
    .replace("/home/me/.hermes", world.path("hermes"))
    .replace("/etc/hermes", world.path("managed"))
    .replace("/usr/bin/node /opt/hermes/hermes.cjs", `${process.execPath} ${inject("cli")}`)
  world.write("home/.claude/settings.json", here)
  const problems = [expect.stringContaining("not called for WebFetch"), expect.stringContaining("takes HOME from")]
  expect(await status(world)).toMatchObject({ exit: 0, hooks: [{ runs: true, status: "warning", problems }] })
  await world.hermes("guard", "install", "claude")
  expect((await status(world)).hooks).toMatchObject([{ status: "ok" }])
})
