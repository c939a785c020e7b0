/** Runs one session's commands in one sandbox, whatever the backend. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { resolvePath } from "../../domain/sandbox/paths.js"
import type { CommandOutcome } from "../../domain/terminal/Command.js"
import { timedOutStatus } from "../../domain/terminal/Command.js"
import { DirectoryGone, OutcomeUnknown } from "../../domain/terminal/errors.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import type { TerminalPolicy } from "../../domain/terminal/TerminalPolicy.js"
import type { Notices } from "../../services/Notices.js"
import type { CommandRequest, CommandStreams, RunError } from "../../services/sandbox/SandboxPool.js"
import { latch } from "../latch.js"
import { randomHex } from "../random.js"
import { within } from "../within.js"
import { endCommand } from "./endCommand.js"
import type { OpenShell, Venue } from "./SessionShells.js"
import { SessionShells } from "./SessionShells.js"
import type { Basis } from "./SessionState.js"
import { providedBy, SessionState, setupFor } from "./SessionState.js"
import type { Finish, Invocation, Sink } from "./Shell.js"
import { anyFileLine, runnerPid } from "./shellScript.js"
import { entriesIn, probeCommand, probeSeconds } from "./startupPath.js"

interface Step<E> extends CommandStreams<E> {
  readonly command: string
  readonly setup: Invocation["setup"]
  readonly timeoutSeconds: number
  readonly graceSeconds: number
}

export class Channel {
  private readonly shells: SessionShells
  private readonly state = new SessionState()
  private startup: { readonly files: string; readonly entries: ReadonlyArray<string> } = { files: "", entries: [] }

  constructor(
    venue: Venue,
    private readonly notices: Notices["Type"]
  ) {
    this.shells = new SessionShells(venue)
  }

  /** The caller runs one command at a time. */
  run<E>(request: CommandRequest<E>): Effect.Effect<CommandOutcome, RunError | E> {
    const { backend, timeoutSeconds, graceSeconds } = request.policy
    return Effect.gen(this, function* () {
      this.shells.busy = true
      const prepared = this.state.prepare(yield* this.basisFor(request.policy))
      const finish = yield* this.execute({ ...request, setup: prepared.setup, timeoutSeconds, graceSeconds })
      if (finish === undefined) return { status: "timeout", exitCode: timedOutStatus, backend } as const
      if (finish.kind === "lost") return yield* Effect.andThen(this.shells.dismiss(), new OutcomeUnknown({ backend }))
      if (finish.kind === "no directory") {
        this.state.returnToStart(prepared)
        const fallback = prepared.cwd === prepared.start ? undefined : prepared.start
        return yield* new DirectoryGone({ backend, directory: prepared.cwd, fallback })
      }
      if (finish.report !== undefined) this.state.absorb(prepared, finish.report)
      return { status: "ran", exitCode: finish.status, backend } as const
    }).pipe(
      Effect.ensuring(
        Effect.sync(() => {
          this.shells.busy = false
        })
      )
    )
  }

  close(): Effect.Effect<void> {
    return this.shells.close()
  }

  private basisFor(policy: TerminalPolicy): Effect.Effect<Basis, BackendFailed> {
    return Effect.gen(this, function* () {
      const { fresh } = yield* this.shells.warm(policy.graceSeconds)
      const basis: Basis = { fresh, environment: policy.environment, startDirectory: policy.cwd, pathEntries: [] }
      const files = policy.startupFiles.join("\0")
      if (files !== this.startup.files) {
        this.startup = { files, entries: files === "" ? [] : yield* this.readStartupPath(basis, policy) }
      }
      return { ...basis, pathEntries: this.startup.entries }
    })
  }

  private readStartupPath(
    basis: Basis,
    { startupFiles: files, graceSeconds }: TerminalPolicy
  ): Effect.Effect<ReadonlyArray<string>, BackendFailed> {
    return Effect.gen(this, function* () {
      const exports = providedBy(basis)
      const home = exports.get("HOME") ?? basis.fresh.cwd
      const paths = files.map((file) => resolvePath(file, { cwd: home, home }))
      const { shell } = yield* this.quietShell(graceSeconds)
      if (Option.contains(yield* within(shell.count(anyFileLine(paths)), probeSeconds * 1000), 0)) return []
      const output = new OutputWindow(1024 * 1024)
      const finish = yield* this.execute<never>({
        command: probeCommand(paths),
        setup: setupFor(basis.fresh, { cwd: "/", exports }),
        stdout: (chunk) => Effect.sync(() => output.add(chunk)),
        stderr: () => Effect.void,
        timeoutSeconds: probeSeconds,
        graceSeconds: 0
      })
      if (finish === undefined) {
        yield* this.notices.warn(
          `Shell start-up files took over ${probeSeconds} s, so PATH may lack their entries. To skip them, set terminal.auto_source_bashrc to false.`
        )
      }
      return entriesIn(output.text())
    })
  }

  /** The warm shell, once nothing of its last command can reach the channel. */
  private quietShell(graceSeconds: number): Effect.Effect<OpenShell, BackendFailed> {
    return Effect.gen(this, function* () {
      const open = yield* this.shells.warm(graceSeconds)
      const pending = open.shell.quiet()
      if (pending === undefined) return open
      if (Option.isNone(yield* within(pending, 5000))) yield* this.shells.dismiss()
      return yield* this.shells.warm(graceSeconds)
    })
  }

  /** `undefined` means that the time ran out. However it ends, short of finishing, the command's processes end too. */
  private execute<E>(step: Step<E>): Effect.Effect<Finish | undefined, BackendFailed | E> {
    return Effect.gen(this, function* () {
      const { command, setup, stdin, graceSeconds } = step
      const warm = yield* this.quietShell(graceSeconds)
      const runner = stdin === undefined ? warm : yield* this.shells.open()
      const failure = latch<Exit.Exit<never, E>>()
      const runFork = Runtime.runFork(yield* Effect.runtime<never>())
      const writing = new Set<Fiber.RuntimeFiber<void, E>>()
      const toSink =
        (write: CommandStreams<E>["stdout"]): Sink =>
        (chunk) =>
          new Promise((resolve) => {
            const fiber = runFork(Effect.suspend(() => write(chunk)))
            writing.add(fiber)
            fiber.addObserver((exit) => {
              writing.delete(fiber)
              if (Exit.isFailure(exit)) failure.open(Exit.failCause(exit.cause))
              resolve()
            })
          })
      const tag = randomHex(16)

      const stop = (finished: Promise<Finish>): Effect.Effect<void> =>
        Effect.gen(this, function* () {
          const guardian = (yield* this.shells.warm(graceSeconds)).shell
          const supervisor = runner !== warm ? String(runner.pid) : guardian === warm.shell ? runnerPid : ""
          if (!(yield* endCommand({ runner: runner.shell, guardian, supervisor, tag, finished, graceSeconds }))) {
            yield* this.shells.dismiss()
          }
        }).pipe(Effect.ignore)

      return yield* Effect.acquireUseRelease(
        Effect.sync(() =>
          runner.shell.start({ command, tag, setup, stdin, sinks: [toSink(step.stdout), toSink(step.stderr)] })
        ),
        (finished) => {
          const outcome = Promise.race([finished.then(Exit.succeed), failure.promise])
          return Effect.flatMap(
            within(outcome, step.timeoutSeconds * 1000),
            Option.getOrElse(() => Effect.succeed(undefined))
          )
        },
        (finished, exit) =>
          Effect.gen(function* () {
            const finish = Exit.isSuccess(exit) ? exit.value : undefined
            // After a timeout, what the command prints as it ends is still wanted.
            if (Exit.isFailure(exit)) runner.shell.mute()
            if (finish === undefined || (finish.kind === "lost" && warm.shell.alive)) yield* stop(finished)
            runner.shell.mute()
            for (const fiber of writing) fiber.unsafeInterruptAsFork(fiber.id())
          })
      )
    })
  }
}
