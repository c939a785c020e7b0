import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it } from "vitest"
import { endSession } from "../../../src/index.js"
import { openLocal } from "../../../src/layers/sandbox/BackendLocal.js"
import { Backends } from "../../../src/services/sandbox/Backends.js"
import { eventually, makeWorld, sleeper } from "../../support/world.js"

it("where there is no /proc, as on macOS, `ps` finds the processes to end", async () => {
  let hidden = 0
  const hideProc = (data) => {
    const pieces = Buffer.from(data).toString().split("-r /proc/$$/stat")
    hidden += pieces.length - 1
    return Buffer.from(pieces.join("-r /proc/$$/none"))
  }
  const open = (spec) =>
    Effect.map(openLocal(spec), (local) => ({
      spawn: (argv) =>
        Effect.map(local.spawn(argv), (shell) => ({ ...shell, write: (data) => shell.write(hideProc(data)) }))
    }))
  const world = makeWorld({ "hermes/config.yaml": "terminal: {timeout: 1}" })
  const { sh, run } = world.library({ backends: Layer.succeed(Backends, { open }) })
  const [job, doomed] = [sleeper(), sleeper()]

  await sh(`(setsid ${job.command} &)`)
  const result = sh(`(setsid ${doomed.command} &); (env -i ${doomed.command} &); ${doomed.command}`)
  await eventually(() => doomed.count() === 3)
  expect([(await result).status, doomed.count(), job.count()]).toEqual(["timeout", 0, 1])
  await run(endSession("main"))
  expect([job.count(), hidden]).toEqual([0, 1])
})
