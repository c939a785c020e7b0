/** Making and changing jobs, for the command line, `/cron` and the tool alike. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Surface } from "../../domain/approvals/Approval.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Changes } from "../../domain/cron/edits.js"
import { blankJob, edited, newPromptFault, paused, resumed } from "../../domain/cron/edits.js"
import type { Fields, Job } from "../../domain/cron/Job.js"
import { fieldsOf, listOf, readJob, readJobs, textOf } from "../../domain/cron/Job.js"
import { withNewJob } from "../../domain/cron/jobLimits.js"
import type { Moment } from "../../domain/cron/Schedule.js"
import { deliveryFault } from "../../domain/cron/targets.js"
import type { JobView } from "../../domain/cron/view.js"
import { showTime } from "../../domain/cron/zones.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import { pickSkill, usableSkills } from "../skills/findSkills.js"
import type { ToolServices } from "../tools/Tool.js"
import type { Author, Explained } from "./authors.js"
import { currentChat, pickJob, showJobs } from "./findJobs.js"
import { readScript } from "./runScript.js"
import { schedulerState } from "./schedulerState.js"

type Changing<A = JobView> = Effect.Effect<A, Explained, ToolServices>

const shown = (job: Job): Changing => Effect.map(showJobs([job]), ([view]) => view as JobView)

const explained = <A>(made: Either.Either<A, string>): Either.Either<A, ReturnType<typeof cronFailed>> =>
  Either.mapLeft(made, (reason) => cronFailed("invalid", reason))

const findJob = (reference: string): Changing<Job> =>
  Effect.gen(function* () {
    return yield* pickJob(
      yield* (yield* CronStore).entries,
      reference,
      yield* currentChat,
      (yield* schedulerState)().zone
    )
  })

/** Refuses now what would fail at each run. Other jobs come back under their ids. */
const checked = (changes: Changes): Changing<Changes> =>
  Effect.gen(function* () {
    const [chat, resolution] = [yield* currentChat, yield* (yield* ProfileConfig).resolution]
    const fault = deliveryFault([changes.deliver, changes.failureDeliver].join(), chat, resolution)
    if (fault !== undefined) return yield* cronFailed("invalid", fault)
    const script = textOf(changes.script)
    if (script !== undefined) yield* readScript(script)
    for (const name of listOf([changes.skills, changes.addSkills].flat())) yield* pickSkill(yield* usableSkills, name)
    if (changes.contextFrom === undefined) return changes
    const contextFrom = yield* Effect.forEach(listOf(changes.contextFrom), (source) =>
      source === "self" ? Effect.succeed(source) : Effect.map(findJob(source), ({ id }) => id)
    )
    return { ...changes, contextFrom }
  })

const signed = ({ fields, surfaces }: Job, surface: Surface | undefined): Fields =>
  surface === undefined ? fields : { ...fields, limited_to_surfaces: listOf([...surfaces, surface]) }

/** What a job is told. An approval is for this, and not for its counts and times. */
const ordersOf = ({ prompt, script, skills, workdir, deliver, toolsets }: Job): string =>
  JSON.stringify([prompt, script, skills, workdir, deliver, toolsets])

/** Replaces the entry of `found`, which was read earlier. */
const update = (found: Job, change: (job: Job, moment: Moment) => Either.Either<Fields, string>): Changing =>
  Effect.gen(function* () {
    const present = yield* schedulerState
    const job = yield* (yield* CronStore).change((entries) => {
      const moment = present()
      const old = readJobs(entries, moment.zone).find(
        (each) => each.id === found.id && ordersOf(each) === ordersOf(found)
      )
      if (old === undefined)
        return Either.left(cronFailed("conflict", "The job has changed meanwhile. Look at it, and try again."))
      return Either.map(explained(change(old, moment)), (changed) => {
        const fields = { ...old.fields, ...changed }
        return [readJob(fields, old.index, moment.zone), entries.with(old.index, fields)] as const
      })
    })
    return yield* shown(job)
  })

/** `pause` makes it paused from the start, with that reason. */
export const createJob = (author: Author, asked: Changes, pause?: string): Changing =>
  Effect.gen(function* () {
    if (textOf(asked.schedule) === undefined)
      return yield* cronFailed("invalid", "A job needs a schedule, such as 'every 2h'.")
    const [chat, present] = [yield* currentChat, yield* schedulerState]
    const id = crypto.randomUUID().replace("-", "").slice(0, 12)
    const blank = (moment: Moment): Job => readJob(blankJob(id, chat, moment), 0, moment.zone)
    yield* author.mayOrder(asked)
    const changes = yield* checked(asked)
    yield* author.arms("create", yield* explained(edited(blank(present()), changes, present())))
    const fields = yield* (yield* CronStore).change((entries) =>
      Either.gen(function* () {
        const moment = present()
        const job = yield* edited(blank(moment), changes, moment)
        const fields = {
          ...signed(job, author.surface),
          ...(pause === undefined ? {} : yield* paused(job, pause, moment))
        }
        return [fields, yield* withNewJob(entries, fields, chat, moment.zone)] as const
      }).pipe(explained)
    )
    return yield* shown(readJob(fields, 0, present().zone))
  })

export const editJob = (author: Author, reference: string, asked: Changes): Changing =>
  Effect.gen(function* () {
    const found = yield* findJob(reference)
    if (Object.values(asked).every((value) => value === undefined))
      return yield* cronFailed("invalid", "Say what to change, such as the schedule or the prompt.")
    yield* author.mayOrder({ ...asked, script: asked.script ?? found.script })
    const changes = yield* checked(asked)
    yield* author.arms("update", yield* explained(edited(found, changes, (yield* schedulerState)())))
    const chat = yield* currentChat
    // Its orders are now this user's, so it must end with their access.
    const adopted = ({ fields }: Job): Fields =>
      chat ? { origin: { ...fieldsOf(fields.origin), user_id: chat.user } } : {}
    return yield* update(found, (job, moment) =>
      Either.map(edited(job, changes, moment), (next) => ({ ...signed(next, author.surface), ...adopted(next) }))
    )
  })

export const pauseJob = (reference: string, reason?: string): Changing =>
  Effect.flatMap(findJob(reference), (found) => update(found, (job, moment) => paused(job, reason, moment)))

export const resumeJob = (author: Author, reference: string): Changing =>
  findJob(reference).pipe(
    Effect.tap((found) => author.arms("resume", found)),
    Effect.flatMap((found) => update(found, resumed))
  )

/** Asks the scheduler for one run beside the schedule. `prompt` is added for that run alone. */
export const requestRun = (author: Author, reference: string, prompt?: string): Changing =>
  Effect.gen(function* () {
    const found = yield* findJob(reference)
    const fault = found.fault ?? newPromptFault(prompt)
    if (fault !== undefined) return yield* cronFailed("invalid", fault)
    yield* author.arms("run", { ...found, prompt: `${found.prompt}\n\n${prompt ?? ""}`.trim() })
    const words = textOf(prompt) === undefined ? {} : { prompt, surfaces: listOf(author.surface) }
    return yield* update(found, (_, { now, zone }) =>
      Either.right({ run_request: { at: showTime(now, zone), ...words } })
    )
  })

export const removeJob = (reference: string): Changing =>
  Effect.gen(function* () {
    const [chat, { zone }] = [yield* currentChat, (yield* schedulerState)()]
    const removed = yield* (yield* CronStore).change((entries) =>
      Either.map(pickJob(entries, reference, chat, zone), (job) => [job, entries.toSpliced(job.index, 1)] as const)
    )
    return yield* shown(removed)
  })
