/** One firing: its run, its output, its delivery and its record. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Ending, Firing, SchedulerState } from "../../domain/cron/firings.js"
import { cutShort, release, renew, renewalMillis } from "../../domain/cron/firings.js"
import type { Job } from "../../domain/cron/Job.js"
import { fieldsOf, listOf, textOf } from "../../domain/cron/Job.js"
import { targetsOf } from "../../domain/cron/targets.js"
import { isSilent } from "../../domain/cron/texts.js"
import { showTime } from "../../domain/cron/zones.js"
import { asMarkdown } from "../../domain/gateway/markdown/Span.js"
import { textParts } from "../../domain/gateway/ReplyPart.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import type { Outbox } from "../../services/gateway/Outbox.js"
import type { Pairings } from "../../services/gateway/Pairings.js"
import { Notices } from "../../services/Notices.js"
import type { Profiles } from "../../services/profile/Profiles.js"
import type { TurnServices } from "../agent/runTurn.js"
import type { StoreServices } from "../cron/schedulerState.js"
import { schedulerState } from "../cron/schedulerState.js"
import { deliverParts, replyParts } from "../media/sendReply.js"
import { forModel } from "../tools/Tool.js"
import { checkedOrigin } from "./checkedOrigin.js"
import type { JobServices } from "./runJob.js"
import { inJobSession, runJob } from "./runJob.js"
import { whyRevoked } from "./whyRevoked.js"

export type FiringServices = JobServices | Outbox | Pairings | Profiles

export interface Fired extends Ending {
  readonly job: Job
  readonly output: string
}

type Sending<A> = Effect.Effect<A, never, TurnServices | FiringServices>

const longestError = 500
const deliveryLimit = "10 minutes"

export const describeCause = (cause: Cause.Cause<{ readonly message: string }>): string => {
  const error = Cause.squash(cause)
  return textOf(error instanceof Error ? error.message : fieldsOf(error).message) ?? String(error)
}

/** Gives what went wrong. One target's failure does not keep the text from the others. */
const deliver = (job: Job, text: string, isFailure: boolean): Sending<string | undefined> =>
  Effect.gen(function* () {
    // The user may have lost their access during the run.
    const revoked = yield* whyRevoked(job)
    if (revoked !== undefined) return revoked
    const resolution = yield* (yield* ProfileConfig).resolution
    const where = (isFailure && listOf(job.fields.failure_deliver).join(",")) || job.deliver
    // An error quotes text that is not ours, so no `MEDIA:` tag in it counts.
    const parts = isFailure ? textParts(text) : yield* replyParts(text, !job.noAgent)
    const faults = yield* Effect.forEach(targetsOf(where, yield* checkedOrigin(job), resolution), (target) =>
      Either.isLeft(target)
        ? Effect.succeed([target.left])
        : deliverParts(target.right, parts).pipe(
            Effect.timeoutFail({
              duration: deliveryLimit,
              onTimeout: () => cronFailed("timeout", `${target.right.platform}: no answer in ${deliveryLimit}.`)
            }),
            Effect.matchCause({ onSuccess: () => [], onFailure: (cause) => [describeCause(cause)] })
          )
    )
    return resolution.redact(faults.flat().join(" ")).slice(0, longestError) || undefined
  })

const inform = Effect.fnUntraced(function* (job: Job, text: string): Effect.fn.Return<void, never, StoreServices> {
  const { profile, resolution } = yield* ProfileConfig
  const line = (yield* resolution).redact(`Cron job ${job.id} of profile '${profile.name}': ${text}`)
  yield* (yield* Notices).inform(line.split("\n", 1)[0] ?? "")
})

const perform = ({ job, wasCutShort }: Firing, { now, zone }: SchedulerState): Sending<Fired> =>
  Effect.gen(function* () {
    const store = yield* CronStore
    const revoked = yield* whyRevoked(job)
    const refusal = wasCutShort ? cutShort : revoked
    const result = yield* Effect.either(
      Effect.sandbox(refusal === undefined ? runJob(job) : cronFailed("not allowed", refusal))
    )
    const hasFailed = Either.isLeft(result)
    const output = yield* forModel(hasFailed ? describeCause(result.left) : result.right)
    const { settings, redact } = yield* (yield* ProfileConfig).resolution
    // A job that was removed meanwhile leaves no output and says nothing.
    const isWanted = yield* Effect.match(store.entries, {
      onSuccess: (entries) => entries.some((entry) => textOf(fieldsOf(entry).id) === job.id),
      onFailure: () => true
    })
    const name = job.name.replace(/\s+/g, " ")
    if (isWanted && !/^(\[SILENT\])?$/.test(output)) {
      const time = showTime(now, zone)
      const record = `# Cron Job: ${redact(name)}\n\n**Job ID:** ${job.id}\n**Run Time:** ${time}\n\n## ${hasFailed ? "Error" : "Response"}\n\n${output}\n`
      const keep = Math.floor(settings["cron.output_retention"])
      yield* Effect.catchAll(store.saveOutput(job.id, time, record, keep), ({ message }) => inform(job, message))
    }
    const heading = hasFailed
      ? `Cron job '${name}' failed:\n`
      : settings["cron.wrap_response"]
        ? `Cron job '${job.noAgent ? name : asMarkdown(redact(name))}':\n\n`
        : ""
    const isSent = isWanted && revoked === undefined && (hasFailed || !isSilent(output))
    const deliveryError = isSent ? yield* deliver(job, heading + output, hasFailed) : undefined
    const status = wasCutShort ? "interrupted" : hasFailed ? "error" : deliveryError ? "delivery_failed" : "ok"
    return { job, output, status, error: hasFailed ? output.slice(0, longestError) : undefined, deliveryError }
  })

/** Whatever goes wrong is in the result, on the job and in the log. */
export const fire = (firing: Firing, holder: string): Effect.Effect<Fired, never, FiringServices> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      const { job } = firing
      const [store, present] = [yield* CronStore, yield* schedulerState]
      const write = (
        change: (entries: ReadonlyArray<unknown>) => ReadonlyArray<unknown>
      ): Effect.Effect<void, never, StoreServices> =>
        store
          .change((entries) => Either.right([undefined, change(entries)]))
          .pipe(Effect.catchAll(({ message }) => inform(job, message)))
      const record = (ending: Ending): Effect.Effect<void, never, StoreServices> =>
        write((entries) => release(entries, job.id, holder, ending, present()))
      const renewing = Effect.forever(
        Effect.delay(
          write((entries) => renew(entries, holder, present())),
          renewalMillis
        )
      )
      const fired = yield* restore(Effect.raceFirst(inJobSession(job)(perform(firing, present())), renewing)).pipe(
        Effect.onInterrupt(() =>
          record({ status: "interrupted", error: cutShort, deliveryError: undefined, isUnreported: true })
        )
      )
      yield* record(fired)
      for (const fault of [fired.error, fired.deliveryError]) if (fault !== undefined) yield* inform(job, fault)
      return fired
    })
  )
