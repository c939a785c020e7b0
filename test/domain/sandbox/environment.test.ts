import { describe, expect, it } from "vitest"
import { awaitJob, startJob } from "../../../src/programs/terminal/jobs.js"
import { resolveFrom } from "../../support/resolution.js"
import { dotenv, makeWorld } from "../../support/world.js"

describe("BUZZ_* variables", () => {
  const marker = { BUZZ_MANAGED_AGENT: "desktop" }
  const own = { BUZZ_PRIVATE_KEY: "nsec-0123456789", BUZZ_RELAY_URL: "wss://relay.test" }
  const granted = (backend) =>
    JSON.stringify({
      terminal: { backend, ssh_host: "a", env_passthrough: Object.keys(own), docker_forward_env: Object.keys(own) }
    })
  const passed = (layers) => Object.keys(resolveFrom(layers).child).filter((name) => name.startsWith("BUZZ_"))

  it("reach the local commands and jobs of a Buzz agent, in its launch profile alone", async () => {
    const world = makeWorld({ "hermes/.env": dotenv(own), "hermes/profiles/work/.env": dotenv(own) }, marker)
    const { sh, run } = world.library()
    const command = 'echo "$BUZZ_PRIVATE_KEY $BUZZ_RELAY_URL"'
    const job = await run(startJob(command), { yolo: true })
    await run(awaitJob(job, 30))
    const outputs = await Promise.all([undefined, "work"].map((profile) => sh(command, { profile, yolo: true })))
    const both = "nsec-0123456789 wss://relay.test\n"
    expect([job.log.text(), ...outputs.map(({ stdout }) => stdout)]).toEqual([both, both, " \n"])
  })

  it.each([
    ["no marker", { shell: own }],
    ["an empty marker", { shell: { ...own, BUZZ_MANAGED_AGENT: "" } }],
    ["a marker in the profile's .env", { shell: own, env: dotenv(marker) }],
    ["a marker in the managed .env", { shell: own, managedEnv: dotenv(marker) }],
    ["a marker in a project's .env", { shell: own, project: dotenv(marker) }],
    ["a grant", { shell: own, config: granted("local") }],
    ...["docker", "ssh", "bubblewrap", "singularity", "kubernetes", "modal", "daytona", "vercel_sandbox"].map(
      (backend) => [`a marker and a grant on ${backend}`, { shell: { ...own, ...marker }, config: granted(backend) }]
    )
  ])("stay home with %s", (_, layers) => expect(passed(layers)).toEqual([]))

  it("never carry a project's value or a provider key", () => {
    const env = "OPENAI_API_KEY=provider-0123456789\nBUZZ_AUTH_TAG=${OPENAI_API_KEY}\n"
    expect(passed({ shell: marker, env, project: dotenv(own) })).toEqual(["BUZZ_MANAGED_AGENT"])
  })
})

describe("terminal.home_mode", () => {
  it.each([
    ["auto", { HOME: "/moved" }, "/moved", "/moved"],
    ["auto", { HOME: "/profile/home" }, "/home/u", "/home/u"],
    ["auto", { HOME: "/profile/profiles/work/home/", HERMES_REAL_HOME: "/real" }, "/real", "/real"],
    ["real", { HOME: "/moved", HERMES_REAL_HOME: "/real" }, "/real", "/real"],
    ["host", { HOME: "/profile/home" }, "/home/u", "/home/u"],
    ["profile", { HOME: "/moved" }, "/profile/home", "/moved"],
    ["Isolated", { HOME: "/moved" }, "/profile/home", "/moved"]
  ])("%s with %j gives %s", (mode, shell, HOME, HERMES_REAL_HOME) =>
    expect(resolveFrom({ config: `terminal: {home_mode: ${mode}}`, shell }).child).toMatchObject({
      HOME,
      HERMES_REAL_HOME
    })
  )

  it("makes the profile's folder when a command is to get it", async () => {
    const world = makeWorld({ "hermes/config.yaml": "terminal: {home_mode: profile}" })
    await world.library().sh("touch ~/marker")
    expect(world.exists("hermes/home/marker")).toBe(true)
  })

  it("inside a container, takes the profile's folder if there is one, unless the mode is real", async () => {
    const world = makeWorld(
      {
        "hermes/profiles/auto/home/.keep": "",
        "hermes/profiles/real/home/.keep": "",
        "hermes/profiles/real/config.yaml": "terminal: {home_mode: real}"
      },
      { KUBERNETES_SERVICE_HOST: "cluster.test" }
    )
    const { sh } = world.library()
    const results = await Promise.all(["default", "auto", "real"].map((profile) => sh("printf %s ~", { profile })))
    expect(results.map(({ stdout }) => stdout)).toEqual(["home", "hermes/profiles/auto/home", "home"].map(world.path))
  })
})

it("reports degraded_mode as having no effect", () =>
  expect(resolveFrom({ config: "terminal: {degraded_mode: fail}" }).policy.warnings).toEqual([
    expect.stringContaining("terminal.degraded_mode has no effect")
  ]))

it("does not let a user's vercel_runtime replace a pinned vercel_image", () => {
  const { policy } = resolveFrom({
    config: "terminal: {vercel_runtime: node24}",
    managedConfig: "terminal: {backend: vercel_sandbox, vercel_image: ours}"
  })
  expect([policy.sandbox.boot, policy.warnings]).toEqual([
    { image: "ours" },
    [expect.stringContaining("vercel_runtime has no effect")]
  ])
})
