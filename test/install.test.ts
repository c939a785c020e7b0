/**
 * Installs from a git URL with the real npm, manifest and `prepare` script. To save minutes, the repository has few
 * dependencies and its build copies the command line that the run has built. HERMES_TEST_WHOLE_INSTALL=1 takes it whole.
 */

import { execFile } from "node:child_process"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, inject, it } from "vitest"
import manifest from "../package.json"
import { sized } from "./support/size.js"

const root = fs.mkdtempSync("/tmp/hermes-install-")
const repository = `${root}/repository`
const isWhole = Boolean(process.env.HERMES_TEST_WHOLE_INSTALL)
const patience = isWhole ? 900_000 : 180_000

/** Without what `npm test` says of this project. The registry and the cache stay the user's. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|lifecycle|config_.*(prefix|globalconfig))/.test(name)
    )
  ),
  ...{ npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" },
  ...{ HERMES_HOME: `${root}/home`, HERMES_MANAGED_DIR: `${root}/managed` }
}
const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout

const only = (versions, ...names) => Object.fromEntries(names.map((name) => [name, versions[name]]))

const slimDown = async () => {
  const slim = {
    ...manifest,
    dependencies: only(manifest.dependencies, "croner", ...manifest.bundleDependencies),
    devDependencies: only(manifest.devDependencies, "tsx"),
    peerDependencies: {}
  }
  fs.writeFileSync(`${repository}/package.json`, JSON.stringify(slim))
  fs.writeFileSync(
    `${repository}/scripts/build.ts`,
    `import { appendFileSync, cpSync } from "node:fs"
    cpSync(${JSON.stringify(dirname(inject("cli")))}, "dist/bin", { recursive: true, filter: (path: string) => !path.endsWith("node_modules") })
    appendFileSync("dist/builds", "once")`
  )
  await run(repository, "npm", "install", "--package-lock-only", "--ignore-scripts")
}

beforeAll(async () => {
  const files = ["package.json", "package-lock.json", ".npmrc", ".gitignore", "scripts"]
  for (const file of isWhole ? [...files, "src", "tsconfig.json", "tsconfig.build.json"] : files)
    fs.cpSync(file, `${repository}/${file}`, { recursive: true })
  if (!isWhole) await slimDown()
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "All"]]) await run(repository, "git", ...args)
}, patience)

afterAll(() => fs.rmSync(root, { recursive: true, force: true }))

const places = [
  { kind: "global", flags: ["--global", "--prefix", `${root}/global`], modules: "lib/node_modules", bin: "bin" },
  { kind: "local", flags: [], modules: "node_modules", bin: "node_modules/.bin" }
]

it.concurrent.for(sized(places.slice(0, 1), places))(
  "a $kind install from a git URL gives a working package",
  { timeout: patience },
  async (place, { expect }) => {
    const folder = `${root}/${place.kind}`
    const installed = `${folder}/${place.modules}/${manifest.name}`
    fs.mkdirSync(folder)
    fs.writeFileSync(`${folder}/package.json`, "{}")
    await run(folder, "npm", "install", ...place.flags, `git+file://${repository}`)
    expect(await run(folder, `${folder}/${place.bin}/hermes`, "exec", "--", "echo hi")).toBe("hi\n")
    const imports = isWhole ? manifest.name : "croner"
    expect(await run(installed, process.execPath, "-e", `import("${imports}").then(() => console.log("found"))`)).toBe(
      "found\n"
    )
    if (!isWhole) expect(fs.readFileSync(`${installed}/dist/builds`, "utf8")).toBe("once")
  }
)
