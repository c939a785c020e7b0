/** A job as people, scripts and models are shown it. */
import type { SchedulerState } from "./firings.js"
import { claimOf, cutShort, dueAt } from "./firings.js"
import type { Job } from "./Job.js"
import { fieldsOf, textOf } from "./Job.js"
import { showTime } from "./zones.js"

type Optional = "next_run_at" | "last_run_at" | "last_status" | "last_error" | "last_delivery_error" | "problem"

export type JobView = Readonly<Record<"job_id" | "name" | "prompt" | "schedule" | "repeat" | "deliver", string>> &
  Readonly<Record<Optional | "script" | "workdir" | "model" | "paused_reason", string | null>> &
  Readonly<Record<"skills" | "enabled_toolsets" | "context_from", ReadonlyArray<string>>> & {
    readonly state: Job["state"] | "running" | "refused"
    readonly no_agent: boolean
  }

export const viewOf = (job: Job, situation: SchedulerState): JobView => {
  const { fields, fault, times, completed } = job
  const text = (key: string): string | null => textOf(fields[key]) ?? null
  const time = (at: number | undefined): string | null => (at === undefined ? null : showTime(at, situation.zone))
  const { display, expr, run_at, minutes } = fieldsOf(fields.schedule)
  const spellings = [display, expr, run_at, textOf(minutes) && `every ${minutes}m`, fields.schedule]
  const [claim, due] = [claimOf(job, situation), dueAt(job, situation)]
  const problem =
    fault ?? (job.state === "scheduled" && due === undefined ? "Its time has passed. Give it a new schedule." : null)
  return {
    ...{ job_id: job.id, name: job.name, prompt: job.prompt },
    schedule: spellings.map(textOf).find(Boolean) ?? "?",
    state: fault !== undefined ? "refused" : claim === "live" ? "running" : job.state,
    repeat: times === undefined ? "forever" : `${completed}/${times}`.replaceAll("NaN", "?"),
    ...{ deliver: job.deliver, skills: job.skills, script: text("script"), no_agent: job.noAgent },
    ...{
      workdir: text("workdir"),
      model: text("model"),
      enabled_toolsets: job.toolsets,
      context_from: job.contextFrom
    },
    next_run_at: time(fault === undefined && fields.run_request ? situation.now : due),
    last_run_at: time(job.lastRunAt),
    last_status: claim === "none" ? text("last_status") : claim === "dead" ? "interrupted" : null,
    last_error: claim === "none" ? text("last_error") : claim === "dead" ? cutShort : null,
    last_delivery_error: claim === "none" ? text("last_delivery_error") : null,
    paused_reason: text("paused_reason"),
    problem
  }
}

const brief = (text: string, length: number): string => {
  const line = [...text.replace(/\s+/g, " ")]
  return line.length > length ? `${line.slice(0, length - 1).join("")}…` : line.join("")
}

/** A few lines, which read well in a chat too. */
export const describeJob = (job: JobView): string => {
  const rows: ReadonlyArray<readonly [string, string | null]> = [
    ["Schedule", job.schedule + (job.repeat === "forever" ? "" : ` (${job.repeat} done)`)],
    ["Next run", job.next_run_at],
    ["Prompt", job.prompt === job.name ? null : brief(job.prompt, 100)],
    ["Script", job.script && job.script + (job.no_agent ? " (no agent)" : "")],
    ["Skills", job.skills.join(", ")],
    ["Toolsets", job.enabled_toolsets.join(", ")],
    ["Workdir", job.workdir],
    ["Model", job.model],
    ["Deliver", job.deliver],
    ["Last run", job.last_run_at && [job.last_run_at, job.last_status ?? []].flat().join(", ")],
    ["Error", job.last_error],
    ["Not delivered", job.last_delivery_error],
    ["Paused", job.paused_reason],
    ["Problem", job.problem]
  ]
  const lines = rows.flatMap(([label, text]) => (text ? [`  ${label}: ${brief(text, 500)}`] : []))
  return [`${brief(job.job_id, 80) || "(no id)"} [${job.state}] ${brief(job.name, 60)}`, ...lines].join("\n")
}
