import * as Effect from "effect/Effect"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Changes } from "../../domain/cron/edits.js"
import { inJobVariable } from "../../domain/cron/texts.js"
import type { JobView } from "../../domain/cron/view.js"
import { describeJob } from "../../domain/cron/view.js"
import { multiplexes } from "../../domain/gateway/routes.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { printable } from "../../domain/text/printable.js"
import { gatewayPids } from "../../layers/approvals/gatewayPids.js"
import * as OutboxBots from "../../layers/gateway/OutboxBots.js"
import * as PairingsFiles from "../../layers/gateway/PairingsFiles.js"
import { owner } from "../../programs/cron/authors.js"
import { createJob, editJob, pauseJob, removeJob, resumeJob } from "../../programs/cron/changeJobs.js"
import { listJobs, noGateway, runningGateways, showJob } from "../../programs/cron/findJobs.js"
import { schedulerState } from "../../programs/cron/schedulerState.js"
import { hint } from "../../programs/profile/hint.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { claimNow } from "../../programs/scheduler/claims.js"
import type { Fired } from "../../programs/scheduler/fire.js"
import { fire } from "../../programs/scheduler/fire.js"
import { tick } from "../../programs/scheduler/tick.js"
import { withSession } from "../../programs/terminal/withSession.js"
import type { ToolServices } from "../../programs/tools/Tool.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { inProfiles } from "../core/eachProfile.js"
import { complain, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

type Run<A = number> = Effect.Effect<A, Explained, CliServices>

interface Output {
  readonly json: boolean
}

type OnJob = Output & { readonly job: string }

type Listed = JobView & { readonly profile?: string }

type JobFlags = Output &
  Omit<Changes, "toolsets"> & { readonly toolsets: string | undefined } & Partial<
    Readonly<Record<"agent" | "noContinuity" | "clearSkills", boolean>>
  >

/** The default profile's gateway counts for another only if it serves that one too. */
const gateways: Run<Array<number>> = Effect.gen(function* () {
  const [{ profile }, pids] = [yield* ProfileConfig, yield* runningGateways]
  const root = yield* withProfile(defaultProfile)(Effect.flatMap(ProfileConfig, ({ resolution }) => resolution))
  const own = gatewayPids([profile.directory])
  return pids.filter((pid) => own.includes(pid) || multiplexes(root, profile.name))
}).pipe(withProfile())

const remindOfGateway: Run<void> = Effect.flatMap(gateways, (pids) =>
  pids.length > 0 ? Effect.void : Effect.flatMap(withProfile()(hint(noGateway)), complain)
)

/** It keeps a job from breeding jobs by accident. What stops a determined one is the approval rule. */
const outsideJobs: Run<void> = Effect.flatMap(Launch, ({ environment }) =>
  environment[inJobVariable] === "1"
    ? cronFailed("not allowed", "A scheduled job cannot make, change or start jobs.")
    : Effect.void
)

const change = (done: string, { json }: Output, work: Effect.Effect<JobView, Explained, ToolServices>): Run =>
  Effect.gen(function* () {
    yield* outsideJobs
    // Skills are looked up as the job will see them.
    const job = yield* work.pipe(withSession({ surface: "cron" }), withProfile())
    const isGone = done === "Removed"
    yield* json
      ? printJson(job)
      : print(printable(`${done} ${isGone ? `${job.job_id} (${job.name}).` : describeJob(job)}`))
    if (!isGone && job.state === "scheduled") yield* remindOfGateway
    return 0
  })

const changesOf = ({ json, agent, noContinuity, clearSkills, ...flags }: JobFlags): Changes => {
  const given = (list: ReadonlyArray<string> | undefined): typeof list => (list?.length ? list : undefined)
  return {
    ...flags,
    skills: given(flags.skills) ?? (clearSkills ? [] : undefined),
    ...{ addSkills: given(flags.addSkills), removeSkills: given(flags.removeSkills) },
    noAgent: flags.noAgent || (agent ? false : undefined),
    continuity: flags.continuity || (noContinuity ? false : undefined),
    toolsets: flags.toolsets?.split(",")
  }
}

export const runCreate = ({
  paused,
  reason,
  ...flags
}: JobFlags & { readonly paused: boolean; readonly reason: string | undefined }): Run =>
  reason !== undefined && !paused
    ? new UsageError({ message: "--paused-reason needs --paused." })
    : change("Created", flags, createJob(owner, changesOf(flags), paused ? (reason ?? "") : undefined))

export const runEdit = ({ job, ...flags }: JobFlags & OnJob): Run =>
  (flags.agent && flags.noAgent) || (flags.continuity && flags.noContinuity)
    ? new UsageError({ message: "Give a flag or its opposite, not both." })
    : change("Changed", flags, editJob(owner, job, changesOf(flags)))

export const runVerb = (verb: "pause" | "resume" | "remove", input: OnJob): Run =>
  verb === "pause"
    ? change("Paused", input, pauseJob(input.job))
    : verb === "resume"
      ? change("Resumed", input, resumeJob(owner, input.job))
      : change("Removed", input, removeJob(input.job))

export const runList = ({ all, allProfiles, json }: Output & Readonly<Record<"all" | "allProfiles", boolean>>): Run =>
  Effect.gen(function* () {
    const { results, status } = yield* inProfiles(allProfiles, (profile) =>
      Effect.map(listJobs, (jobs) => jobs.map((job): Listed => (allProfiles ? { profile, ...job } : job)))
    )
    const every = results.flat()
    // A last run that went wrong stays in sight.
    const jobs = every.filter((job) => all || job.state !== "completed" || (job.last_status ?? "ok") !== "ok")
    const none = `No job is scheduled. ${every.length > 0 ? "--all shows the completed ones." : yield* withProfile()(hint("Add one with `hermes cron create`."))}`
    const described = jobs.map((job) => (job.profile === undefined ? "" : `${job.profile}: `) + describeJob(job))
    yield* json ? printJson(jobs) : print(printable(described.join("\n\n")) || none)
    if (!allProfiles && jobs.some(({ next_run_at }) => next_run_at !== null)) yield* remindOfGateway
    return status
  })

export const runShow = ({ job: reference, json }: OnJob): Run =>
  Effect.gen(function* () {
    const job = yield* withProfile()(showJob(reference))
    const block = (title: string, text: string | null): Array<string> =>
      text?.trim() ? [`${title}:\n${text.trimEnd().replace(/^(?=.)/gm, "  ")}`] : []
    const parts = [
      describeJob({ ...job, prompt: "" }),
      ...block("Prompt", job.prompt),
      ...block("Last run", job.last_output)
    ]
    yield* json ? printJson(job) : print(printable(parts.join("\n\n")))
    return 0
  })

export const runStatus = ({ json }: Output): Run =>
  Effect.gen(function* () {
    const [jobs, present] = yield* withProfile()(Effect.all([listJobs, schedulerState]))
    const [pids, timezone] = [yield* gateways, present().zone]
    const counts: Record<string, number> = {}
    for (const { state } of jobs) counts[state] = (counts[state] ?? 0) + 1
    const [next = null] = jobs
      .flatMap((job) => job.next_run_at ?? [])
      .sort((one, other) => Date.parse(one) - Date.parse(other))
    const problems = jobs.flatMap(({ job_id, problem, last_error, last_delivery_error }) => {
      const text = problem ?? last_error ?? last_delivery_error
      return text === null ? [] : [{ job_id, problem: text }]
    })
    const lines = [
      pids.length > 0
        ? `The gateway (process ${pids.join(", ")}) fires the jobs.`
        : yield* withProfile()(hint(noGateway)),
      `Jobs: ${
        Object.entries(counts)
          .map(([state, count]) => `${count} ${state}`)
          .join(", ") || "none"
      }`,
      `Time zone: ${timezone}`,
      ...(next === null ? [] : [`Next run: ${next}`]),
      ...problems.map(({ job_id, problem }) => `${job_id}: ${problem.split("\n", 1)[0]}`)
    ]
    yield* json
      ? printJson({ gateway_pids: pids, timezone, jobs: counts, next_run_at: next, problems })
      : print(printable(lines.join("\n")))
    return 0
  })

const resultOf = ({ job, status, output, error, deliveryError }: Fired): object => ({
  ...{ job_id: job.id, status, output: error === undefined ? output : "" },
  ...{ error: error === undefined ? null : output, delivery_error: deliveryError ?? null }
})

export const runNow = ({ job, json }: OnJob): Run =>
  Effect.gen(function* () {
    yield* outsideJobs
    const { firing, holder } = yield* claimNow(job)
    const fired = yield* fire(firing, holder)
    if (json) yield* printJson(resultOf(fired))
    else if (fired.error === undefined && fired.output !== "") yield* print(printable(fired.output))
    // The first line of an error is on stderr already.
    else if (fired.output.includes("\n")) yield* complain(fired.output.replace(/^.*\n/, ""))
    return fired.status === "ok" ? 0 : 1
  }).pipe(Effect.scoped, withProfile(), Effect.provide([OutboxBots.layer, PairingsFiles.layer]))

export const runTick = ({ json }: Output): Run =>
  Effect.gen(function* () {
    yield* outsideJobs
    const fired = yield* tick
    for (const { job_id, state, problem } of yield* listJobs)
      if (state === "refused") yield* complain(`The job '${job_id}' does not run. ${problem}`)
    if (json) yield* printJson(fired.map(resultOf))
    else for (const { job, status } of fired) yield* print(`${job.id}: ${status}`)
    return fired.every(({ status }) => status === "ok") ? 0 : 1
  }).pipe(withProfile(), Effect.provide([OutboxBots.layer, PairingsFiles.layer]))
