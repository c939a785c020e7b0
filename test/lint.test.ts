/** The import table of docs/internals/architecture.md is the linter's to enforce. This checks that it does. */
import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { resolve } from "node:path"
import { expect, it } from "vitest"
import { importFaults } from "../scripts/importOrder.js"
import { nameFaults } from "../scripts/kindNames.js"
import { makeWorld } from "./support/world.js"

const tiers = ["domain", "services", "programs", "layers", "cli"]
const allowed = {
  domain: ["domain", "effect/Effect", "yaml"],
  services: ["domain", "services", "effect/Effect"],
  programs: ["domain", "services", "programs", "effect/Effect"],
  layers: ["domain", "services", "layers", "effect/Effect", "yaml", "node:fs", "ssh2", "process.env", "Date.now()"],
  cli: [...tiers, "effect/Effect", "yaml", "Date.now()"]
}
allowed.services.push("Date.now()")
allowed.programs.push("Date.now()")

it("each tier may use what the table says, and nothing else", () => {
  const world = makeWorld({
    "biome.json": JSON.stringify({ ...JSON.parse(readFileSync("biome.json", "utf8")), vcs: undefined })
  })
  const uses = [...tiers, "effect/Effect", "effect", "yaml", "node:fs", "ssh2", "process.env", "Date.now()"]
  const source = (use) =>
    /\./.test(use)
      ? `export const x = ${use}`
      : `export * from "${tiers.includes(use) ? `../../${use}/feature/x.js` : use}"`
  const fileOf = (tier, use) => `src/${tier}/feature/use${uses.indexOf(use)}.ts`
  for (const tier of tiers) for (const use of uses) world.write(fileOf(tier, use), `${source(use)}\n`)

  const { stdout } = spawnSync(
    resolve("node_modules/.bin/biome"),
    ["lint", "--reporter=github", "--max-diagnostics=none", "src"],
    { cwd: world.path(""), encoding: "utf8" }
  )
  const passing = tiers.map((tier) => [tier, new Set(uses.filter((use) => !stdout.includes(fileOf(tier, use))))])
  expect(passing).toEqual(tiers.map((tier) => [tier, new Set(allowed[tier])]))
})

it.each([
  [{ "src/domain/files/a.ts": 'import { b } from "../text/b.js"' }, []],
  [{ "src/domain/text/a.ts": 'import type { B } from "../files/b.js"' }, ["comes after text"]],
  [{ "src/programs/tools/deep/a.ts": 'import("../../cron/b.js")' }, ["comes after tools"]],
  [{ "src/domain/novel/a.ts": "" }, ["is in no folder"]],
  [{ "src/layers/a/a.ts": 'from "../b/b.js"', "src/layers/b/b.ts": 'from "../c/c.js"' }, []],
  [{ "src/layers/a/a.ts": 'from "../b/b.js"', "src/layers/b/b.ts": 'from "../a/c.js"' }, ["leads back", "leads back"]]
])("the imports of %j have the faults %j", (sources, faults) => {
  expect(importFaults(new Map(Object.entries(sources)))).toEqual(faults.map((fault) => expect.stringContaining(fault)))
})

it.each([
  ["src/cli/a.ts", 'backend === "docker"', ["docker"]],
  ["src/cli/a.ts", '"local" !== name', ["local"]],
  ["src/layers/sandbox/a.ts", 'switch (name) { case "ssh": }', ["ssh"]],
  ["src/domain/files/a.ts", '["modal",\n "daytona"].includes(name)', ["modal", "daytona"]],
  ["src/domain/files/a.ts", 'new Set(["plugin"]).has(name)', ["plugin"]],
  ["src/domain/sandbox/ssh/a.ts", 'name === "docker"', ["docker"]],
  ["src/programs/guard/a.ts", 'agent === "codex"', ["codex"]],
  ["src/domain/gateway/a.ts", 'platform !== "email"', ["email"]],
  ["src/layers/sandbox/vercel/a.ts", 'name === "vercel_sandbox"', []],
  ["src/domain/shell/a.ts", 'program === "ssh"', []],
  ["src/cli/a.ts", 'const entry = { backend: "local" }', []]
])("in %s, the linter finds that %j compares the names %j", (file, text, names) => {
  expect(nameFaults(new Map([[file, text]]))).toEqual(names.map((name) => expect.stringContaining(`"${name}"`)))
})
