/** One entry of `jobs.json`, read for use. The entry itself is what is changed and written back. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { isSurface } from "../agent/toolsets.js"
import type { Surface } from "../approvals/Approval.js"
import type { Routing } from "../gateway/Platform.js"
import type { Schedule } from "./Schedule.js"
import { readSchedule } from "./Schedule.js"
import { readTime } from "./zones.js"

export type Fields = Readonly<Record<string, unknown>>

/** The chat that made a job. */
export interface JobOrigin {
  readonly platform: string
  readonly chat: string
  readonly thread: string | undefined
  /** Who made it, or changed it last. */
  readonly user: string | undefined
  readonly routing: Routing | undefined
}

export interface Job {
  /** Its place in the file. */
  readonly index: number
  readonly fields: Fields
  readonly id: string
  readonly name: string
  readonly prompt: string
  readonly skills: ReadonlyArray<string>
  readonly script: string | undefined
  readonly noAgent: boolean
  readonly workdir: string | undefined
  /** Empty means no limit of its own. */
  readonly toolsets: ReadonlyArray<string>
  /** Where a model or a chat gave it its orders. It has no tool that one of these lacks. */
  readonly surfaces: ReadonlyArray<Surface>
  readonly contextFrom: ReadonlyArray<string>
  readonly deliver: string
  readonly origin: JobOrigin | undefined
  readonly state: "scheduled" | "paused" | "completed"
  readonly times: number | undefined
  readonly completed: number
  readonly nextRunAt: number | undefined
  readonly lastRunAt: number | undefined
  readonly schedule: Schedule | undefined
  /** Why it is never run, nor its entry touched. */
  readonly fault: string | undefined
}

export const fieldsOf = (value: unknown): Fields => (Predicate.isRecord(value) ? value : {})

/** Blank is absent. */
export const textOf = (value: unknown): string | undefined =>
  ["string", "number", "bigint"].includes(typeof value) ? String(value).trim() || undefined : undefined

export const listOf = (value: unknown): Array<string> => [
  ...new Set([value].flat().flatMap((each) => textOf(each) ?? []))
]

/** An id names a directory. */
export const isJobId = (id: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{N}_. @+-]{0,79}$/u.test(id)

/** Absent means for ever, and NaN that it is no count. */
export const timesIn = (value: unknown): number | undefined => {
  const word = Predicate.isNullable(value) || value === "" ? "forever" : textOf(value)?.toLowerCase()
  if (/^(forever|infinite|inf|none|0|-\d+)$/.test(word ?? "")) return undefined
  return /^(once|one|1x)$/.test(word ?? "") ? 1 : /^\d{1,9}$/.test(word ?? "") ? Number(word) : Number.NaN
}

const isFlag = (value: unknown): boolean => [true, false, 0, 1].includes(value as never)
const isText = (value: unknown): boolean => typeof value === "string"
const isTexts = (value: unknown): boolean => [value].flat().every(isText)

const shapes: ReadonlyArray<readonly [keys: string, fits: (value: unknown) => boolean, shape: string]> = [
  ["enabled no_agent", isFlag, "true or false"],
  ["prompt script workdir model provider base_url", isText, "text"],
  ["skill skills enabled_toolsets context_from deliver failure_deliver", isTexts, "text, or a list of texts"],
  ["limited_to_surfaces", (value) => Array.isArray(value) && value.every(isSurface), "a list of surfaces"]
]

/** Fields that hold a job back in Hermes Agent or its forks. Running without them would do more than was meant. */
const restrictions =
  /^(monitor_(script|url)|profile|timezone|(allowed|disabled|denied)_\w+|max_\w+|(\w+_)?timeout(_seconds)?|expires_at)$/

const faultOf = (job: Omit<Job, "fault">): string | undefined => {
  const { fields } = job
  if (!isJobId(job.id)) return "Its id must be one word, such as a1b2c3, since it names a directory."
  for (const [keys, fits, shape] of shapes) {
    const key = keys.split(" ").find((each) => !Predicate.isNullable(fields[each]) && !fits(fields[each]))
    if (key !== undefined) return `Its \`${key}\` must be ${shape}.`
  }
  const unsupported = Object.keys(fields).find((key) => restrictions.test(key) && [fields[key]].flat().some(Boolean))
  if (unsupported !== undefined) return `Its \`${unsupported}\` is not supported. Take that out to run it without.`
  if (Number.isNaN(job.times) || Number.isNaN(job.completed)) return "Its `repeat` must be a count, or 'forever'."
  if (job.noAgent && job.script === undefined) return "A job with no agent needs a script."
  if (job.prompt === "" && job.script === undefined && job.skills.length === 0)
    return "It has nothing to run. Give it a prompt, a skill or a script."
  return job.workdir === undefined || /^(\/|~\/|~$)[^\0]*$/.test(job.workdir)
    ? undefined
    : "Its workdir must be absolute."
}

const readOrigin = ({ platform: name, chat_id, thread_id, user_id, routed_by }: Fields): JobOrigin | undefined => {
  const [platform, chat, thread, user] = [name, chat_id, thread_id, user_id].map(textOf)
  const routing = Predicate.isRecord(routed_by)
    ? {
        user: textOf(routed_by.user_id),
        parentChat: textOf(routed_by.parent_chat_id),
        guild: textOf(routed_by.guild_id)
      }
    : undefined
  return platform === undefined || chat === undefined ? undefined : { platform, chat, thread, user, routing }
}

export const readJob = (entry: unknown, index: number, zone: string): Job => {
  const fields = fieldsOf(entry)
  const [id = "", prompt = "", script] = [fields.id, fields.prompt, fields.script].map(textOf)
  const skills = listOf(fields.skills ?? fields.skill)
  const repeat = Predicate.isRecord(fields.repeat) ? fields.repeat : { times: fields.repeat }
  const [times, completed] = [timesIn(repeat.times), timesIn(repeat.completed) ?? 0]
  const schedule = readSchedule(fields.schedule, zone)
  const isPaused =
    fields.enabled !== undefined && !fields.enabled ? true : fields.state === "paused" || fields.paused_at
  const isOver = fields.state === "completed" || (times !== undefined && completed >= times)
  const job: Omit<Job, "fault"> = {
    ...{ index, fields, id, prompt, skills, script, times, completed },
    name: textOf(fields.name) ?? (prompt || skills[0] || script || id).slice(0, 50).replace(/[\ud800-\udbff]$/, ""),
    noAgent: Boolean(fields.no_agent),
    workdir: textOf(fields.workdir),
    toolsets: listOf(fields.enabled_toolsets),
    surfaces: listOf(fields.limited_to_surfaces).filter(isSurface),
    contextFrom: listOf(fields.context_from),
    deliver: listOf(fields.deliver).join(",") || "local",
    origin: readOrigin(fieldsOf(fields.origin)),
    state: isOver ? "completed" : isPaused ? "paused" : "scheduled",
    nextRunAt: readTime(fields.next_run_at, zone),
    lastRunAt: readTime(fields.last_run_at, zone),
    schedule: Either.getOrUndefined(schedule)
  }
  return { ...job, fault: faultOf(job) ?? (Either.isLeft(schedule) ? schedule.left : undefined) }
}

export const readJobs = (entries: ReadonlyArray<unknown>, zone: string): Array<Job> => {
  const taken = new Set<string>()
  return entries.map((entry, index) => {
    const job = readJob(entry, index, zone)
    const isSecond = taken.has(job.id)
    taken.add(job.id)
    return isSecond && job.fault === undefined ? { ...job, fault: "An earlier job has the same id." } : job
  })
}

/** The entries, with some fields of one job changed. A field that is `undefined` is taken out. */
export const withFields = (entries: ReadonlyArray<unknown>, { index }: Job, changed: Fields): Array<unknown> =>
  entries.with(index, { ...fieldsOf(entries[index]), ...changed })
