import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Outcome } from "../../domain/audit/AuditEntry.js"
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
import type {
  Checks,
  CommandOptions,
  CommandStreams,
  Request,
  RunError,
  ScriptOptions
} from "../../services/sandbox/SandboxPool.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { Gate, GateServices } from "../approvals/makeGate.js"
import { makeGate, outcomeOf } from "../approvals/makeGate.js"
import type { ConnectionServices } from "../network/connectionGate.js"
import { noteText, timeCommand, traced } from "../telemetry/metrics.js"
import { sessionPolicyIn } from "./sessionPolicy.js"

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
  Effect.contextWithEffect((services: Context.Context<PoolServices>) => {
    const { warn } = Context.get(services, Notices)
    const policy = Effect.flatMap(traced("policy")(sessionPolicyIn(services)), (now) =>
      now.warnings.length === 0 ? Effect.succeed(now) : Effect.as(Effect.forEach(now.warnings, warn), now)
    )
    const connections: OpenGate = (lookups) =>
      Effect.flatMap(gateModule, ({ connectionGate }) => Effect.provide(connectionGate(lookups), services))
    const { profile } = Context.get(services, TerminalScope)
    const request = { command, policy, checks, connections, profile, session: Context.get(services, Session).id }
    return Effect.catchAll(send(Context.get(services, SandboxPool), request), redactError)
  })

/** Runs what passes `checks`. */
export const runAdmitted = <E = never>(
  command: string,
  {
    stdin,
    stdout,
    stderr,
    timeoutSeconds,
    directory,
    isFileScript = false
  }: CommandStreams<E> & CommandOptions & ScriptOptions,
  checks: Checks<CommandRefused | PolicyUnavailable>
): Effect.Effect<CommandOutcome, CommandError | E, PoolServices> =>
  submit(command, checks, (pool, request) =>
    pool.run<E | PolicyUnavailable | CommandRefused>({
      stdin,
      stdout,
      stderr,
      timeoutSeconds,
      directory,
      isFileScript,
      ...request
    })
  )

/** A job's checkpoint has no such end, since people go on working beside it. */
const close = (gate: Gate, exit: Exit.Exit<CommandOutcome, unknown>): Effect.Effect<void, never, Checkpoints> => {
  const [recorded, checkpoint] = [gate.close(commandOutcome(exit)), gate.checkpoint()]
  if (checkpoint === undefined) return recorded
  return Effect.zipRight(
    recorded,
    Effect.flatMap(Checkpoints, (store) => store.finish(checkpoint))
  )
}

const runThroughGate = Effect.fnUntraced(function* <E>(
  judged: string,
  command: string,
  streams: CommandStreams<E> & CommandOptions
): Effect.fn.Return<CommandOutcome, CommandError | E, CommandServices> {
  const clock = yield* Effect.clock
  const start = clock.unsafeCurrentTimeNanos()
  yield* noteText("command", judged)
  const { stdin, directory } = streams
  const gate = yield* makeGate({ kind: "command", command: judged, hasInput: stdin !== undefined, directory })
  const outcome = yield* Effect.onExit(runAdmitted(command, streams, gate), (exit) => close(gate, exit))
  const seconds = Number(clock.unsafeCurrentTimeNanos() - start) / 1e9
  yield* timeCommand({ backend: outcome.backend, status: outcome.status }, seconds)
  const checkpoint = gate.checkpoint()?.id
  return checkpoint === undefined ? outcome : { ...outcome, checkpoint }
})

/** Runs `command` if `judged`, which stands for it, passes the gate. */
export const runGated = <E = never>(
  judged: string,
  command: string,
  streams: CommandStreams<E> & CommandOptions
): Effect.Effect<CommandOutcome, CommandError | E, CommandServices> =>
  traced("command")(runThroughGate(judged, command, streams))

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
  Effect.suspend(() => {
    const stdout = new OutputWindow(maxOutputBytes)
    const stderr = new OutputWindow(maxOutputBytes)
    const run = pipeCommand(command, {
      timeoutSeconds,
      directory,
      stdin: inputOf(stdin),
      stdout: (chunk) => Effect.sync(() => stdout.add(chunk)),
      stderr: (chunk) => Effect.sync(() => stderr.add(chunk))
    })
    // A spread that more fields follow gives each object a shape of its own, which is slow to make and to read.
    return Effect.map(run, (outcome) =>
      Object.assign({}, outcome, {
        stdout: stdout.text(),
        stderr: stderr.text(),
        truncated: stdout.truncated || stderr.truncated
      })
    )
  })
