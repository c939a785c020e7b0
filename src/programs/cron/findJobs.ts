/** Reading jobs. Inside a chat, the jobs of other chats do not exist. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { mapTexts } from "../../domain/agent/Message.js"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { CronFailed } from "../../domain/cron/CronFailed.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Job } from "../../domain/cron/Job.js"
import { readJobs } from "../../domain/cron/Job.js"
import { isOfChat } from "../../domain/cron/targets.js"
import type { JobView } from "../../domain/cron/view.js"
import { viewOf } from "../../domain/cron/view.js"
import type { Origin } from "../../domain/gateway/Platform.js"
import { hintFor } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { CronStore } from "../../services/cron/CronStore.js"
import { ChatOrigin } from "../../services/gateway/ChatOrigin.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { StoreServices } from "./schedulerState.js"
import { schedulerState } from "./schedulerState.js"

export type StoreError = CronFailed | WriteFailed

export const currentChat: Effect.Effect<Origin | undefined> = Effect.map(
  Effect.serviceOption(ChatOrigin),
  Option.getOrUndefined
)

/** By its id, or else by its name in any case. Two that fit are never guessed between. */
export const pickJob = (
  entries: ReadonlyArray<unknown>,
  reference: string,
  chat: Origin | undefined,
  zone: string
): Either.Either<Job, CronFailed> => {
  const wanted = reference.trim()
  const jobs = wanted === "" ? [] : readJobs(entries, zone).filter((job) => isOfChat(job, chat))
  const named = jobs.filter(({ name }) => name.toLowerCase() === wanted.toLowerCase())
  const job = jobs.find(({ id }) => id === wanted) ?? (named.length === 1 ? named[0] : undefined)
  if (job !== undefined) return Either.right(job)
  return Either.left(
    cronFailed(
      "not found",
      named.length > 1
        ? `Several jobs have that name. Use one of the ids ${named.map(({ id }) => id).join(", ")}.`
        : `There is no job ${JSON.stringify(wanted.slice(0, 100))}. List the jobs to see their ids.`
    )
  )
}

export const showJobs = Effect.fnUntraced(function* (
  jobs: ReadonlyArray<Job>
): Effect.fn.Return<Array<JobView>, never, StoreServices> {
  const [{ redact }, present] = [yield* (yield* ProfileConfig).resolution, yield* schedulerState]
  return jobs.map((job) => mapTexts(viewOf(job, present()), redact))
})

export const listJobs: Effect.Effect<Array<JobView>, CronFailed, StoreServices> = Effect.gen(function* () {
  const [chat, { zone }] = [yield* currentChat, (yield* schedulerState)()]
  return yield* showJobs(readJobs(yield* (yield* CronStore).entries, zone).filter((job) => isOfChat(job, chat)))
})

export const showJob = Effect.fnUntraced(function* (
  reference: string
): Effect.fn.Return<JobView & { readonly last_output: string | null }, CronFailed, StoreServices> {
  const [store, { redact }, now] = [
    yield* CronStore,
    yield* (yield* ProfileConfig).resolution,
    (yield* schedulerState)()
  ]
  const job = yield* pickJob(yield* store.entries, reference, yield* currentChat, now.zone)
  return mapTexts({ ...viewOf(job, now), last_output: (yield* store.lastOutput(job.id)) ?? null }, redact)
})

/** A killed gateway leaves its `gateway.pid` behind. */
export const runningGateways: Effect.Effect<Array<number>, never, TerminalScope | CronStore> = Effect.gen(function* () {
  return (yield* (yield* TerminalScope).gatewayPids).filter((yield* CronStore).processRuns)
})

export const noGateway =
  "No gateway is running, so no job fires by itself. Start one with `hermes gateway run`, or call `hermes cron tick` each minute."

/** What whoever schedules a job must know, if anything. A chat's message came through a gateway. */
export const gatewayNote: Effect.Effect<string | undefined, never, TerminalScope | CronStore> = Effect.zipWith(
  Effect.all([currentChat, TerminalScope]),
  runningGateways,
  ([chat, { profile }], pids) => (chat === undefined && pids.length === 0 ? hintFor(profile, noGateway) : undefined)
)
