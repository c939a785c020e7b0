/** The package as a user has it: its own files, beside only what it and the examples declare. */

import { execFile, spawn } from "node:child_process"
import * as fs from "node:fs"
import { isBuiltin } from "node:module"
import { dirname, resolve } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, expect, inject, it, onTestFinished } from "vitest"
import manifest from "../package.json"
import { buildLibrary } from "../scripts/buildLibrary.js"
import { dockerVariables } from "./support/servers.js"
import { docker, eventually, makeWorld } from "./support/world.js"

const run = promisify(execFile)
const app = fs.mkdtempSync("/tmp/hermes-app-")
const installed = `${app}/node_modules/${manifest.name}`
const tsc = resolve("node_modules/.bin/tsc")
const tsx = ["--import", resolve("node_modules/tsx/dist/loader.mjs")]

const optional = Object.keys(manifest.peerDependenciesMeta)
const needed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
  (name) => !optional.includes(name)
)

beforeAll(async () => {
  for (const name of [...needed, "@effect/ai", "@effect/platform", "@effect/platform-node", "@types/node"]) {
    fs.mkdirSync(dirname(`${app}/node_modules/${name}`), { recursive: true })
    fs.symlinkSync(resolve(`node_modules/${name}`), `${app}/node_modules/${name}`)
  }
  if (process.env.HERMES_TEST_BUILT) fs.cpSync("dist/lib", `${installed}/dist/lib`, { recursive: true })
  else await buildLibrary(`${installed}/dist/lib`)
  fs.copyFileSync("package.json", `${installed}/package.json`)
  fs.cpSync(dirname(inject("cli")), `${installed}/dist/bin`, {
    recursive: true,
    filter: (path) => !path.endsWith("node_modules")
  })
  fs.cpSync("examples", app, { recursive: true })
  fs.writeFileSync(`${app}/package.json`, '{"type": "module"}')
}, 180_000)

afterAll(() => fs.rmSync(app, { recursive: true, force: true }))

const node = (world, ...args) => run(process.execPath, args, { cwd: app, env: world.environment })

it("type-checks the examples and a program of each release, and no program that runs a command without a profile", async () => {
  const program = (boundary) =>
    `Hermes.runCommand("true").pipe(Hermes.withSession(), ${boundary}Effect.provide(Hermes.layer()), Effect.runPromise)`
  const imports =
    'import * as Effect from "effect/Effect"\nimport * as Hermes from "hermes-policy"\nimport "hermes-policy/conformance"\nimport "hermes-policy/testing"'
  fs.writeFileSync(`${app}/inside.ts`, `${imports}\n${program("Hermes.withProfile(), ")}`)
  fs.copyFileSync("test/promises/program-0.1.0.ts.txt", `${app}/released.ts`)
  fs.writeFileSync(`${app}/outside.ts`, `${imports}\n${program("")}`)
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    noEmit: true,
    skipLibCheck: true,
    allowJs: true,
    checkJs: true
  }
  fs.writeFileSync(`${app}/tsconfig.json`, JSON.stringify({ compilerOptions }))
  const { stdout } = await run(tsc, ["-p", "."], { cwd: app }).catch((error) => error)
  expect(stdout.match(/^\S+?(?=\()/gm), stdout).toEqual(["outside.ts"])
  expect(stdout).toMatch(/Type '(AuditLog|ProfileConfig|SecretScope|TerminalScope)' is not assignable to type 'never'/)
}, 120_000)

it("has no side effect when imported", async () => {
  const world = makeWorld()
  const probe = `const state = () => JSON.stringify([process.env, process.eventNames(), process.getActiveResourcesInfo().filter((name) => !/Req/.test(name))])
    await import("effect/Effect"); const before = state(); await import("hermes-policy"); await import("hermes-policy/testing"); const same = before === state(); console.log(same)`
  expect((await node(world, "--input-type=module", "-e", probe)).stdout).toBe("true\n")
  expect(fs.readdirSync(world.path("hermes"))).toEqual([])
})

it("imports only what it declares, and names what it bundles", () => {
  const code = fs.readdirSync(`${installed}/dist/lib`).filter((name) => name.endsWith(".js"))
  const imports = code.flatMap((name) => [
    ...fs
      .readFileSync(`${installed}/dist/lib/${name}`, "utf8")
      .matchAll(/(?:^(?:import .*|}) from |\bimport\()"([^.$][^"]*)"/gm)
  ])
  const packages = imports.flatMap(([, path]) => (isBuiltin(path) ? [] : /^(@[^/]+\/)?[^/]+/.exec(path)[0]))
  expect([...new Set(packages)].sort()).toEqual(needed.toSorted())
  for (const folder of ["bin", "lib"])
    expect(fs.readFileSync(`${installed}/dist/${folder}/LICENSES.txt`, "utf8")).toContain(
      `dockerode ${manifest.devDependencies.dockerode} (Apache-2.0)`
    )
})

it.runIf(docker)("gives the program's own @effect/ai a toolkit, whose commands run in Docker", async () => {
  const world = makeWorld({}, dockerVariables(docker))
  const program = `import * as LanguageModel from "@effect/ai/LanguageModel"
    import * as Effect from "effect/Effect"
    import * as Hermes from "hermes-policy"
    const call = { type: "tool-call", id: "1", name: "terminal", params: { command: "test -e /.dockerenv && echo inside" } }
    const { toolResults } = await Effect.gen(function* () {
      const model = yield* LanguageModel.make({ generateText: () => Effect.succeed([call]), streamText: undefined })
      return yield* model.generateText({ prompt: "Go", toolkit: yield* Hermes.toolkit })
    }).pipe(Hermes.withSession(), Hermes.withProfile(), Effect.provide(Hermes.layer()), Effect.runPromise)
    console.log(toolResults[0].result.output)`
  expect((await node(world, "--input-type=module", "-e", program)).stdout).toMatch(/^inside\n/)
})

it("runs `hermes exec`, and names the install command of a cloud SDK", async () => {
  const world = makeWorld({}, { DAYTONA_API_KEY: "a-key-for-nobody", DAYTONA_API_URL: "http://127.0.0.1:1" })
  const hermes = (...args) => node(world, `${installed}/${manifest.bin.hermes}`, "exec", ...args)
  expect((await hermes("--", "echo hi")).stdout).toBe("hi\n")
  await expect(
    hermes("--set", "security.allow_lazy_installs=false", "--backend", "daytona", "--", "true")
  ).rejects.toThrow(/npm install @daytonaio\/sdk@/)
})

it("runs the examples of files, profiles, an approver and a team's policy", async () => {
  const world = makeWorld({
    "hermes/profiles/broken/config.yaml": "[",
    "hermes/config.yaml": "approvals: {mode: manual}",
    "home/.ssh/id_rsa": ""
  })
  const file = world.path("home/file")
  const [files, profiles, approver, policy] = await Promise.all([
    node(world, ...tsx, "files.ts"),
    node(world, ...tsx, "profiles.ts", "default", "broken"),
    node(world, ...tsx, "approver.ts", `touch ${file}; chmod 777 ${file}`, "cat ~/.ssh/id_rsa"),
    node(world, ...tsx, "--test-reporter=tap", "team-policy.test.ts")
  ])
  expect(files.stdout).toMatch(/^Sorted\.\n\/.*\.sorted: apples,figs,plums\n$/)
  expect(profiles.stdout).toMatch(/^default: local: hello from \/tmp\nbroken: terminal policy unavailable/)
  expect(approver.stdout).toMatch(
    /^asked about permission\.\S+\nran, with status 0\nasked about credential.read\nrefused by: human\n$/
  )
  expect(policy.stdout).toMatch(/# pass 2\n# fail 0/)
})

it("serves each tenant of the HTTP example under its own profile", async () => {
  const profile = (name) => ({
    [`hermes/profiles/${name}/config.yaml`]: "terminal: {env_passthrough: [MY_TOKEN]}",
    [`hermes/profiles/${name}/.env`]: `MY_TOKEN=of-${name}\n`
  })
  const world = makeWorld({ ...profile("a"), ...profile("b") }, { PORT: "0", TENANTS: '{"key-a": "a", "key-b": "b"}' })
  const server = spawn(process.execPath, [...tsx, "http-app.ts"], { cwd: app, env: world.environment })
  onTestFinished(() => server.kill("SIGTERM"))
  let said = ""
  server.stdout.on("data", (chunk) => {
    said += chunk
  })
  await eventually(() => /:\d+\n/.test(said))
  const post = async (key, command) => {
    const response = await fetch(`${/http:\S+/.exec(said)[0]}/run`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify({ command })
    })
    return response.ok ? (await response.json()).stdout : response.status
  }
  await post("key-a", "export SEEN=1")
  const show = "echo $MY_TOKEN $SEEN"
  expect([
    await post("key-a", show),
    await post("key-b", show),
    await post("key-c", show),
    await post("key-a", "chmod 777 none"),
    await post("key-a")
  ]).toEqual(["of-a 1\n", "of-b\n", 401, 403, 400])
})
