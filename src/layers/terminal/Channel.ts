/** Runs one session's commands in one sandbox, whatever the backend. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { timeLimit } from "../../domain/policy/TerminalPolicy.js"
import type { CommandOutcome } from "../../domain/terminal/Command.js"
import { timedOutStatus } from "../../domain/terminal/Command.js"
import { DirectoryGone, OutcomeUnknown } from "../../domain/terminal/errors.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import { resolvePath } from "../../domain/text/paths.js"
import type { Notices } from "../../services/Notices.js"
import type { CommandRequest, Job, JobRequest, Request, RunError } from "../../services/sandbox/SandboxPool.js"
import type { SessionEgress } from "../network/SessionEgress.js"
import { within } from "../os/within.js"
import { execute } from "./execute.js"
import type { Explain } from "./explained.js"
import { byProject, explained } from "./explained.js"
import { inSpan } from "./inSpan.js"
import type { SessionJobs } from "./jobs/SessionJobs.js"
import { SandboxSetup } from "./SandboxSetup.js"
import type { ShellHost } from "./SessionShells.js"
import { SessionShells } from "./SessionShells.js"
import type { BaseState, Prepared, SessionState } from "./SessionState.js"
import { providedBy, setupFor } from "./SessionState.js"
import { anyFileLine } from "./shellScript.js"
import { entriesIn, probeCommand, probeSeconds } from "./startupPath.js"

export class Channel {
  private readonly shells: SessionShells
  private readonly setup: SandboxSetup
  private readonly explainers: ReadonlyArray<Explain>
  private generation = 0
  private jobs: SessionJobs | undefined
  private startup: { readonly files: string; readonly entries: ReadonlyArray<string> } = { files: "", entries: [] }

  constructor(
    private readonly shellHost: ShellHost,
    private readonly state: SessionState,
    private readonly notices: Notices["Type"],
    private readonly egress?: SessionEgress
  ) {
    const { project } = shellHost.sandbox
    this.explainers = [...(egress ? [egress.explain] : []), ...(project ? [byProject(project)] : [])]
    this.shells = new SessionShells(shellHost, () => this.jobs?.areRunning === true)
    this.setup = new SandboxSetup(shellHost, notices)
  }

  run<E>(policy: TerminalPolicy, request: CommandRequest<E>): Effect.Effect<CommandOutcome | undefined, RunError | E> {
    const { backend, graceSeconds } = policy
    const { command, stdin, isFileScript = false } = request
    const timeoutSeconds = timeLimit(policy, request.timeoutSeconds)
    return this.admitted(policy, request, "foreground", (prepared) =>
      Effect.flatMap(
        explained(this.explainers, request, ({ stdout, stderr }) =>
          execute(this.shells, {
            command,
            stdin,
            isFileScript,
            stdout,
            stderr,
            setup: prepared.setup,
            timeoutSeconds,
            graceSeconds
          })
        ),
        (finish): Effect.Effect<CommandOutcome, RunError> => {
          if (finish === undefined) return Effect.succeed({ status: "timeout", exitCode: timedOutStatus, backend })
          if (finish.kind === "lost") return this.lost(backend)
          if (finish.kind === "no directory") return this.directoryGone(prepared)
          if (finish.report !== undefined) this.state.absorb(prepared, finish.report)
          return Effect.succeed({ status: "ran", exitCode: finish.status, backend })
        }
      )
    )
  }

  private lost(backend: string): Effect.Effect<never, OutcomeUnknown> {
    return this.shells.dismiss().pipe(
      Effect.andThen(this.shellHost.sandbox.whyLost ?? Effect.succeed(undefined)),
      Effect.flatMap((reason) => new OutcomeUnknown({ backend, ...(reason !== undefined && { reason }) }))
    )
  }

  start<E>(
    policy: TerminalPolicy,
    request: JobRequest<E>,
    runsUnder: Job["runsUnder"]
  ): Effect.Effect<Job | undefined, RunError | E> {
    return this.admitted(policy, request, "background", (prepared) =>
      Effect.gen(this, function* () {
        const { SessionJobs } = yield* Effect.promise(() => import("./jobs/SessionJobs.js"))
        this.jobs ??= new SessionJobs(this.shellHost, this.shells)
        const job = yield* this.jobs.start({ ...request, prepared, graceSeconds: policy.graceSeconds, runsUnder })
        return job ?? (yield* this.directoryGone(prepared))
      })
    )
  }

  close(): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.egress?.close()
      this.jobs?.markKilled()
      return Effect.andThen(this.shells.close(), () => this.jobs?.abandon())
    })
  }

  /** The caller sends one command at a time. There is no result for one that must be judged again. */
  private admitted<A, E>(
    policy: TerminalPolicy,
    request: Request<E>,
    ground: "foreground" | "background",
    use: (prepared: Prepared) => Effect.Effect<A, RunError | E>
  ): Effect.Effect<A | undefined, RunError | E> {
    return Effect.onExit(
      Effect.gen(() => this.turn(policy, request, ground, use)),
      () => {
        this.shells.busy = false
        this.egress?.end()
        return Effect.void
      }
    )
  }

  private *turn<A, E>(
    policy: TerminalPolicy,
    request: Request<E>,
    ground: "foreground" | "background",
    use: (prepared: Prepared) => Effect.Effect<A, RunError | E>
  ): Effect.fn.Return<A | undefined, RunError | E> {
    this.shells.busy = true
    const { project } = this.shellHost.sandbox
    const generation = project === undefined ? 0 : yield* project.prepare
    if (generation !== this.generation) yield* this.shells.dismiss()
    this.generation = generation
    const prepared = this.state.prepare(yield* this.baseFor(policy), request.directory)
    if ((yield* request.checks.beforeRun(policy, prepared)) === "judge again") return undefined
    yield* this.setup.provide(policy, prepared.base.fresh)
    this.egress?.begin(request.connections, policy.network, ground === "foreground")
    const run = inSpan("execute")(use(prepared))
    return yield* project === undefined ? run : project.around(run)
  }

  private directoryGone(prepared: Prepared): DirectoryGone {
    return new DirectoryGone({
      backend: this.shellHost.backend,
      directory: prepared.cwd,
      fallback: this.state.leave(prepared)
    })
  }

  /** The proxy opens while the shell starts. If both fail, the shell's reason is the clearer one. */
  private environmentFor(
    policy: TerminalPolicy,
    egress: SessionEgress
  ): Effect.Effect<BaseState["environment"], RunError> {
    return Effect.flatMap(
      Effect.all([Effect.either(egress.environment(policy)), this.shells.warm(policy.graceSeconds)], {
        concurrency: 2
      }),
      ([environment]) => environment
    )
  }

  private *baseFor(policy: TerminalPolicy): Effect.fn.Return<BaseState, RunError> {
    const { egress } = this
    const environment =
      egress === undefined
        ? policy.environment
        : (egress.environmentNow(policy) ?? (yield* this.environmentFor(policy, egress)))
    const { fresh } = yield* this.shells.warm(policy.graceSeconds)
    const isDiscreet = this.shellHost.sandbox.keepsOutput === true
    const base: BaseState = {
      fresh,
      environment,
      startDirectory: policy.cwd,
      pathEntries: [],
      isDiscreet
    }
    const files = policy.startupFiles.join("\0")
    if (files !== this.startup.files) {
      this.startup = { files, entries: files === "" ? [] : yield* this.readStartupPath(base, policy) }
    }
    return { ...base, pathEntries: this.startup.entries }
  }

  private readStartupPath(
    base: BaseState,
    { startupFiles: files, graceSeconds }: TerminalPolicy
  ): Effect.Effect<ReadonlyArray<string>, RunError> {
    return Effect.gen(this, function* () {
      const exports = providedBy(base)
      const home = exports.get("HOME") ?? base.fresh.cwd
      const paths = files.map((file) => resolvePath(file, { cwd: home, home }))
      const { shell } = yield* this.shells.quiet(graceSeconds)
      if (Option.contains(yield* within(shell.count(anyFileLine(paths)), probeSeconds * 1000), 0)) return []
      const output = new OutputWindow(1024 * 1024)
      const finish = yield* execute<never>(this.shells, {
        command: probeCommand(paths),
        setup: setupFor(base, { cwd: "/", exports }),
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
}
