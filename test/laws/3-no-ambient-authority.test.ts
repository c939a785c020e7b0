import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { runCommand } from "../../src/index.js"
import { recordingBackends } from "../support/backends.js"
import { resolveFrom } from "../support/resolution.js"
import { sized } from "../support/size.js"
import { makeWorld } from "../support/world.js"
import { assignment, asYaml, userLayers } from "./arbitraries.js"

describe("law 3: no ambient authority", () => {
  it.prop(
    "the shell, the overlay, flags and the project change nothing for another profile",
    [userLayers, userLayers, assignment],
    ([own, launch, managed]) => {
      const files = {
        config: own.config,
        env: `${own.env}TERMINAL_DOCKER_SHARED_CONTAINER_KEY=\${A}\n`,
        managedConfig: asYaml(managed),
        launch: false
      }
      const harmless = { PATH: "/bin", HOME: "/home/u" }
      const polluted = resolveFrom({
        ...launch,
        ...files,
        cwd: "/launch",
        shell: {
          ...launch.shell,
          ...harmless,
          DOCKER_HOST: "tcp://launch.test",
          SSH_AUTH_SOCK: "/agent",
          HERMES_YOLO_MODE: "1"
        }
      })
      const clean = resolveFrom({ ...files, shell: harmless })
      const seen = ({ settings, policy, child }) => [
        settings,
        JSON.stringify(policy),
        child,
        policy?.approvals.surroundings(undefined, { hasInput: false, gatewayPids: [] })
      ]
      expect(seen(polluted)).toEqual(seen(clean))
    }
  )

  it("50 profiles, in any order of turns, each run with their own backend, directory, volumes and secrets", () => {
    const kinds = ["local", "docker", "ssh", "silent", "malformed"]
    const profiles = Array.from({ length: 50 }, (_, index) => ({
      name: `p${index}`,
      kind: kinds[index % kinds.length]
    }))
    const world = makeWorld(
      { "hermes/.env": "MY_TOKEN=launch\n", "project/.env": "MY_TOKEN=project\nLEAK=project\n" },
      {
        TERMINAL_ENV: "docker",
        TERMINAL_CWD: "/usr",
        TERMINAL_DOCKER_VOLUMES: '["/launch:/launch"]',
        TERMINAL_DOCKER_SHARED_CONTAINER_KEY: "alpha-shared",
        TERMINAL_SSH_PORT: "2222",
        TERMINAL_ENV_PASSTHROUGH: '["LEAK"]',
        LEAK: "launch"
      }
    )
    for (const { name, kind } of profiles) {
      const terminal = {
        backend: kind,
        cwd: world.path(`hermes/profiles/${name}`),
        env_passthrough: ["MY_TOKEN", "LEAK"],
        ssh_host: `${name}.test`,
        ssh_user: name
      }
      const config = { silent: "", malformed: "terminal: [" }[kind] ?? JSON.stringify({ terminal })
      world.write(`hermes/profiles/${name}/config.yaml`, config)
      world.write(`hermes/profiles/${name}/.env`, `MY_TOKEN=secret-${name}\n`)
    }
    const before = { ...process.env }
    const { backends, opened } = recordingBackends()
    const { runtime, inside } = world.library({ backends, overlay: { "terminal.docker_image": "launch" } })

    const turn = ({ name, kind }) =>
      inside(runCommand(`printf '%s\\n' "$SANDBOX" "$PWD" "$MY_TOKEN$LEAK" "\${LAST-${name}}"; export LAST=${name}`), {
        profile: name
      }).pipe(
        Effect.match({
          onFailure: (error) =>
            expect([kind, error]).toMatchObject(["malformed", { _tag: "PolicyUnavailable", profile: name }]),
          onSuccess: ({ stdout }) => {
            const [sandbox, ...seen] = stdout.split("\n")
            const expected = {
              local: { backend: "local" },
              silent: { backend: "local" },
              docker: {
                backend: "docker",
                volumes: [],
                image: expect.not.stringMatching("launch"),
                storage: world.path(`hermes/profiles/${name}/sandboxes/docker/default`)
              },
              ssh: { backend: "ssh", host: `${name}.test` }
            }
            expect(JSON.parse(sandbox)).toMatchObject(expected[kind])
            expect(JSON.parse(sandbox).port).toBeUndefined()
            expect(seen).toEqual(
              kind === "silent"
                ? [world.path("home"), "", name, ""]
                : [world.path(`hermes/profiles/${name}`), `secret-${name}`, name, ""]
            )
          }
        })
      )
    const launchTurn = Effect.map(inside(runCommand("echo $PWD $LEAK")), ({ stdout, backend }) =>
      expect([backend, stdout]).toEqual(["docker", "/usr launch\n"])
    )
    const turns = [launchTurn, ...profiles.map(turn), launchTurn, ...profiles.map(turn)]

    return fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(turns, { minLength: turns.length }), async (order) => {
        await runtime.runPromise(Effect.all(order, { concurrency: 16 }))
        // Forty profiles that can run, and the launch profile: none shares a sandbox.
        expect([new Set(opened.map(({ identity }) => identity)).size, opened.length]).toEqual([41, 41])
        expect({ ...process.env }).toEqual(before)
      }),
      { numRuns: sized(1, 3), endOnFailure: true }
    )
  })
})
