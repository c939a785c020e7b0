/** What `cronjob_manage` does. It loads on the first call. */
import * as Effect from "effect/Effect"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Changes } from "../../domain/cron/edits.js"
import type { JobView } from "../../domain/cron/view.js"
import type { ToolResult, ToolServices } from "../tools/Tool.js"
import type { Explained } from "./authors.js"
import { model } from "./authors.js"
import { createJob, editJob, pauseJob, removeJob, requestRun, resumeJob } from "./changeJobs.js"
import { gatewayNote, listJobs } from "./findJobs.js"
import { schedulerState } from "./schedulerState.js"
import type { CronInput } from "./toolParameters.js"

/** Models fill in arguments that they mean to leave out. Blank means nothing for these four. */
const changesOf = (input: CronInput): Changes => ({
  ...{ schedule: input.schedule || undefined, prompt: input.prompt || undefined },
  ...{ name: input.name || undefined, deliver: input.deliver || undefined },
  ...{ failureDeliver: input.failure_deliver, repeat: input.repeat?.toString(), workdir: input.workdir },
  ...{ script: input.script, noAgent: input.no_agent, toolsets: input.enabled_toolsets },
  ...{ contextFrom: input.context_from, continuity: input.continuity },
  skills: input.skills ?? (input.skill ? [input.skill] : undefined)
})

/** Without what is not set, so that a long list stays short. */
const compact = (job: JobView, promptLength: number): ToolResult =>
  Object.fromEntries(
    Object.entries({ ...job, prompt: [...job.prompt].slice(0, promptLength).join("") }).filter(([, value]) =>
      [value].flat().some(Boolean)
    )
  )

export const manageJobs = Effect.fnUntraced(function* (
  input: CronInput
): Effect.fn.Return<ToolResult, Explained, ToolServices> {
  const { action, job_id: reference = "" } = input
  const author = yield* model
  const [{ zone }, note] = [(yield* schedulerState)(), yield* gatewayNote]
  const common = { success: true, timezone: zone, ...(note !== undefined && { warning: note }) }
  if (action === "list") {
    const jobs = (yield* listJobs).filter(
      ({ state }) => input.include_disabled !== false || !/paused|completed/.test(state)
    )
    return { ...common, count: jobs.length, jobs: jobs.map((job) => compact(job, 300)) }
  }
  if (input.monitor)
    return yield* cronFailed("invalid", '`monitor` is not supported. Use a script that prints {"wakeAgent": false}.')
  if (action !== "create" && reference === "")
    return yield* cronFailed("invalid", `\`job_id\` is needed to ${action} a job.`)
  const job = yield* {
    create: () => createJob(author, changesOf(input)),
    update: () => editJob(author, reference, changesOf(input)),
    pause: () => pauseJob(reference, input.reason),
    resume: () => resumeJob(author, reference),
    run: () => requestRun(author, reference, input.prompt),
    remove: () => removeJob(reference)
  }[action]()
  if (action === "remove") return { success: true, removed_job: { job_id: job.job_id, name: job.name } }
  return { ...common, job_id: job.job_id, job: compact(job, 2000) }
})
