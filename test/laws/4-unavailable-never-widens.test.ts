import { rmSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { BackendFailed } from "../../src/index.js"
import { explainSetting } from "../../src/programs/config/readSettings.js"
import { diagnose } from "../../src/programs/doctor/diagnose.js"
import { describeTerminal } from "../../src/programs/terminal/describeTerminal.js"
import { Backends } from "../../src/services/sandbox/Backends.js"
import { recordingBackends } from "../support/backends.js"
import { openProxied, routedNetwork } from "../support/network.js"
import { startSite } from "../support/web.js"
import { bubblewrap, eventually, makeWorld } from "../support/world.js"
import { asDotenv, assignment, asVariables, asYaml } from "./arbitraries.js"

const breakage = fc.oneof(
  fc
    .constantFrom(
      "terminal: [",
      "terminal:\n\tbackend: docker",
      "a: 1\na: 2",
      "a: &a [*a]",
      "terminal: docker",
      "terminal: {backend: unheard}",
      "terminal: {container_cpu: x}",
      "#".repeat(4 * 2 ** 20 + 1)
    )
    .map((text) => ({ "hermes/config.yaml": text })),
  fc.constantFrom('TERMINAL_ENV="docker', "TERMINAL_CONTAINER_CPU=x").map((text) => ({ "hermes/.env": text })),
  fc.constantFrom(
    { "managed/enforce": "", "managed/config.yaml": "terminal: [" },
    { "managed/config.yaml": "terminal: [" },
    { "managed/config.yaml": "terminal: {backned: ssh}" },
    { "managed/config.yaml": "terminal: {timeout: soon}" },
    { "managed/config.yaml": "terminal: {backend: unheard}" }
  )
)

describe("law 4: unavailable never widens", () => {
  it("a broken policy starts no process, shows no value and gives no hint, whatever the other layers say", () =>
    fc.assert(
      fc.asyncProperty(breakage, assignment, assignment, assignment, async (broken, shell, env, config) => {
        const world = makeWorld(
          { "hermes/.env": asDotenv(asVariables(env)), "hermes/config.yaml": asYaml(config), ...broken },
          asVariables(shell)
        )
        const { backends, opened } = recordingBackends()
        const { run, refusal } = world.library({ backends })
        expect((await refusal(`touch ${world.path("marker")}`)).message).toMatch(
          /^terminal policy unavailable.*(config\.yaml|\.env):\d+: /
        )
        expect(await run(Effect.flip(explainSetting("terminal.backend")))).toMatchObject({ _tag: "PolicyUnavailable" })
        expect(await run(describeTerminal)).toEqual(Option.none())
        expect(await run(diagnose)).toMatchObject({ backend: null, probe: null })
        expect([opened, world.exists("marker")]).toEqual([[], false])
      }),
      { numRuns: 60 }
    ))

  it.skipIf(bubblewrap === undefined)("a policy that breaks while a command runs takes its network away", async () => {
    const network = routedNetwork({ 80: await startSite(() => "page") })
    const { world, sh } = openProxied(bubblewrap, {}, network)
    const fetchAt = (step) => `until [ -e go${step} ]; do sleep 0.01; done; curl -s a.test >got; mv got got${step}`
    const steps = [{}, ...fc.sample(breakage, 8), { "hermes/config.yaml": "network: {mode: opne}" }]
    const running = sh(steps.map((_, step) => fetchAt(step)).join("\n"))
    for (const [step, broken] of steps.entries()) {
      for (const [path, text] of Object.entries({ ...broken, [`project/go${step}`]: "" })) world.write(path, text)
      await eventually(() => world.exists(`project/got${step}`))
      expect(world.read(`project/got${step}`)).toMatch(step === 0 ? "page" : /no network. terminal policy unavailable/)
      for (const path of Object.keys(broken)) rmSync(world.path(path))
    }
    await running
    expect(network.dialled).toHaveLength(1)
  })

  it("a backend that is down is an error, and no other is tried", () =>
    fc.assert(
      fc.asyncProperty(
        fc.constantFrom("docker", "ssh"),
        fc.constantFrom("open", "spawn"),
        assignment,
        async (backend, failsAt, config) => {
          const managed = asYaml({
            "terminal.backend": backend,
            "terminal.ssh_host": "down.test",
            "terminal.ssh_user": "u"
          })
          const world = makeWorld({ "hermes/config.yaml": asYaml(config), "managed/config.yaml": managed })
          const asked = new Set()
          const down = new BackendFailed({ backend, reason: "it is down." })
          const open = (spec) =>
            asked.add(spec.backend) && (failsAt === "open" ? down : Effect.succeed({ spawn: () => down }))
          const { refusal } = world.library({ backends: Layer.succeed(Backends, { open }) })
          expect(await refusal(`touch ${world.path("marker")}`)).toMatchObject({ _tag: "BackendFailed", backend })
          expect([[...asked], world.exists("marker")]).toEqual([[backend], false])
        }
      ),
      { numRuns: 30 }
    ))
})
