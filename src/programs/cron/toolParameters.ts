import * as Schema from "effect/Schema"
import { optional } from "../tools/Tool.js"

const names = Schema.Array(Schema.String)

export const parameters = Schema.Struct({
  action: Schema.Literal("create", "list", "update", "pause", "resume", "remove", "run"),
  job_id: optional(Schema.String, "An id from `list`, or a job's name. Needed by all but `create` and `list`."),
  prompt: optional(
    Schema.String,
    "The whole task, since the job does not see this chat. For `run`: more for that run."
  ),
  schedule: optional(
    Schema.String,
    "Recurring: `every 2h`, `weekdays at 9am` or `0 9 * * *`. Once: `in 30m` or `2030-06-01T09:00`."
  ),
  name: optional(Schema.String, "A short name."),
  repeat: optional(Schema.Int, "How many runs in all. Default: no end."),
  deliver: optional(
    Schema.String,
    "`origin` (this chat, the default), `local` (only stored), `all`, or `platform[:chat[:thread]]`."
  ),
  failure_deliver: optional(Schema.String, "The same, for failures. Default: as `deliver`."),
  skills: optional(names, "Skills to load before the prompt."),
  skill: optional(Schema.String, "One such skill."),
  script: optional(
    Schema.String,
    "A file in the profile's scripts/, bash if it ends in .sh, else Python. It runs first, and the job sees its output."
  ),
  no_agent: optional(Schema.Boolean, "Only run the script, and deliver what it prints."),
  context_from: optional(names, "Jobs whose last output this one sees."),
  continuity: optional(Schema.Boolean, "It sees its own last output."),
  enabled_toolsets: optional(names, "Only these toolsets, such as `web`. It never has more tools than you."),
  workdir: optional(Schema.String, "The absolute directory to work in."),
  monitor: optional(Schema.String, "Not supported."),
  reason: optional(Schema.String, "For `pause`: why."),
  include_disabled: optional(Schema.Boolean, "For `list`. Default: true.")
})

export type CronInput = typeof parameters.Type
