/**
 * Which job fires next, and what that leaves in the file. A firing is claimed and its schedule moved on in one write,
 * before anything runs. So it can be cut short, but never happens twice.
 */
import { isSurface } from "../agent/toolsets.js"
import type { Fields, Job } from "./Job.js"
import { fieldsOf, listOf, readJobs, textOf, withFields } from "./Job.js"
import type { Moment, Schedule } from "./Schedule.js"
import { firesAt, nextRun } from "./Schedule.js"
import { minute, readTime, showTime, wallTimeIn } from "./zones.js"

/** Whether the holder of a claim is still at work. `undefined` means that this machine cannot tell for sure. */
export type Liveness = (holder: string) => boolean | undefined

export interface SchedulerState extends Moment {
  readonly lives: Liveness
}

export interface Firing {
  readonly job: Job
  /** There is nothing to run: an earlier firing died, and its chat has yet to hear of it. */
  readonly wasCutShort: boolean
}

export interface Ending {
  readonly status: "ok" | "error" | "delivery_failed" | "interrupted"
  readonly error: string | undefined
  readonly deliveryError: string | undefined
  /** Its process is ending, so the next scheduler tells the chat. */
  readonly isUnreported?: boolean
}

/** Hermes Agent's figures: a holder renews its claim each minute, and one that is silent for five is dead. */
export const renewalMillis: number = minute
const claimMillis: number = 5 * minute

/** How late a run may be and still count as on time. */
export const graceMillis: number = 2 * minute

export const cutShort = "The run was cut short, since its process ended. It is not repeated."

export const claimOf = ({ fields }: Job, { now, zone, lives }: SchedulerState): "none" | "live" | "dead" => {
  if (!fields.fire_claim) return "none"
  const { at, by } = fieldsOf(fields.fire_claim)
  return (lives(textOf(by) ?? "") ?? Math.abs(now - (readTime(at, zone) ?? 0)) < claimMillis) ? "live" : "dead"
}

const stored = (instant: number | undefined, zone: string): string | null =>
  instant === undefined ? null : showTime(instant, zone)

/**
 * When a job's schedule next wants it. The stored time holds only if the schedule fires then, since either may have been
 * edited by hand. A run that was due in an earlier time zone is still due.
 */
export const dueAt = (job: Job, { now, zone }: Moment): number | undefined => {
  const { schedule, nextRunAt, lastRunAt, state, fault } = job
  if (schedule === undefined || state !== "scheduled" || fault !== undefined) return undefined
  if (schedule.kind === "once") {
    if (nextRunAt !== undefined) return schedule.at
    return lastRunAt === undefined ? nextRun(schedule, { now: now - graceMillis, zone }) : undefined
  }
  const wall = wallTimeIn(job.fields.next_run_at)
  const holds = (at: number): boolean =>
    firesAt(schedule, at, zone) || (at <= now && wall !== undefined && firesAt(schedule, wall, "UTC"))
  return nextRunAt !== undefined && holds(nextRunAt) ? nextRunAt : nextRun(schedule, { now, zone })
}

/** Later than half its period, within Hermes Agent's bounds. */
const isMissed = (schedule: Schedule, due: number, { now, zone }: Moment): boolean => {
  const following = nextRun(schedule, { now: due, zone })
  return following !== undefined && now - due > Math.max(graceMillis, Math.min((following - due) / 2, 120 * minute))
}

const advanced = (job: Job, schedule: Schedule, due: number, moment: Moment): Fields => {
  const completed = job.completed + 1
  const next = schedule.kind === "once" || completed === job.times ? undefined : nextRun(schedule, moment, due)
  return {
    repeat: { ...fieldsOf(job.fields.repeat), times: job.times ?? null, completed },
    next_run_at: stored(next, moment.zone),
    ...(next === undefined ? { state: "completed", enabled: false } : { state: "scheduled" })
  }
}

/** What starting a run writes, whether or not the schedule asked for it. */
export const claimed = (holder: string, { now, zone }: Moment, isRequested: boolean): Fields => ({
  fire_claim: { at: showTime(now, zone), by: holder, ...(isRequested && { on_request: true }) },
  last_run_at: showTime(now, zone)
})

const ended = ({ fields }: Job, { status, error, deliveryError, isUnreported }: Ending): Fields => ({
  last_status: status,
  last_error: error ?? null,
  last_delivery_error: deliveryError ?? null,
  // A cut counts once, when it is reported.
  failure_streak: error === undefined ? 0 : (Number(textOf(fields.failure_streak)) || 0) + (isUnreported ? 0 : 1),
  cut_unreported: isUnreported
})

/** A run on request may bring more words, and then has no tool that their writer lacks. */
const requested = (job: Job): Job => {
  const { prompt, surfaces } = fieldsOf(job.fields.run_request)
  return {
    ...job,
    prompt: [job.prompt, textOf(prompt) ?? []].flat().join("\n\n"),
    surfaces: [...job.surfaces, ...listOf(surfaces).filter(isSurface)]
  }
}

export interface DueJobs {
  readonly firing: Firing | undefined
  /** When there is next something to do, if the file stays as it is. */
  readonly wakeAt: number
  readonly refused: ReadonlyArray<Job>
}

/** Claims for `holder` the firing that has waited longest. The entries are the same array if nothing changes. */
export const claimNext = (
  before: ReadonlyArray<unknown>,
  holder: string,
  situation: SchedulerState,
  { catchesUp, takes }: { readonly catchesUp: boolean; readonly takes: (job: Job) => boolean }
): readonly [DueJobs, ReadonlyArray<unknown>] => {
  const { now, zone } = situation
  const jobs = readJobs(before, zone)
  const refused = jobs.filter(({ fault, state }) => fault !== undefined && state === "scheduled")
  const ready: Array<{ readonly since: number; readonly firing: Firing; readonly changed: Fields }> = []
  let [entries, wakeAt] = [before, Number.POSITIVE_INFINITY]
  for (const job of jobs) {
    const { schedule } = job
    if (job.fault !== undefined || schedule === undefined) continue
    const [claim, firing] = [claimOf(job, situation), { job, wasCutShort: false }]
    let due = dueAt(job, situation)
    if (due !== undefined && !catchesUp && isMissed(schedule, due, situation)) due = nextRun(schedule, situation)
    if (claim === "live") wakeAt = Math.min(wakeAt, now + 10_000)
    else if (claim === "dead" || job.fields.cut_unreported === true) {
      // The report is claimed like a run, so that a second death does not lose it.
      const changed = ended(job, {
        status: "interrupted",
        error: cutShort,
        deliveryError: undefined,
        isUnreported: true
      })
      const { fire_claim } = claimed(holder, situation, true)
      ready.push({ since: 0, firing: { job, wasCutShort: true }, changed: { ...changed, fire_claim } })
    } else if (job.fields.run_request) {
      const changed = { ...claimed(holder, situation, true), run_request: undefined }
      ready.push({ since: 1, firing: { ...firing, job: requested(job) }, changed })
    } else if (due !== undefined && due <= now)
      ready.push({
        since: due,
        firing,
        changed: { ...claimed(holder, situation, false), ...advanced(job, schedule, due, situation) }
      })
    else if (due !== undefined) {
      if (due !== job.nextRunAt) entries = withFields(entries, job, { next_run_at: stored(due, zone) })
      wakeAt = Math.min(wakeAt, due)
    }
  }
  const [first] = ready.filter(({ firing }) => takes(firing.job)).sort((one, other) => one.since - other.since)
  return [
    { firing: first?.firing, wakeAt: ready.length > 1 ? now : wakeAt, refused },
    first === undefined ? entries : withFields(entries, first.firing.job, first.changed)
  ]
}

const isHeldBy = ({ fields }: Job, holder: string): boolean => fieldsOf(fields.fire_claim).by === holder

export const renew = (
  entries: ReadonlyArray<unknown>,
  holder: string,
  { now, zone }: Moment
): ReadonlyArray<unknown> => {
  const job = readJobs(entries, zone).find((each) => isHeldBy(each, holder))
  return job === undefined
    ? entries
    : withFields(entries, job, { fire_claim: { ...fieldsOf(job.fields.fire_claim), at: showTime(now, zone) } })
}

/** Records how a run ended. Times that passed during a scheduled run are left out, so a slow job gets a rest. */
export const release = (
  entries: ReadonlyArray<unknown>,
  id: string,
  holder: string,
  ending: Ending,
  moment: Moment
): ReadonlyArray<unknown> => {
  const job = readJobs(entries, moment.zone).find((each) => each.id === id)
  if (job === undefined) return entries
  if (!isHeldBy(job, holder)) return withFields(entries, job, ended(job, ending))
  const { schedule, nextRunAt = Number.POSITIVE_INFINITY } = job
  const hasPassed =
    !fieldsOf(job.fields.fire_claim).on_request &&
    schedule !== undefined &&
    schedule.kind !== "once" &&
    nextRunAt <= moment.now
  return withFields(entries, job, {
    ...ended(job, ending),
    fire_claim: null,
    ...(hasPassed && { next_run_at: stored(nextRun(schedule, moment), moment.zone) })
  })
}
