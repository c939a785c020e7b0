import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { timeLimit } from "../../domain/policy/TerminalPolicy.js"
import { timedOutStatus } from "../../domain/terminal/Command.js"
import { OutcomeUnknown } from "../../domain/terminal/errors.js"
import { collectedBytes } from "../../domain/terminal/forModel.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { awaitJob, startJob } from "../terminal/jobs.js"
import { pipeCommand } from "../terminal/runCommand.js"
import type { Tool } from "./Tool.js"
import { defineTool, forModel, optional, seconds } from "./Tool.js"

const size = { columns: 120, rows: 30 }

export const terminal: Tool = defineTool({
  name: "terminal",
  title: "Run a command",
  effect: "runs",
  description:
    "Runs a bash command where the profile's policy says. The working directory and exported variables last from one call to the next. The command gets no input. For a server, a long task or a program that asks questions, set `background`, and go on with the `process` tool.",
  parameters: Schema.Struct({
    command: Schema.String.annotations({ description: "The command, as bash text." }),
    workdir: optional(Schema.String, "Runs this one command in another directory."),
    timeout: optional(seconds, "Seconds after which the command is ended. A background job has no limit."),
    background: optional(Schema.Boolean, "Returns a session_id at once, and leaves the command running."),
    pty: optional(Schema.Boolean, "Runs it on a terminal, for a program that needs one.")
  }),
  run: ({ command, workdir, timeout, background, pty }) =>
    Effect.gen(function* () {
      const directory = workdir || undefined
      if (background) {
        const { id } = yield* startJob(command, { directory, terminal: pty ? size : undefined })
        return {
          output: "Started in the background. Use the process tool with this session_id.",
          exit_code: 0,
          session_id: id
        }
      }
      const limit = timeLimit(yield* (yield* TerminalScope).policy, timeout)
      const window = new OutputWindow(collectedBytes)
      const stdout = (chunk: Uint8Array): Effect.Effect<void> => Effect.sync(() => window.add(chunk))
      const onTerminal = Effect.gen(function* () {
        const job = yield* startJob(command, { directory, terminal: size, output: stdout })
        const end = yield* Effect.onInterrupt(awaitJob(job, limit), () => job.kill)
        if (end === undefined) return yield* Effect.as(job.kill, { status: "timeout", exitCode: timedOutStatus })
        return end.exitCode === undefined ? yield* new OutcomeUnknown({ backend: job.backend }) : end
      })
      const { status, exitCode } = yield* pty
        ? onTerminal
        : pipeCommand(command, { stdout, directory, timeoutSeconds: timeout })
      const result = { output: yield* forModel(window.text()), exit_code: exitCode }
      const error = `The command was ended after ${limit} s. Run a long one with background: true.`
      return status === "timeout" ? { ...result, error } : result
    })
})
