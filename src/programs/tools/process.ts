import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { JobFailed } from "../../domain/terminal/Job.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { Job } from "../../services/sandbox/SandboxPool.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { awaitJob, findJob, listJobs, writeToJob } from "../terminal/jobs.js"
import type { Tool, ToolResult } from "./Tool.js"
import { defineTool, forModel, optional, seconds } from "./Tool.js"

const stateOf = (job: Job): ToolResult => {
  const { status = "running", exitCode = null } = job.end() ?? {}
  return { session_id: job.id, status, exit_code: exitCode }
}

const lost = "The job's sandbox went silent, so its outcome is unknown. Check what it did before you start it again."

const report = (job: Job, read: () => string): Effect.Effect<ToolResult, never, SecretScope> =>
  Effect.suspend(() => {
    const state = stateOf(job)
    return Effect.map(forModel(read()), (output) => ({
      ...state,
      output,
      ...(state.status === "lost" && { error: lost })
    }))
  })

const list = Effect.gen(function* () {
  const { redact } = yield* SecretScope
  const now = yield* Clock.currentTimeMillis
  const processes = yield* Effect.forEach(yield* listJobs, (job) =>
    Effect.map(redact(job.command), (command) => ({
      ...stateOf(job),
      command: command.slice(0, 200),
      uptime_seconds: Math.max(0, Math.round((now - job.startedAt) / 1000))
    }))
  )
  return { processes }
})

export const process: Tool = defineTool({
  name: "process",
  title: "Manage background jobs",
  effect: "runs",
  description:
    "Manages this session's background jobs. `poll` gives the status and the output since the last look, `wait` the same once the job has ended, and `log` all the output that is kept. `write` sends `data` as it is, `submit` adds a newline, and `close` ends the input. `kill` ends the job with its children. What is written to a shell is judged as a command.",
  parameters: Schema.Struct({
    action: Schema.Literal("list", "poll", "log", "wait", "write", "submit", "close", "kill"),
    session_id: optional(Schema.String, "The job, as `terminal` named it. Every action but `list` needs it."),
    data: optional(Schema.String, "The text for `write` and `submit`."),
    timeout: optional(seconds, "The seconds that `wait` waits at most. The job goes on after them.")
  }),
  run: ({ action, session_id, data, timeout }) =>
    Effect.gen(function* () {
      if (action === "list") return yield* list
      if (session_id === undefined)
        return yield* new JobFailed({ fault: "invalid", reason: `The \`${action}\` action needs a session_id.` })
      const job = yield* findJob(session_id)
      if (action === "log") return yield* report(job, () => job.log.text())
      if (action === "write" && data === undefined)
        return yield* new JobFailed({ fault: "invalid", reason: "The `write` action needs data." })
      if (action === "wait") yield* awaitJob(job, timeout ?? (yield* (yield* TerminalScope).policy).timeoutSeconds)
      if (action === "kill") yield* job.kill
      if (action === "close") yield* job.closeInput
      if (action !== "write" && action !== "submit") return yield* report(job, () => job.log.take())
      const held = yield* writeToJob(job, `${data ?? ""}${action === "submit" ? "\n" : ""}`)
      const note = "The shell gets the last line once a newline ends it."
      return { ...stateOf(job), output: "", ...(held !== "" && { note }) }
    })
})
