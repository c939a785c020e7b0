import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Outcome } from "../../domain/audit/AuditEntry.js"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { CommandOutcome } from "../../domain/terminal/Command.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import { DirectoryGone } from "../../domain/terminal/errors.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"
import type { OpenGate } from "../../services/network/ConnectionGate.js"
import type { Checks, CommandOptions, CommandStreams, Request, RunError } from "../../services/sandbox/SandboxPool.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { GateServices } from "../approvals/makeGate.js"
import { makeGate, outcomeOf } from "../approvals/makeGate.js"
import type { ConnectionServices } from "../network/connectionGate.js"
import { noteText, timeCommand, traced } from "../telemetry/metrics.js"
import { sessionPolicy } from "./sessionPolicy.js"

export type CommandError = PolicyUnavailable | CommandRefused | RunError

export type CommandServices = GateServices | SandboxPool

export type PoolServices = ConnectionServices | SandboxPool

/** A backend's own words can quote a setting, and a setting can hold a secret. */
const redactError = <E>(error: E | CommandError): Effect.Effect<never, E | CommandError, SecretScope> =>
  Effect.gen(function* () {
    const { redact } = yield* SecretScope
    if (error instanceof BackendFailed)
      return yield* new BackendFailed({ backend: error.backend, reason: yield* redact(error.reason) })
    if (!(error instanceof DirectoryGone)) return yield* Effect.fail(error)
    const fallback = error.fallback === undefined ? undefined : yield* redact(error.fallback)
    return yield* new DirectoryGone({ backend: error.backend, directory: yield* redact(error.directory), fallback })
  })

const commandOutcome = (exit: Exit.Exit<CommandOutcome, unknown>): Outcome =>
  Exit.isSuccess(exit) ? { status: exit.value.status, exit_code: exit.value.exitCode } : outcomeOf(exit)

const goAhead = Effect.succeed("go ahead" as const)

/** Only for our own fixed probes. */
export const unjudged: Checks<never> = { beforeSandbox: () => goAhead, beforeRun: () => goAhead }

const gateModule = Effect.promise(() => import("../network/connectionGate.js"))

/** Hands the pool a request of this session and profile. */
export const submit = <A, E>(
  command: string,
  checks: Checks<CommandRefused | PolicyUnavailable>,
  send: (pool: SandboxPool["Type"], request: Request<PolicyUnavailable | CommandRefused>) => Effect.Effect<A, E>
): Effect.Effect<A, CommandError | E, PoolServices> =>
  Effect.gen(function* () {
    const { warn } = yield* Notices
    const terminal = yield* TerminalScope
    const policy = Effect.tap(traced("policy")(yield* sessionPolicy), ({ warnings }) => Effect.forEach(warnings, warn))
    const services = yield* Effect.context<ConnectionServices>()
    const connections: OpenGate = (lookups) =>
      Effect.flatMap(gateModule, ({ connectionGate }) => Effect.provide(connectionGate(lookups), services))
    const request = { command, policy, checks, connections, profile: terminal.profile, session: (yield* Session).id }
    return yield* Effect.catchAll(send(yield* SandboxPool, request), redactError)
  })

/** Runs what passes `checks`. */
export const runAdmitted = <E = never>(
  command: string,
  streams: CommandStreams<E> & CommandOptions,
  checks: Checks<CommandRefused | PolicyUnavailable>
): Effect.Effect<CommandOutcome, CommandError | E, PoolServices> =>
  submit(command, checks, (pool, request) =>
    pool.run<E | PolicyUnavailable | CommandRefused>({ ...streams, ...request })
  )

/** A job has no such end, since people go on working beside it. */
const finish = (checkpoint: Checkpoint | undefined): Effect.Effect<void, never, Checkpoints> =>
  checkpoint === undefined ? Effect.void : Effect.flatMap(Checkpoints, (store) => store.finish(checkpoint))

/** Runs `command` if `judged`, which stands for it, passes the gate. */
export const runGated = <E = never>(
  judged: string,
  command: string,
  streams: CommandStreams<E> & CommandOptions
): Effect.Effect<CommandOutcome, CommandError | E, CommandServices> =>
  makeGate({
    kind: "command",
    command: judged,
    hasInput: streams.stdin !== undefined,
    directory: streams.directory
  }).pipe(
    Effect.flatMap((gate) =>
      runAdmitted(command, streams, gate).pipe(
        Effect.onExit((exit) => Effect.zipRight(gate.close(commandOutcome(exit)), finish(gate.checkpoint()))),
        Effect.map((outcome): CommandOutcome => {
          const checkpoint = gate.checkpoint()?.id
          return checkpoint === undefined ? outcome : { ...outcome, checkpoint }
        })
      )
    ),
    (run) => Effect.zipRight(noteText("command", judged), run),
    Effect.timed,
    Effect.flatMap(([time, outcome]) =>
      Effect.as(timeCommand({ backend: outcome.backend, status: outcome.status }, Duration.toSeconds(time)), outcome)
    ),
    traced("command")
  )

/** Runs shell text if and where the profile's policy says, and passes its output on byte for byte. */
export const pipeCommand = <E = never>(
  command: string,
  streams: CommandStreams<E> & CommandOptions
): Effect.Effect<CommandOutcome, CommandError | E, CommandServices> => runGated(command, command, streams)

export interface CommandResult extends CommandOutcome {
  readonly stdout: string
  readonly stderr: string
  /** Whether the middle of either stream was left out. */
  readonly truncated: boolean
}

export interface RunOptions extends CommandOptions {
  readonly stdin?: string | Uint8Array | AsyncIterable<Uint8Array> | undefined
  /** For each stream. Past it, the head and the tail are kept. Default: 16 MiB. */
  readonly maxOutputBytes?: number | undefined
}

/** A command's input, in any of the forms that the library takes. */
export const inputOf = (stdin: RunOptions["stdin"]): AsyncIterable<Uint8Array> | undefined =>
  typeof stdin === "string" || stdin instanceof Uint8Array ? oneChunk(stdin) : stdin

async function* oneChunk(data: string | Uint8Array): AsyncGenerator<Uint8Array> {
  yield typeof data === "string" ? new TextEncoder().encode(data) : data
}

/** Runs shell text if and where the profile's policy says, and collects its output as text. */
export const runCommand = (
  command: string,
  { stdin, maxOutputBytes = 16 * 1024 * 1024, timeoutSeconds, directory }: RunOptions = {}
): Effect.Effect<CommandResult, CommandError, CommandServices> =>
  Effect.gen(function* () {
    const stdout = new OutputWindow(maxOutputBytes)
    const stderr = new OutputWindow(maxOutputBytes)
    const outcome = yield* pipeCommand(command, {
      timeoutSeconds,
      directory,
      stdin: inputOf(stdin),
      stdout: (chunk) => Effect.sync(() => stdout.add(chunk)),
      stderr: (chunk) => Effect.sync(() => stderr.add(chunk))
    })
    return { ...outcome, stdout: stdout.text(), stderr: stderr.text(), truncated: stdout.truncated || stderr.truncated }
  })
