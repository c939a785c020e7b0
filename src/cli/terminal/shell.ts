import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import { unattended } from "../../domain/sandbox/childEnvironment.js"
import { OutcomeUnknown } from "../../domain/terminal/errors.js"
import { startJob } from "../../programs/terminal/jobs.js"
import { Stdio } from "../../services/Stdio.js"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand } from "../core/CliCommand.js"
import { readInput } from "../core/input.js"
import { complain } from "../core/output.js"
import { placeFlags, runOnStdio } from "./exec.js"
import { inExecSession, reportFailure } from "./execSession.js"

/** Here someone is there to answer a prompt and to quit a pager. */
const interactiveBash = `unset ${unattended.map(([name]) => name).join(" ")}; exec bash -i`

const interact = Effect.gen(function* () {
  const stdio = yield* Stdio
  const run = yield* FiberSet.makeRuntimePromise<never, void, never>()
  const output = (chunk: Uint8Array): Effect.Effect<void> => Effect.ignore(stdio.stdout.write(chunk))
  const job = yield* startJob(interactiveBash, { terminal: stdio.screen.size(), output })
  const keys = yield* stdio.screen.rawKeys
  stdio.screen.onResize(() => void run(job.resize(stdio.screen.size())).catch(() => {}))
  const forward = async (): Promise<void> => {
    for await (const chunk of keys) await run(job.write(chunk))
  }
  // The keys end only when the terminal has hung up.
  yield* Effect.tryPromise(forward).pipe(Effect.ignore, Effect.andThen(job.kill), Effect.forkScoped)
  const { exitCode } = yield* job.ended
  return exitCode ?? (yield* new OutcomeUnknown({ backend: job.backend }))
}).pipe(Effect.scoped)

export const shell: CliCommand = defineCommand(placeFlags, {
  name: "shell",
  summary: "Open an interactive bash in the profile's sandbox.",
  details: [
    "It has the files and variables that the agent's commands have. Opening it is judged and recorded; what you type",
    "is not. With no terminal on stdin, the input is one script, which is judged and run as by `exec`."
  ].join("\n"),
  examples: ["hermes shell", "hermes -p work shell --cwd /workspace/app"],
  overrides: ({ backend, cwd }) => terminalOverrides({ backend, cwd }),
  run: () =>
    Effect.gen(function* () {
      const stdio = yield* Stdio
      if (!stdio.screen.isOnStdin())
        return yield* runOnStdio((yield* readInput).text, { json: false, yolo: false, hasInput: false })
      return yield* inExecSession(false, () => interact).pipe(
        Effect.catchAll((error) => Effect.as(complain(error.message), reportFailure(error).exit_code))
      )
    })
})
