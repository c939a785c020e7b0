/** One session's jobs in one sandbox. The session's warm shell stays beside them, and ends them if the host dies. */

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import * as SynchronizedRef from "effect/SynchronizedRef"
import { nothingTyped } from "../../../domain/approvals/jobInput.js"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { OutcomeUnknown } from "../../../domain/terminal/errors.js"
import type { TerminalSize } from "../../../domain/terminal/Job.js"
import { jobLimits } from "../../../domain/terminal/Job.js"
import { JobLog } from "../../../domain/terminal/JobLog.js"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import type { Job, JobOptions } from "../../../services/sandbox/SandboxPool.js"
import { randomHex } from "../../os/random.js"
import { within } from "../../os/within.js"
import { endCommand } from "../endCommand.js"
import type { SessionShells, ShellHost } from "../SessionShells.js"
import { describeSilence, greetingSeconds } from "../SessionShells.js"
import type { Prepared } from "../SessionState.js"
import { detachLine, markLength } from "../shellScript.js"
import { JobProcess } from "./JobProcess.js"
import { jobArgv, jobRequest, onTerminal, resizeArgv } from "./jobScript.js"

export interface JobPlan extends JobOptions {
  readonly command: string
  readonly prepared: Prepared
  readonly graceSeconds: number
  readonly runsUnder: Job["runsUnder"]
}

const discard = async (stream: AsyncIterable<Uint8Array>): Promise<void> => {
  for await (const _ of stream);
}

export class SessionJobs {
  private readonly open = new Set<JobProcess>()

  constructor(
    private readonly shellHost: ShellHost,
    private readonly shells: SessionShells
  ) {}

  get areRunning(): boolean {
    return [...this.open].some(({ end }) => end === undefined)
  }

  /** There is no job when its directory cannot be entered. */
  start(plan: JobPlan): Effect.Effect<Job | undefined, BackendFailed | OutcomeUnknown> {
    const { backend } = this.shellHost
    const { command, prepared, terminal } = plan
    const [tag, mark] = [randomHex(16), randomHex(markLength)]
    const log = new JobLog(jobLimits.logBytes)
    let writes = 0
    return Effect.gen(this, function* () {
      const run = Runtime.runPromise(yield* Effect.runtime<never>())
      const sink = async (chunk: Uint8Array): Promise<void> => (plan.output ? run(plan.output(chunk)) : log.add(chunk))
      const process = yield* this.spawn(jobArgv(this.shells.tag, tag, mark), terminal)
      const job = new JobProcess(process, mark, jobRequest(command, prepared.setup, terminal), sink)
      const kill = this.kill(job, tag, plan.graceSeconds)
      this.open.add(job)
      void Promise.all([job.closed, job.ended.promise]).then(() => this.open.delete(job))
      const start = Option.getOrUndefined(
        yield* Effect.onInterrupt(within(job.started.promise, greetingSeconds * 1000), () => kill)
      )
      if (start?.kind === "no directory") return undefined
      if (start?.kind !== "started") {
        yield* kill
        if (start?.sent !== false) return yield* new OutcomeUnknown({ backend })
        return yield* new BackendFailed({ backend, reason: `the job did not start (${describeSilence(start.said)}).` })
      }
      return {
        id: `proc_${randomHex(12)}`,
        command,
        backend,
        state: { cwd: prepared.cwd, exports: prepared.exports },
        startedAt: Date.now(),
        log,
        typed: yield* SynchronizedRef.make(nothingTyped),
        end: () => job.end,
        ended: Effect.promise(() => job.ended.promise),
        runsUnder: plan.runsUnder,
        write: (data) =>
          Effect.promise(() => {
            writes++
            return process.write(data).finally(() => writes--)
          }),
        isBlocked: () => writes > 0,
        closeInput: Effect.sync(process.closeInput),
        resize: (size) => this.resize(process, start.device, size),
        kill
      } satisfies Job
    })
  }

  /** Before the session's processes are ended. */
  markKilled(): void {
    for (const job of this.open) job.isBeingKilled = true
  }

  /** After they are. */
  abandon(): void {
    for (const job of this.open) {
      job.finish(undefined)
      job.process.abandon()
    }
  }

  private spawn(
    argv: ReadonlyArray<string>,
    terminal: TerminalSize | undefined
  ): Effect.Effect<SandboxProcess, BackendFailed> {
    const { sandbox } = this.shellHost
    if (terminal === undefined) return sandbox.spawn(argv)
    return sandbox.spawnTerminal?.(argv, terminal) ?? sandbox.spawn(onTerminal(argv))
  }

  private resize(process: SandboxProcess, device: string, size: TerminalSize): Effect.Effect<void> {
    const own = Effect.promise(async () => process.resize?.(size))
    if (process.resize !== undefined && !process.resizesLate) return own
    return own.pipe(
      Effect.andThen(this.shellHost.sandbox.spawn(resizeArgv(device, size))),
      Effect.flatMap(({ stdout, stderr, closeInput }) => {
        closeInput()
        return within(Promise.all([discard(stdout), discard(stderr)]), 5000)
      }),
      Effect.ignore
    )
  }

  /** A shell of its own does it, since the warm one may be busy. That one serves when the sandbox has room for no more. */
  private kill(job: JobProcess, tag: string, graceSeconds: number): Effect.Effect<void> {
    return Effect.gen(this, function* () {
      if (this.shells.isClosed) return
      job.isBeingKilled = true
      const own = Option.getOrUndefined(yield* Effect.option(this.shells.open()))
      const guardian = (own ?? (yield* this.shells.warm(graceSeconds))).shell
      const finished = job.ended.promise
      yield* endCommand({ mute: () => {}, guardian, supervisor: "", tag, finished, graceSeconds })
      own?.shell.send(detachLine)
      own?.shell.process.closeInput()
    }).pipe(
      Effect.catchAll(() =>
        Effect.sync(() => {
          job.isBeingKilled = false
        })
      ),
      Effect.andThen(() => job.finish(undefined)),
      Effect.uninterruptible
    )
  }
}
