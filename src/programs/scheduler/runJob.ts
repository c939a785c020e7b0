/** The work of one firing, from its session to the text that it has to say. */

import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { isFixed } from "../../domain/config/resolve.js"
import type { CronFailed } from "../../domain/cron/CronFailed.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import { promptFault } from "../../domain/cron/edits.js"
import type { Job } from "../../domain/cron/Job.js"
import { fieldsOf, textOf } from "../../domain/cron/Job.js"
import { asData, briefing, inJobVariable, isSilent, staysAsleep } from "../../domain/cron/texts.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { Approver } from "../../services/approvals/Approver.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { TurnServices } from "../agent/runTurn.js"
import { runTurn } from "../agent/runTurn.js"
import { withHistory } from "../agent/withHistory.js"
import { requireRunner, runScript } from "../cron/runScript.js"
import { filesHint, loadSkill } from "../skills/loadSkill.js"
import { runAdmitted, unjudged } from "../terminal/runCommand.js"
import { endSession, withSession } from "../terminal/withSession.js"
import { forModel } from "../tools/Tool.js"
import { jobModel } from "./jobModel.js"

export type JobServices = Exclude<TurnServices, Session | Approver>

type Working<A> = Effect.Effect<A, { readonly message: string }, TurnServices>

const longestContext = 8000

const scopeFor = ({ workdir }: Job, scope: TerminalScope["Type"]): TerminalScope["Type"] => {
  const made = new WeakMap<TerminalPolicy, ReturnType<TerminalPolicy["forJob"]>>()
  const adapt = (policy: TerminalPolicy): ReturnType<TerminalPolicy["forJob"]> => {
    const own =
      made.get(policy) ??
      Either.map(policy.forJob(workdir), (forJob) => ({
        ...forJob,
        environment: new Map([...forJob.environment, [inJobVariable, Redacted.make("1")]])
      }))
    made.set(policy, own)
    return own
  }
  return { ...scope, policy: Effect.flatMap(scope.policy, adapt) }
}

/** A fresh session with nobody to ask, so `approvals.cron_mode` answers. */
export const inJobSession =
  (job: Job) =>
  <A, E, R>(
    effect: Effect.Effect<A, E, R>
  ): Effect.Effect<A, E, Exclude<Exclude<R, Session>, Approver> | JobServices> =>
    Effect.suspend(() => {
      const id = `cron_${job.id}_${crypto.randomUUID().slice(0, 8)}`
      const { platform, user_id } = fieldsOf(job.fields.origin)
      const user = textOf(platform) && textOf(user_id) && `${platform}:${user_id}`
      const limits = { surfaces: job.surfaces, toolsets: job.toolsets }
      return effect.pipe(
        withSession({ id, surface: "cron", user, limits }),
        Effect.updateService(TerminalScope, (scope) => scopeFor(job, scope)),
        Effect.ensuring(endSession(id))
      )
    })

const enterWorkdir = (workdir: string): Working<void> =>
  Effect.gen(function* () {
    const resolution = yield* (yield* ProfileConfig).resolution
    if (isFixed(resolution, "terminal.cwd") && resolution.settings["terminal.cwd"] !== workdir)
      return yield* cronFailed(
        "not allowed",
        "The job has a workdir, and your administrator pins terminal.cwd. Clear the workdir."
      )
    yield* Effect.catchTag(runAdmitted(":", { stdout: () => Effect.void }, unjudged), "DirectoryGone", ({ backend }) =>
      cronFailed(
        "run failed",
        `The job's workdir ${workdir} cannot be entered on the ${backend} backend. Create it, or change it.`
      )
    )
  })

/** The toolsets may have narrowed since the job was made. */
const checkRunner = ({ surfaces }: Job, script: string): Effect.Effect<void, CronFailed, TurnServices> =>
  Effect.forEach(
    surfaces,
    (surface) =>
      Effect.updateService(requireRunner(script), Session, (own) => ({ ...own, surface, limits: undefined })),
    { discard: true }
  )

const skillText = (name: string): Working<string> =>
  Effect.gen(function* () {
    const skill = yield* loadSkill(name)
    const hints = [...(skill.linkedFiles.length > 0 ? [filesHint(skill)] : []), ...skill.notes]
    return [`Follow the skill '${skill.name}':`, yield* forModel(skill.text.trim()), ...hints].join("\n\n")
  })

const earlierOutput = (job: Job, source: string): Working<Array<string>> =>
  Effect.gen(function* () {
    const text = yield* (yield* CronStore).lastOutput(source === "self" ? job.id : source)
    const whose = source === "self" ? "What this job reported last time" : `The last output of the job ${source}`
    return text === undefined ? [] : [asData(whose, (yield* forModel(text)).slice(0, longestContext).trim())]
  })

const askAgent = (job: Job, output: string | undefined): Working<string> =>
  Effect.gen(function* () {
    const { settings } = yield* (yield* ProfileConfig).resolution
    const model = yield* jobModel(job)
    const parts = [
      briefing,
      ...(yield* Effect.forEach(job.skills, skillText)),
      ...(yield* Effect.forEach(job.contextFrom, (source) => earlierOutput(job, source))).flat(),
      ...(output === undefined ? [] : [asData("The job's script printed this", output)]),
      job.prompt
    ]
    const seconds = settings["cron.agent_timeout_seconds"]
    const { reply, ending, notice, footer } = yield* runTurn(
      job.id,
      parts.join("\n\n").trim(),
      undefined,
      [],
      model
    ).pipe(
      withHistory([]),
      Effect.timeoutFail({
        duration: Duration.seconds(seconds),
        onTimeout: () =>
          cronFailed("timeout", `The agent was stopped after ${seconds} s, as cron.agent_timeout_seconds says.`)
      })
    )
    if (ending === "filter") return yield* cronFailed("run failed", "The provider's content filter stopped the reply.")
    if (ending === "budget") return yield* cronFailed("run failed", notice ?? "")
    if (ending === "limit")
      return yield* cronFailed("run failed", "The agent reached agent.max_turns before it had an answer.")
    if (reply.trim() === "") return yield* cronFailed("run failed", "The model gave no answer.")
    if (isSilent(reply)) return reply.trim()
    return [reply.trim(), ending === "length" ? "(The model ran out of room.)" : [], footer ?? []].flat().join("\n\n")
  })

/** Empty means that it has nothing to say. */
export const runJob = (job: Job): Working<string> =>
  Effect.gen(function* () {
    const { script, workdir } = job
    yield* (yield* TerminalScope).policy
    // The file can be written by other means than ours.
    const fault = job.noAgent ? undefined : promptFault(job.prompt)
    if (fault !== undefined) return yield* cronFailed("invalid", fault)
    if (script !== undefined) yield* checkRunner(job, script)
    if (workdir !== undefined) yield* enterWorkdir(workdir)
    const output = script === undefined ? undefined : yield* runScript(script)
    if (output !== undefined && staysAsleep(output)) return ""
    return job.noAgent ? (output ?? "") : yield* askAgent(job, output)
  })
