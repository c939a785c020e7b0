/** One command, from its start in a shell to its end, however that comes. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { InputFailed } from "../../domain/terminal/errors.js"
import type { CommandStreams } from "../../services/sandbox/SandboxPool.js"
import { latch } from "../os/latch.js"
import { randomHex } from "../os/random.js"
import { causeOf } from "../os/systemError.js"
import { within } from "../os/within.js"
import { endCommand } from "./endCommand.js"
import { OutputQueue } from "./OutputQueue.js"
import type { SessionShells } from "./SessionShells.js"
import type { Finish, Invocation } from "./Shell.js"
import { flushLine, runnerPid } from "./shellScript.js"

export interface Step<E> extends CommandStreams<E> {
  readonly command: string
  readonly setup: Invocation["setup"]
  readonly timeoutSeconds: number
  readonly graceSeconds: number
}

/** How long past the timeout we look for an end that a slow reader was holding back. */
const catchUpMillis = 300
/** How long a reader gets to take the last output of a command that timed out. */
const lastWordsMillis = 2000

/** `undefined` means that the time ran out. However it ends, short of finishing, the command's processes end too. */
export const execute = <E>(
  shells: SessionShells,
  step: Step<E>
): Effect.Effect<Finish | undefined, BackendFailed | InputFailed | E> =>
  Effect.gen(function* () {
    const { command, setup, stdin, graceSeconds } = step
    const warm = yield* shells.quiet(graceSeconds)
    const runner = stdin === undefined ? warm : yield* shells.open()
    const tag = randomHex(16)
    const failure = latch<Exit.Exit<never, E | InputFailed>>()
    const runFork = Runtime.runFork(yield* Effect.runtime<never>())
    const writing = new Set<Fiber.RuntimeFiber<void, E>>()

    const outletFor = (write: CommandStreams<E>["stdout"]): OutputQueue =>
      new OutputQueue(
        (chunk) =>
          new Promise((resolve) => {
            const fiber = runFork(Effect.interruptible(Effect.suspend(() => write(chunk))))
            writing.add(fiber)
            fiber.addObserver((exit) => {
              writing.delete(fiber)
              if (Exit.isFailure(exit)) failure.open(Exit.failCause(exit.cause))
              resolve()
            })
          })
      )
    const outputQueues = [outletFor(step.stdout), outletFor(step.stderr ?? step.stdout)] as const

    /** The promise's value, unless the time passes or a stream fails first. */
    const wait = <A>(promise: Promise<A>, millis: number): Effect.Effect<Option.Option<A>, E | InputFailed> =>
      within(Promise.race([failure.promise, promise.then(Exit.succeed)]), millis).pipe(
        Effect.flatMap(Effect.transposeOption)
      )

    const drain = (millis: number): Effect.Effect<unknown, E | InputFailed> =>
      Effect.suspend(() => wait(Promise.all(outputQueues.map((outputQueue) => outputQueue.drain())), millis))

    const stop = (finished: Promise<Finish>): Effect.Effect<void> =>
      Effect.gen(function* () {
        const guardian = (yield* shells.warm(graceSeconds)).shell
        const supervisor = runner !== warm ? String(runner.pid) : guardian === warm.shell ? runnerPid : ""
        const ended = yield* endCommand({
          mute: () => runner.shell.mute(),
          guardian,
          supervisor,
          tag,
          finished,
          graceSeconds
        })
        if (!ended) yield* shells.dismiss()
      }).pipe(Effect.ignore)

    const follow = (finished: Promise<Finish>): Effect.Effect<Finish | undefined, E | InputFailed> =>
      Effect.gen(function* () {
        let finish = yield* wait(finished, step.timeoutSeconds * 1000)
        if (Option.isNone(finish)) {
          const wasBehind = outputQueues.some((outputQueue) => outputQueue.isBehind)
          for (const outputQueue of outputQueues) outputQueue.loosen()
          if (wasBehind) finish = yield* wait(finished, catchUpMillis)
        }
        if (Option.isNone(finish) || (finish.value.kind === "lost" && warm.shell.alive)) yield* stop(finished)
        const hasStreams = stdin !== undefined || outputQueues.some(({ isUnused }) => !isUnused)
        if (hasStreams) yield* drain(Option.isNone(finish) ? lastWordsMillis : Infinity)
        return Option.getOrUndefined(finish)
      })

    const onInputError = (error: unknown): void =>
      failure.open(Exit.fail(new InputFailed({ cause: error, reason: causeOf(error) })))
    const input = stdin === undefined ? undefined : { chunks: stdin, onError: onInputError }
    const flush: Invocation["flush"] = (stream, mark) =>
      warm.shell.send(flushLine(runner === warm ? runnerPid : String(runner.pid), stream, mark))
    return yield* Effect.acquireUseRelease(
      Effect.sync(() =>
        runner.shell.start({ command, tag, setup, input, outputQueues, flush, merged: step.stderr === undefined })
      ),
      follow,
      (finished, exit) => {
        for (const outputQueue of outputQueues) outputQueue.drop()
        for (const fiber of writing) fiber.unsafeInterruptAsFork(fiber.id())
        return Exit.isFailure(exit) ? stop(finished) : Effect.void
      }
    )
  })
