import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { expect, it } from "vitest"
import { endSession, runCommand } from "../../../src/index.js"
import { callTool } from "../../../src/programs/agent/tools.js"
import { editedShells } from "../../support/backends.js"
import { eventually, makeWorld, sleeper } from "../../support/world.js"

/** bash 3.2 keeps no relays, and cannot read a known length at once. */
const asOldBash = (script) =>
  script.replace("$BASH_VERSINFO -gt 4", "$BASH_VERSINFO -lt 0").replaceAll("read -r -N", "read -r -Z")

/** A library whose shells find no /proc. Each change keeps the length of the script, which the shell knows. */
const withoutProc = (psOptions) => {
  let hidden = 0
  const backends = editedShells((script) => {
    const pieces = script.split("-r /proc/$$/stat")
    hidden += pieces.length - 1
    return asOldBash(pieces.join("-r /proc/$$/none").replace("ps axeww", psOptions))
  })
  return { ...makeWorld().library({ backends }), wasHidden: () => hidden > 0 }
}

it("where `ps` shows no environment, as for macOS's own programs, orphans are found by their Unix session", async () => {
  const { sh, run, wasHidden } = withoutProc("ps  axww")
  const [orphan, ofJob, killed] = [sleeper(), sleeper(), sleeper()]
  await sh(`(${orphan.command} &)`)
  const start = ({ command }) =>
    run(callTool("terminal", { command: `(set -m; ${command} &); ${command}`, background: true }))
  const [{ session_id }] = [await start(killed), await start(ofJob)]
  await eventually(() => [orphan, ofJob, killed].map(({ count }) => count()).join() === "1,2,2")
  await run(callTool("process", { action: "kill", session_id }))
  expect([orphan.count(), ofJob.count(), killed.count()]).toEqual([1, 2, 0])
  await run(endSession("main"))
  expect([orphan.count(), ofJob.count(), wasHidden()]).toEqual([0, 0, true])
})

it("an old bash runs one command after another", async () => {
  const { sh } = withoutProc("ps axeww")
  for (const word of ["one", "two", "three"]) {
    expect(await sh(`echo ${word}; echo "$LAST" >&2; exit 3`)).toMatchObject({ stdout: `${word}\n`, exitCode: 3 })
    expect(await sh(`export LAST=${word}`)).toMatchObject({ stdout: "", stderr: "", exitCode: 0 })
    expect((await sh("echo $LAST; sleep 5 &")).stdout).toBe(`${word}\n`)
  }
})

it("where there is no /proc, as on macOS, `ps` finds the processes to end", async () => {
  const { sh, run, runtime, inside, wasHidden } = withoutProc("ps axeww")
  const [job, doomed] = [sleeper(), sleeper()]

  await sh(`(setsid ${job.command} &)`)
  const command = `(setsid ${doomed.command} &); (env -i ${doomed.command} &); ${doomed.command}`
  const running = runtime.runFork(inside(runCommand(command)))
  // A timeout could come before a busy machine has started all three.
  await eventually(() => doomed.count() === 3 && job.count() === 1)
  await Effect.runPromise(Fiber.interrupt(running))
  expect([doomed.count(), job.count()]).toEqual([0, 1])
  await run(endSession("main"))
  // A very busy machine may have replaced the shell meanwhile.
  expect([job.count(), wasHidden()]).toEqual([0, true])
})
