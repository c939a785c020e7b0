import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const cronSettings = {
  timezone: setting(kinds.name, {
    harmless: true,
    variable: "HERMES_TIMEZONE",
    help: "The time zone of schedules, such as Europe/Berlin. Unset means the machine's."
  }),
  "cron.model": setting(kinds.name, { harmless: true, help: "The model of jobs that name none." }),
  "cron.model_provider": setting(kinds.name, { harmless: true, help: "The provider of jobs that name none." }),
  "cron.catch_up_missed": setting(kinds.flag, {
    default: true,
    harmless: true,
    help: "After downtime, run a recurring job once for all the times that it missed."
  }),
  "cron.max_parallel_jobs": setting(kinds.amount, {
    default: 4,
    harmless: true,
    variable: "HERMES_CRON_MAX_PARALLEL",
    help: "How many of this profile's jobs run at once. 0 means the most, which is 16."
  }),
  "cron.script_timeout_seconds": setting(kinds.seconds, {
    default: 3600,
    lenient: true,
    variable: "HERMES_CRON_SCRIPT_TIMEOUT",
    help: "Seconds that a job's script may run. A pinned `terminal.timeout` caps it."
  }),
  "cron.agent_timeout_seconds": setting(kinds.seconds, {
    default: 3600,
    lenient: true,
    help: "Seconds that a job's agent may work."
  }),
  "cron.output_retention": setting(kinds.limit, {
    default: 50,
    harmless: true,
    help: "How many outputs of each job are kept. 0 means all."
  }),
  "cron.wrap_response": setting(kinds.flag, {
    default: true,
    harmless: true,
    help: "Put the job's name above what it delivers."
  })
}
