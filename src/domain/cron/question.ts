import type { Rule } from "../approvals/Rule.js"
import type { Action } from "../policy/Action.js"
import type { Job } from "./Job.js"

const rule: Rule = {
  id: "cron.unattended",
  key: "schedule a job that runs without approvals",
  reason: "Under approvals.cron_mode, this job's risky commands can run with nobody asked.",
  safer: "Let the user do it with `hermes cron`.",
  needsPerson: true,
  match: [],
  noMatch: []
}

/** A model's order for a job. It shows all that the job is told. */
export const jobAction = (action: string, job: Job, asks: boolean): Action => {
  const { id, prompt, script, skills, workdir, deliver, fields } = job
  const orders = JSON.stringify({ id, schedule: fields.schedule_display, prompt, script, skills, workdir, deliver })
  const command = `cronjob_manage ${action} ${orders}`
  return { kind: "tool call", command, flagged: asks ? { rule, start: 0, end: command.indexOf(" {") } : undefined }
}
