import * as fs from "node:fs"
import { expect, it } from "vitest"
import { latch } from "../../src/layers/os/latch.js"
import { clientOf, key } from "../support/api.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { bubblewrap, eventually, makeWorld } from "../support/world.js"

const start = async (world, args, options) => {
  const server = world.start([...args, "--port", "0"], options)
  let said = ""
  server.child.stderr.on("data", (chunk) => {
    said += chunk
  })
  await eventually(() => /Serving.*\n/.test(said) || server.child.exitCode !== null)
  expect(said).toContain("Serving")
  return { ...server, url: /(http:\S+)\/v1/.exec(said)[1], said: () => said }
}

const echoesResult = (request) => streamed(request.body.messages.at(-1).content)(request)

it.skipIf(!bubblewrap)("a launcher pins the backend, withholds the .env and passes the keys itself", async () => {
  const go = latch()
  const model = await startModelServer(
    streamed("", [["terminal", { command: 'echo "$(readlink /proc/self/ns/mnt) [$OPENAI_API_KEY]"' }]]),
    (request) => go.promise.then(() => echoesResult(request))
  )
  const world = makeWorld(
    {
      "managed/config.yaml": "terminal: {backend: bubblewrap}\n",
      "hermes/config.yaml": `${model.config}terminal: {backend: local, cwd: ~/work}\n`,
      "hermes/.env": "API_SERVER_KEY=withheld-key-0123456789\nOPENAI_API_KEY=withheld-model-key\n",
      "project/.env": "API_SERVER_KEY=project-key-0123456789\nOPENAI_API_KEY=project-model-key\nTERMINAL_ENV=local\n",
      "home/work/notes": ""
    },
    { API_SERVER_KEY: key, OPENAI_API_KEY: "injected-model-key" }
  )
  const uid = world.unprivileged()
  fs.chmodSync(world.path("hermes/.env"), 0)
  const { url, child, done, said } = await start(world, ["serve", "--isolated"], { uid })
  const { ask, call } = clientOf(url)

  expect(await (await call("/v1/reload.env", "POST")).json()).toMatchObject({
    variables: { API_SERVER_KEY: "shell", OPENAI_API_KEY: "shell" },
    problems: [],
    warnings: [expect.stringContaining("exists but cannot be read")]
  })
  for (const stolen of ["withheld-key-0123456789", "project-key-0123456789"])
    await expect(clientOf(url, stolen).ask()).rejects.toMatchObject({ status: 401 })

  const reply = ask()
  await eventually(() => model.requests.length === 2)
  child.kill("SIGTERM")
  await eventually(() => said().includes("Stopping"))
  go.open()
  const { output } = JSON.parse(await reply)
  expect(output).toMatch(/^mnt:\[\d+\] \[\]\s*$/)
  expect(output).not.toContain(fs.readlinkSync("/proc/self/ns/mnt"))
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill("Bearer injected-model-key"))
  const { status, stderr } = await done
  expect([status, stderr.match(/cannot be read/g).length]).toEqual([0, 1])
})

/** Node's own calls that open a file, which all of ours are. The log is opened before they are watched. */
const tracer = `
  const fs = require("node:fs")
  const log = fs.openSync(process.env.OPENED, "a")
  for (const owner of [fs, fs.promises])
    for (const name of Object.keys(owner).filter((name) => /^(open|readFile|createReadStream|copyFile)/.test(name))) {
      const real = owner[name]
      owner[name] = (path, ...rest) => (fs.writeSync(log, path + "\\n"), real(path, ...rest))
    }`

it("--isolated opens no file of another profile, the default one included", async () => {
  const model = await startModelServer((request) =>
    request.body.messages.at(-1).role === "tool"
      ? streamed("Done.")(request)
      : streamed("", [
          ["terminal", { command: "true" }],
          ["read_file", { path: "/etc/hostname" }],
          ["skills_list", {}]
        ])(request)
  )
  const names = ["config.yaml", ".env", "auth.json", "SOUL.md", "skills/a/SKILL.md"]
  const contents = [
    `${model.config}gateway: {multiplex_profiles: true}\n`,
    `API_SERVER_KEY=${key}\n`,
    "{}",
    "Be kind.",
    "A"
  ]
  const homes = { default: "hermes", work: "hermes/profiles/work" }
  const files = Object.values(homes).flatMap((home) => names.map((name, at) => [`${home}/${name}`, contents[at]]))
  const world = makeWorld({ ...Object.fromEntries(files), "tracer.cjs": tracer })

  const opened = async (own, other) => {
    const env = { NODE_OPTIONS: `--require ${world.path("tracer.cjs")}`, OPENED: world.path(`${own}.log`) }
    const { url, child, done } = await start(world, ["-p", own, "serve", "--isolated"], { env })
    expect(await clientOf(url).ask()).toBe("Done.")
    await expect(clientOf(`${url}/p/${other}`).ask()).rejects.toMatchObject({ status: 401 })
    child.kill("SIGTERM")
    expect((await done).status).toBe(0)
    const paths = world.read(`${own}.log`).split("\n")
    expect(paths).toContain(world.path(`${homes[own]}/.env`))
    const isIn = (path, name) => path.startsWith(world.path(`${homes[name]}/`))
    return paths.filter((path) => (isIn(path, "work") ? "work" : isIn(path, "default") && "default") === other)
  }
  expect(await Promise.all([opened("default", "work"), opened("work", "default")])).toEqual([[], []])
})
