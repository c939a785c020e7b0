/** Real npm, against a loopback registry of tiny packages. */
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:http"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, inject, it, onTestFinished } from "vitest"
import manifest from "../../../package.json"
import { BackendFailed } from "../../../src/domain/sandbox/BackendFailed.js"
import { installSdk } from "../../../src/layers/packages/installSdk.js"
import { sdks } from "../../../src/layers/packages/sdks.js"
import { diagnose } from "../../../src/programs/doctor/diagnose.js"
import { Backends } from "../../../src/services/sandbox/Backends.js"
import { makeWorld } from "../../support/world.js"

const { version } = sdks.modal
const sdk = 'export class ModalClient { constructor() { throw new Error("the tiny SDK ran") } }'

/** A world whose npm knows one package, `modal`, made of these files. With none it knows nothing. */
const setUp = async (files) => {
  const world = makeWorld({}, { MODAL_TOKEN_ID: "ak-id-0123", MODAL_TOKEN_SECRET: "as-secret-0123" })
  const own = {
    name: "modal",
    version,
    type: "module",
    main: "index.js",
    scripts: { postinstall: `touch ${world.path("script-ran")}` },
    ...files?.["package.json"]
  }
  for (const [name, text] of Object.entries({ ...files, "package.json": JSON.stringify(own) }))
    world.write(`package/${name}`, text)
  const tarball = execFileSync("tar", ["-czf", "-", "-C", world.path(""), "package"])
  const server = createServer(({ url, headers }, response) => {
    const dist = { tarball: `http://${headers.host}/modal.tgz` }
    if (files === undefined || !url.startsWith("/modal")) return response.writeHead(404).end("{}")
    response.end(
      url === "/modal" ? JSON.stringify({ name: "modal", versions: { [version]: { ...own, dist } } }) : tarball
    )
  }).listen(0, "127.0.0.1")
  await once(server, "listening")
  onTestFinished(() => void server.close())
  world.environment.npm_config_registry = `http://127.0.0.1:${server.address().port}`
  const install = (variables) => installSdk("modal", world.path("hermes"), { ...world.environment, ...variables })
  return { world, install, folders: () => fs.readdirSync(world.path("hermes/sdks")) }
}

it("pins the versions that the backends are tested with", () => {
  for (const { name, version } of Object.values(sdks)) expect(manifest.devDependencies[name]).toBe(version)
})

it("installs once when two start together, with no script run and no secret given to npm", async () => {
  const { world, install, folders } = await setUp({ "index.js": sdk })
  world.write("spy/npm", `#!/bin/sh\nenv >> ${world.path("seen")}\nPATH=\${PATH#*:} exec npm "$@"\n`)
  fs.chmodSync(world.path("spy/npm"), 0o755)
  fs.mkdirSync(world.path("hermes/sdks/.stage-killed"), { recursive: true })
  fs.utimesSync(world.path("hermes/sdks/.stage-killed"), 0, 0)
  const one = install({ PATH: `${world.path("spy")}:${process.env.PATH}` })
  await Effect.runPromise(Effect.all([one, one], { concurrency: 2 }))
  expect([folders(), world.exists("script-ran")]).toEqual([[`modal@${version}`], false])
  expect(world.read("seen")).toContain("npm_config_registry=")
  expect(world.read("seen")).not.toContain("MODAL_TOKEN")
})

it("names a certificate error, whose code does not start with E", async () => {
  const { world, install } = await setUp(undefined)
  world.write("fake/npm", "#!/bin/sh\necho npm error code SELF_SIGNED_CERT_IN_CHAIN >&2; exit 1\n")
  fs.chmodSync(world.path("fake/npm"), 0o755)
  const cause = await Effect.runPromise(Effect.flip(install({ PATH: world.path("fake") })))
  expect(cause).toBe("npm ended with SELF_SIGNED_CERT_IN_CHAIN")
})

it.each([
  ["npm is not on the PATH", undefined, { PATH: "/nowhere" }],
  ["npm ended with E404", undefined],
  ["a trial import ended with status 1", { "index.js": "export const other = 1" }],
  [
    "it brings debug@4.4.2, which is compromised",
    {
      "index.js": sdk,
      "package.json": { dependencies: { debug: "*" }, bundleDependencies: ["debug"] },
      // A manifest alone, with no code.
      "node_modules/debug/package.json": '{"name": "debug", "version": "4.4.2"}'
    }
  ]
])("leaves nothing when %s", async (cause, files, variables = {}) => {
  const { install, folders } = await setUp(files)
  expect([await Effect.runPromise(Effect.flip(install(variables))), folders()]).toEqual([cause, []])
})

it("allows an install by default, and not to doctor, against a pin or under a broken policy", async () => {
  const askedFor = async (files, act = ({ refusal }) => refusal("true")) => {
    const asked = []
    const open = (_spec, _key, installs) => {
      asked.push(installs)
      return new BackendFailed({ backend: "modal", reason: "recorded" })
    }
    await act(makeWorld(files, { TERMINAL_ENV: "modal" }).library({ backends: Layer.succeed(Backends, { open }) }))
    return asked
  }
  const allow = (value) => `security: {allow_lazy_installs: ${value}}`
  expect(await askedFor({})).toEqual(["on"])
  expect(await askedFor({}, ({ run }) => run(diagnose))).toEqual(["not now"])
  expect(await askedFor({ "hermes/config.yaml": allow(true), "managed/config.yaml": allow(false) })).toEqual(["off"])
  expect(await askedFor({ "hermes/config.yaml": allow("perhaps") })).toEqual([])
})

it("is installed and loaded by the first `hermes exec`", async () => {
  const { world, folders } = await setUp({ "index.js": sdk })
  fs.cpSync(dirname(inject("cli")), world.path("bin"), {
    recursive: true,
    filter: (path) => !path.endsWith("/node_modules")
  })
  const prefix = ["sh", "-c", `node=$1; shift 2; exec "$node" ${world.path("bin/hermes.cjs")} "$@"`, "sh"]
  const { stderr } = await world.start(["exec", "--backend", "modal", "--", "true"], { prefix }).done
  expect(stderr).toContain("the tiny SDK ran")
  expect(folders()).toEqual([`modal@${version}`])
})
