/** One command, from its start in a shell to its end, however that comes. */

import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Runtime from "effect/Runtime"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { InputFailed } from "../../domain/terminal/errors.js"
import { mayChangeState } from "../../domain/terminal/ShellState.js"
import type { CommandStreams, ScriptOptions } from "../../services/sandbox/SandboxPool.js"
import { randomHex } from "../os/random.js"
import { causeOf } from "../os/systemError.js"
import { longestTimer } from "../os/within.js"
import { endCommand } from "./endCommand.js"
import { OutputQueue } from "./OutputQueue.js"
import type { SessionShells } from "./SessionShells.js"
import type { Finish, Invocation, OpenShell } from "./Shell.js"
import { flushLine, runnerPid } from "./shellScript.js"

export interface Step<E> extends CommandStreams<E>, ScriptOptions {
  readonly command: string
  readonly setup: Invocation["setup"]
  readonly timeoutSeconds: number
  readonly graceSeconds: number
}

/** How long past the timeout we look for an end that a slow reader was holding back. */
const catchUpMillis = 300
/** How long a reader gets to take the last output of a command that timed out. */
const lastWordsMillis = 2000

type Ended<E> = Effect.Effect<Finish | undefined, InputFailed | E>

class Execution<E> {
  private readonly tag: string = randomHex(16)
  private readonly outputQueues: Invocation["outputQueues"]
  private readonly writing = new Set<Fiber.RuntimeFiber<void, E>>()
  private finished: Promise<Finish> | undefined
  /** The first failure of a stream. */
  private failure: Effect.Effect<never, E | InputFailed> | undefined
  private onFailure: (failure: Effect.Effect<never, E | InputFailed>) => void = () => {}

  /** `runner` is the warm shell, unless the command has input. */
  constructor(
    private readonly shells: SessionShells,
    private readonly step: Step<E>,
    private readonly warm: OpenShell,
    private readonly runner: OpenShell,
    private readonly runtime: Runtime.Runtime<never>
  ) {
    this.outputQueues = [this.outletFor(step.stdout), this.outletFor(step.stderr ?? step.stdout)]
  }

  run(): Ended<E> {
    return Effect.onExit(
      Effect.suspend(() => this.follow(this.start())),
      (exit) => {
        for (const outputQueue of this.outputQueues) outputQueue.drop()
        for (const fiber of this.writing) fiber.unsafeInterruptAsFork(fiber.id())
        return Exit.isFailure(exit) && this.finished !== undefined ? this.stop(this.finished) : Effect.void
      }
    )
  }

  private start(): Promise<Finish> {
    const { step, tag, outputQueues, warm, runner } = this
    const onError = (error: unknown): void =>
      this.fail(Effect.fail(new InputFailed({ cause: error, reason: causeOf(error) })))
    this.finished = runner.shell.start({
      command: step.command,
      tag,
      setup: step.setup,
      reportsState: step.isFileScript !== true && mayChangeState(step.command),
      input:
        step.stdin === undefined ? undefined : { chunks: step.stdin, onError, staysOpen: step.isFileScript === true },
      outputQueues,
      flush: (stream, mark) =>
        warm.shell.send(flushLine(runner === warm ? runnerPid : String(runner.pid), stream, mark)),
      merged: step.stderr === undefined
    })
    return this.finished
  }

  private follow(finished: Promise<Finish>): Ended<E> {
    return Effect.flatMap(this.wait(finished, this.step.timeoutSeconds * 1000), (finish) => {
      if (finish !== undefined) return this.conclude(finished, finish)
      const wasBehind = this.outputQueues.some((outputQueue) => outputQueue.isBehind)
      for (const outputQueue of this.outputQueues) outputQueue.loosen()
      if (!wasBehind) return this.conclude(finished, undefined)
      return Effect.flatMap(this.wait(finished, catchUpMillis), (late) => this.conclude(finished, late))
    })
  }

  private conclude(finished: Promise<Finish>, finish: Finish | undefined): Ended<E> {
    const drain = (): Ended<E> => {
      if (!this.outputQueues.some((outputQueue) => outputQueue.isBehind)) return this.failure ?? Effect.succeed(finish)
      const drained = Promise.all(this.outputQueues.map((outputQueue) => outputQueue.drain()))
      return Effect.as(this.wait(drained, finish === undefined ? lastWordsMillis : Infinity), finish)
    }
    const mayStillRun = finish === undefined || (finish.kind === "lost" && this.warm.shell.alive)
    return mayStillRun ? Effect.flatMap(this.stop(finished), drain) : drain()
  }

  /** The promise's value, unless the time passes or a stream fails first. */
  private wait<A>(promise: Promise<A>, millis: number): Effect.Effect<A | undefined, E | InputFailed> {
    return Effect.async((resume) => {
      if (this.failure !== undefined) return resume(this.failure)
      const timer = setTimeout(() => resume(Effect.succeed(undefined)), Math.min(millis, longestTimer))
      const end = (result: Effect.Effect<A, E | InputFailed>): void => {
        clearTimeout(timer)
        resume(result)
      }
      this.onFailure = end
      void promise.then((value) => end(Effect.succeed(value)))
      return Effect.sync(() => clearTimeout(timer))
    })
  }

  private fail(failure: Effect.Effect<never, E | InputFailed>): void {
    this.failure ??= failure
    this.onFailure(this.failure)
  }

  private outletFor(write: CommandStreams<E>["stdout"]): OutputQueue {
    return new OutputQueue(
      (chunk) =>
        new Promise((resolve) => {
          const fiber = Runtime.runFork(this.runtime, Effect.interruptible(Effect.suspend(() => write(chunk))))
          this.writing.add(fiber)
          fiber.addObserver((exit) => {
            this.writing.delete(fiber)
            if (Exit.isFailure(exit)) this.fail(Exit.failCause(exit.cause))
            resolve()
          })
        })
    )
  }

  private stop(finished: Promise<Finish>): Effect.Effect<void> {
    const { shells, warm, runner, tag } = this
    const { graceSeconds } = this.step
    return Effect.gen(function* () {
      const guardian = (yield* shells.warm(graceSeconds)).shell
      const supervisor = runner !== warm ? String(runner.pid) : guardian === warm.shell ? runnerPid : ""
      const mute = (): void => runner.shell.mute()
      if (!(yield* endCommand({ mute, guardian, supervisor, tag, finished, graceSeconds }))) yield* shells.dismiss()
    }).pipe(Effect.ignore)
  }
}

/** `undefined` means that the time ran out. However it ends, short of finishing, the command's processes end too. */
export const execute = Effect.fnUntraced(function* <E>(
  shells: SessionShells,
  step: Step<E>
): Effect.fn.Return<Finish | undefined, BackendFailed | InputFailed | E> {
  const warm = yield* shells.quiet(step.graceSeconds)
  const runtime = yield* Effect.runtime<never>()
  if (step.stdin === undefined) return yield* new Execution(shells, step, warm, warm, runtime).run()
  if (step.isFileScript !== true) return yield* new Execution(shells, step, warm, yield* shells.open(), runtime).run()
  const runner = shells.spare.take() ?? (yield* shells.open())
  return yield* Effect.onExit(new Execution(shells, step, warm, runner, runtime).run(), (exit) => {
    const hasSucceeded = Exit.isSuccess(exit) && exit.value?.kind === "exited" && exit.value.status === 0
    return Effect.sync(() => (hasSucceeded ? shells.spare.keep(runner) : runner.shell.process.closeInput()))
  })
})
