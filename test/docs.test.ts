import { execFileSync } from "node:child_process"
import { cpSync, readFileSync, symlinkSync } from "node:fs"
import { resolve } from "node:path"
import { expect, it } from "vitest"
import { referencePages } from "../scripts/referencePages.js"
import { makeWorld } from "./support/world.js"

it.each(Object.entries(referencePages))("%s is as `npm run docs` writes it", (path, text) => {
  expect(readFileSync(path, "utf8")).toBe(text)
})

it("the example runs on the built library, imported by the package's name", () => {
  const world = makeWorld({ "hermes/profiles/broken/config.yaml": "[" })
  for (const entry of ["package.json", "examples"]) cpSync(entry, world.path(`project/${entry}`), { recursive: true })
  symlinkSync(resolve("node_modules"), world.path("project/node_modules"))
  execFileSync("node_modules/.bin/tsc", [
    "-p",
    "tsconfig.build.json",
    "--noCheck",
    "--outDir",
    world.path("project/dist/lib")
  ])
  const options = { cwd: world.path("project"), env: world.environment, encoding: "utf8" }
  expect(
    execFileSync(process.execPath, ["--import", "tsx", "examples/profiles.ts", "default", "broken"], options)
  ).toMatch(/^default: local: hello from \/tmp\nbroken: terminal policy unavailable/)
})
