/** A session's background jobs. No other session can see them. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as SynchronizedRef from "effect/SynchronizedRef"
import type { Typed } from "../../domain/approvals/jobInput.js"
import { planInput } from "../../domain/approvals/jobInput.js"
import type { Outcome } from "../../domain/audit/AuditEntry.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import type { JobEnd } from "../../domain/terminal/Job.js"
import { JobFailed } from "../../domain/terminal/Job.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { Checks, CommandOptions, Job, JobOptions } from "../../services/sandbox/SandboxPool.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { GateServices } from "../approvals/makeGate.js"
import { admit, makeGate, outcomeOf, ran } from "../approvals/makeGate.js"
import type { CommandError, CommandServices, PoolServices } from "./runCommand.js"
import { submit } from "./runCommand.js"
import { sessionPolicy } from "./sessionPolicy.js"

type StartOptions = JobOptions & Pick<CommandOptions, "directory">

const outcomes: Readonly<Record<JobEnd["status"], Outcome["status"]>> = {
  exited: "ran",
  killed: "interrupted",
  lost: "failed"
}

/** Starts what passes `checks`. */
export const startAdmitted = (
  command: string,
  options: StartOptions,
  checks: Checks<CommandRefused | PolicyUnavailable>
): Effect.Effect<Job, CommandError | JobFailed, PoolServices> =>
  submit(command, checks, (pool, request) => pool.start({ ...options, ...request }))

/** Starts a job if and where the profile's policy says. Its input is not judged here, but as it is written. */
export const startJob = (
  command: string,
  options: StartOptions = {}
): Effect.Effect<Job, CommandError | JobFailed, CommandServices> =>
  Effect.gen(function* () {
    const gate = yield* makeGate({ kind: "command", command, directory: options.directory })
    const record = ({ status, exitCode }: JobEnd): Effect.Effect<void> =>
      gate.close({ status: outcomes[status], exit_code: exitCode ?? null })
    // The job outlives this call, and ends at the latest with its session.
    return yield* Effect.onExit(startAdmitted(command, options, gate), (exit) =>
      Exit.isSuccess(exit) ? Effect.forkDaemon(Effect.flatMap(exit.value.ended, record)) : gate.close(outcomeOf(exit))
    )
  })

export const listJobs: Effect.Effect<ReadonlyArray<Job>, never, SandboxPool | Session | TerminalScope> = Effect.gen(
  function* () {
    return yield* (yield* SandboxPool).jobs((yield* Session).id, (yield* TerminalScope).profile)
  }
)

export const findJob = (id: string): Effect.Effect<Job, JobFailed, SandboxPool | Session | TerminalScope> =>
  Effect.flatMap(listJobs, (jobs) => {
    const job = jobs.find((each) => each.id === id)
    const reason = "This session has no job with that session_id. The `list` action shows those that it has."
    return job === undefined ? new JobFailed({ fault: "not found", reason }) : Effect.succeed(job)
  })

/** Absent when it still runs after that long. */
export const awaitJob = (job: Job, seconds: number): Effect.Effect<JobEnd | undefined> =>
  job.ended.pipe(
    Effect.timeoutTo({ duration: seconds * 1000, onSuccess: (end): JobEnd | undefined => end, onTimeout: job.end })
  )

const stuckSeconds = 10

/** The result is what the job has been given after it. */
const deliver = Effect.fnUntraced(function* (job: Job, before: Typed, data: string) {
  const current = Effect.tap(yield* sessionPolicy, (policy) => {
    if (job.end() !== undefined)
      return new JobFailed({ fault: "ended", reason: "The job has ended, so nothing was written." })
    if (job.isBlocked())
      return new JobFailed({ fault: "blocked", reason: "The job has not read its last input, so nothing was written." })
    const reason = "The policy has moved commands to another sandbox, so the job was ended. Start it again."
    return job.runsUnder(policy) ? Effect.void : Effect.andThen(job.kill, new JobFailed({ fault: "ended", reason }))
  })
  const policy = yield* current
  const place = { on: "sandbox", state: job.state, gatewayPids: yield* (yield* TerminalScope).gatewayPids } as const
  const around = shellContextOf(policy, place)
  const { text, subject, typed } = yield* planInput(job.command, before, data, around, policy.approvals.deny)
  const close = subject && (yield* admit({ kind: "job input", ...subject }, current, place))
  const written = Effect.ignore(Effect.timeout(job.write(new TextEncoder().encode(text)), stuckSeconds * 1000))
  yield* Effect.ensuring(written, close?.(ran) ?? Effect.void)
  return typed
})

/** Judges text as the job would take it, and writes it. The result is what a shell job still waits to be given. */
export const writeToJob = (
  job: Job,
  data: string
): Effect.Effect<string, CommandRefused | JobFailed | PolicyUnavailable, GateServices> =>
  SynchronizedRef.modifyEffect(job.typed, (before) =>
    Effect.map(Effect.either(deliver(job, before, data)), (result) => {
      // A refused line is gone as a whole, with the start of it that was waiting.
      const after = Either.getOrElse(result, ({ _tag }) =>
        _tag === "CommandRefused" ? { ...before, held: "" } : before
      )
      return [result, after] as const
    })
  ).pipe(
    Effect.flatten,
    Effect.map(({ held }) => held)
  )
