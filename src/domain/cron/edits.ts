/** What making, changing, pausing and resuming a job write into its entry. On the left is why it cannot be done. */
import * as Either from "effect/Either"
import { describeThreats, findThreats } from "../agent/contextScan.js"
import type { Origin } from "../gateway/Platform.js"
import { dueAt, graceMillis } from "./firings.js"
import type { Fields, Job } from "./Job.js"
import { fieldsOf, listOf, readJob, textOf, timesIn } from "./Job.js"
import type { Moment, Schedule } from "./Schedule.js"
import { nextRun, parseSchedule, readSchedule } from "./Schedule.js"
import { showTime } from "./zones.js"

type Texts = "schedule" | "prompt" | "name" | "deliver" | "failureDeliver" | "script" | "workdir" | "model" | "provider"
type Lists = "skills" | "addSkills" | "removeSkills" | "toolsets" | "contextFrom"

/** What is absent stays as it is. A blank text or an empty list clears. */
export type Changes = { readonly [K in Texts | "repeat"]?: string | undefined } & {
  readonly [K in Lists]?: ReadonlyArray<string> | undefined
} & { readonly [K in "noAgent" | "continuity"]?: boolean | undefined }

type Edited = Either.Either<Fields, string>

const longestPrompt = 20_000

export const promptFault = (prompt: string): string | undefined => {
  const matches = findThreats(prompt)
  return matches.length === 0
    ? undefined
    : `The prompt matches prompt-injection pattern(s): ${describeThreats(matches)}`
}

export const newPromptFault = (prompt = ""): string | undefined =>
  prompt.length > longestPrompt
    ? "A prompt has at most 20,000 characters. Put the rest in a skill."
    : promptFault(prompt)

const storedOrigin = ({ platform, chat, thread, user, parentChat, guild, isRouted }: Origin): Fields => ({
  ...{ platform, chat_id: chat, thread_id: thread ?? null, user_id: user },
  ...(isRouted && { routed_by: { user_id: user, parent_chat_id: parentChat ?? null, guild_id: guild ?? null } })
})

/** Hermes Agent's fields, in its order. */
export const blankJob = (id: string, chat: Origin | undefined, { now, zone }: Moment): Fields => ({
  ...{ id, name: null, prompt: "", skills: [], skill: null, model: null, provider: null, base_url: null },
  ...{ script: null, no_agent: false, context_from: null, schedule: null, schedule_display: null },
  ...{ repeat: { times: null, completed: 0 }, enabled: true, state: "scheduled", paused_at: null, paused_reason: null },
  ...{ created_at: showTime(now, zone), next_run_at: null, last_run_at: null, last_status: null, last_error: null },
  ...{ last_delivery_error: null, failure_streak: 0, deliver: chat === undefined ? "local" : "origin" },
  origin: chat ? storedOrigin(chat) : null,
  ...{ enabled_toolsets: null, workdir: null }
})

const started = (schedule: Schedule, { now, zone }: Moment): Edited => {
  const next = nextRun(schedule, { now: schedule.kind === "once" ? now - graceMillis : now, zone })
  return next === undefined
    ? Either.left(`Its time has passed: it is ${showTime(now, zone)} now. Give it a later schedule.`)
    : Either.right({ next_run_at: showTime(next, zone), state: "scheduled", enabled: true })
}

/** Whether the run that the job waits for, or is late for, is also a run of the new schedule. */
const keepsNextRun = (job: Job, schedule: Schedule, moment: Moment): boolean => {
  const [old, due] = [job.schedule, dueAt(job, moment)]
  if (due === undefined || due !== job.nextRunAt || old?.kind !== schedule.kind) return false
  if (schedule.kind === "interval") return old.kind === "interval" && old.minutes === schedule.minutes
  // A later time is found anew, since the new schedule may fire before it.
  return due <= moment.now && dueAt({ ...job, schedule }, moment) === due
}

/** A new schedule or count starts a job that was over, and leaves a paused one paused. */
const timing = (job: Job, changes: Changes, moment: Moment): Edited =>
  Either.gen(function* () {
    const parsed = changes.schedule === undefined ? undefined : yield* parseSchedule(changes.schedule, moment)
    if (parsed === undefined && changes.repeat === undefined) return {}
    const schedule = yield* readSchedule(parsed ?? job.fields.schedule, moment.zone)
    const wasOnce = job.schedule?.kind === "once"
    const asked = changes.repeat === undefined ? (wasOnce ? undefined : job.times) : timesIn(changes.repeat)
    if (Number.isNaN(asked)) return yield* Either.left("The repeat must be a count, or 'forever'.")
    if (schedule.kind === "once" && changes.repeat !== undefined && (asked ?? 1) > 1)
      return yield* Either.left("That schedule fires once. To repeat, write one like 'every 30m'.")
    const times = schedule.kind === "once" ? 1 : (asked ?? null)
    const isFresh = parsed !== undefined && (job.state === "completed" || schedule.kind === "once" || wasOnce)
    const completed = isFresh ? 0 : job.completed
    const isOver = times !== null && completed >= times
    const restarts = job.state === "completed" || (parsed !== undefined && !keepsNextRun(job, schedule, moment))
    const start = !isOver && restarts ? yield* started(schedule, moment) : {}
    return {
      ...(parsed && { schedule: parsed, schedule_display: parsed.display }),
      repeat: { ...fieldsOf(job.fields.repeat), times, completed },
      ...(isOver ? { state: "completed", enabled: false, next_run_at: null } : job.state !== "paused" && start)
    }
  })

const content = (job: Job, changes: Changes): Fields => {
  const { prompt, name, deliver, failureDeliver, script, workdir, model, provider, toolsets, noAgent } = changes
  const texts = {
    name: name?.slice(0, 200),
    deliver,
    failure_deliver: failureDeliver,
    script,
    workdir,
    model,
    provider
  }
  const skills = listOf([...(changes.skills ?? job.skills), ...(changes.addSkills ?? [])]).filter(
    (skill) => !changes.removeSkills?.includes(skill)
  )
  const sources = changes.contextFrom ?? job.contextFrom
  const continues = changes.continuity ?? [...job.contextFrom, ...sources].includes("self")
  const contextFrom = listOf([...sources.filter((id) => id !== "self"), continues ? "self" : ""])
  return {
    ...Object.fromEntries(
      Object.entries(texts).flatMap(([key, text]) => (text === undefined ? [] : [[key, textOf(text) ?? null]]))
    ),
    ...(prompt !== undefined && { prompt: prompt.trim() }),
    ...(noAgent !== undefined && { no_agent: noAgent }),
    ...(toolsets !== undefined && { enabled_toolsets: listOf(toolsets).length > 0 ? listOf(toolsets) : null }),
    ...(skills.join() !== job.skills.join() && { skills, skill: skills[0] ?? null }),
    ...(contextFrom.join() !== job.contextFrom.join() && { context_from: contextFrom.length > 0 ? contextFrom : null })
  }
}

/** The job as it would be. */
export const edited = (job: Job, changes: Changes, moment: Moment): Either.Either<Job, string> =>
  Either.flatMap(timing(job, changes, moment), (times) => {
    const next = readJob({ ...job.fields, ...content(job, changes), ...times }, job.index, moment.zone)
    const fault = next.fault ?? newPromptFault(changes.prompt)
    return fault === undefined
      ? Either.right({ ...next, fields: { ...next.fields, name: next.name } })
      : Either.left(fault)
  })

const over = "It has had all its runs. Give it a new schedule, or a higher repeat."

export const paused = (job: Job, reason: string | undefined, { now, zone }: Moment): Edited =>
  job.state === "completed"
    ? Either.left(over)
    : Either.right({
        ...{ enabled: false, state: "paused", paused_at: showTime(now, zone) },
        ...{ paused_reason: textOf(reason)?.slice(0, 500) ?? null, next_run_at: null, run_request: undefined }
      })

/** What passed during the pause is not caught up. */
export const resumed = ({ schedule, state, fault }: Job, moment: Moment): Edited => {
  if (fault !== undefined || schedule === undefined || state === "completed") return Either.left(fault ?? over)
  if (state === "scheduled") return Either.right({})
  return Either.map(started(schedule, moment), (start) => ({ ...start, paused_at: null, paused_reason: null }))
}
