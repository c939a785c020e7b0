import * as Effect from "effect/Effect"
import type { CliCommand, Flag } from "../core/CliCommand.js"
import { defineCommand, json, operand, optionalOperand, repeated, toggle, valued } from "../core/CliCommand.js"
import { allProfiles } from "../core/eachProfile.js"

const work = Effect.promise(() => import("./runCron.js"))

const clearable = (name: string, placeholder: string, help: string): Flag<string | undefined> => ({
  ...valued(name, placeholder, help),
  mayBeEmpty: true
})

const jobFlags = {
  name: valued("name", "NAME", "A name, which other commands take in place of the id."),
  deliver: valued("deliver", "WHERE", "local, origin, all, PLATFORM or PLATFORM:CHAT[:THREAD], with commas between."),
  failureDeliver: clearable("failure-deliver", "WHERE", "Where failures go instead."),
  repeat: valued("repeat", "N", "End after this many runs."),
  skills: repeated("skill", "NAME", "Load this skill first. May be repeated."),
  script: clearable("script", "FILE", "Run this file of the profile's scripts/ first, and show the agent its output."),
  noAgent: toggle("no-agent", "Only run the script, and deliver what it prints."),
  continuity: toggle("continuity", "Show the agent the job's last output."),
  workdir: clearable("workdir", "DIR", "Work in this absolute directory, with its context files."),
  toolsets: clearable("toolsets", "NAMES", "Give the agent only these toolsets, with commas between."),
  model: clearable("model", "NAME", "Use this model."),
  provider: clearable("provider", "NAME", "Use this provider."),
  json
}

const onJob = { json, job: operand("JOB") }

const list: CliCommand = defineCommand(
  { all: toggle("all", "Also those that have had all their runs."), allProfiles, json },
  {
    name: "list",
    summary: "List the profile's jobs.",
    examples: ["hermes cron list", "hermes cron list --all-profiles"],
    run: (input) => Effect.flatMap(work, ({ runList }) => runList(input))
  }
)

const show: CliCommand = defineCommand(onJob, {
  name: "show",
  summary: "Show one job, with its whole prompt and the record of its last run.",
  examples: ["hermes cron show digest"],
  run: (input) => Effect.flatMap(work, ({ runShow }) => runShow(input))
})

const create: CliCommand = defineCommand(
  {
    ...jobFlags,
    paused: toggle("paused", "Do not schedule it until it is resumed."),
    reason: valued("paused-reason", "TEXT", "Why."),
    schedule: operand("SCHEDULE"),
    prompt: optionalOperand("PROMPT")
  },
  {
    name: "create",
    aliases: ["add"],
    summary: "Schedule a job. Also `add`.",
    details: "SCHEDULE is like 'every 2h', 'in 30m', 'weekdays at 9am', '0 9 * * *' or '2030-02-03T14:00'.",
    examples: [
      "hermes cron create 'weekdays at 9am' 'Sum up the open pull requests' --deliver telegram",
      "hermes cron create 'every 5m' --script disk.sh --no-agent --deliver slack"
    ],
    run: (input) => Effect.flatMap(work, ({ runCreate }) => runCreate(input))
  }
)

const edit: CliCommand = defineCommand(
  {
    schedule: valued("schedule", "SCHEDULE", "A new schedule."),
    prompt: clearable("prompt", "TEXT", "A new prompt."),
    ...jobFlags,
    addSkills: repeated("add-skill", "NAME", "One more skill. May be repeated."),
    removeSkills: repeated("remove-skill", "NAME", "One skill less. May be repeated."),
    clearSkills: toggle("clear-skills", "No skills."),
    agent: toggle("agent", "Undo --no-agent."),
    noContinuity: toggle("no-continuity", "Undo --continuity."),
    job: operand("JOB")
  },
  {
    name: "edit",
    summary: "Change a job. An empty value clears a script, a workdir, toolsets or a model.",
    examples: ["hermes cron edit digest --schedule 'every 4h'", "hermes cron edit digest --workdir ''"],
    run: (input) => Effect.flatMap(work, ({ runEdit }) => runEdit(input))
  }
)

const verb = (name: "pause" | "resume" | "remove", summary: string, aliases: Array<string> = []): CliCommand =>
  defineCommand(onJob, {
    ...{ name, summary, aliases, examples: [`hermes cron ${name} digest`] },
    run: (input) => Effect.flatMap(work, ({ runVerb }) => runVerb(name, input))
  })

const run: CliCommand = defineCommand(onJob, {
  name: "run",
  summary: "Run a job now, deliver its result and print it. Its schedule stays as it is.",
  examples: ["hermes cron run digest"],
  isService: true,
  run: (input) => Effect.flatMap(work, ({ runNow }) => runNow(input))
})

const status: CliCommand = defineCommand(
  { json },
  {
    name: "status",
    summary: "Say whether a gateway fires the jobs, what comes next and what went wrong.",
    examples: ["hermes cron status"],
    run: (input) => Effect.flatMap(work, ({ runStatus }) => runStatus(input))
  }
)

const tick: CliCommand = defineCommand(
  { json },
  {
    name: "tick",
    summary: "Fire the jobs that are due, and wait for them. Exits 1 if one fails.",
    examples: ["hermes cron tick"],
    isService: true,
    run: (input) => Effect.flatMap(work, ({ runTick }) => runTick(input))
  }
)

/** With no subcommand it is `list`. */
export const cron: CliCommand = {
  ...list,
  name: "cron",
  summary: "Schedule prompts and scripts.",
  subcommands: [
    ...[list, show, create, edit],
    verb("pause", "Keep a job, and stop firing it."),
    verb("resume", "Fire a paused job again, from its next time on."),
    run,
    verb("remove", "Delete a job and its output. Also `rm` and `delete`.", ["rm", "delete"]),
    ...[status, tick]
  ]
}
