import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { SynchronizedRef } from "effect/SynchronizedRef"
import type { Typed } from "../../domain/approvals/jobInput.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { CommandOutcome } from "../../domain/terminal/Command.js"
import type { DirectoryGone, InputFailed, OutcomeUnknown, SessionEnded } from "../../domain/terminal/errors.js"
import type { JobEnd, JobFailed, TerminalSize } from "../../domain/terminal/Job.js"
import type { JobLog } from "../../domain/terminal/JobLog.js"
import type { ShellState } from "../../domain/terminal/ShellState.js"
import type { OpenGate } from "../network/ConnectionGate.js"
import type { FileCalls } from "./Backends.js"

/** A command's streams. Each chunk waits for the one before it, and a failure ends the command. */
export interface CommandStreams<E> {
  /** Absent means empty. */
  readonly stdin?: AsyncIterable<Uint8Array> | undefined
  readonly stdout: (chunk: Uint8Array) => Effect.Effect<void, E>
  /** Absent means that stderr goes to `stdout`, in the order that the command wrote them. */
  readonly stderr?: ((chunk: Uint8Array) => Effect.Effect<void, E>) | undefined
}

/** After a wait for an answer, the policy must be read and the command judged again. */
export type Admission = "go ahead" | "judge again"

/** The two times that a command is judged. */
export interface Checks<E> {
  /** So that no sandbox is started for a command that is refused. It takes the state of a new session. */
  readonly beforeSandbox: (policy: TerminalPolicy) => Effect.Effect<Admission, E>
  /** With the state that it would run in. Going ahead is recorded. */
  readonly beforeRun: (policy: TerminalPolicy, state: ShellState) => Effect.Effect<Admission, E>
}

/** What one command may have apart from its session. */
export interface CommandOptions {
  /** In place of `terminal.timeout`. Where that is pinned, it can only shorten it. */
  readonly timeoutSeconds?: number | undefined
  /** Where it runs, from the session's directory. The session then stays where it is. */
  readonly directory?: string | undefined
}

export interface Request<E> extends CommandOptions {
  readonly session: string | symbol
  readonly profile: string
  /** Read when the command's turn comes, so that one that waited does not run under an old policy. */
  readonly policy: Effect.Effect<TerminalPolicy, E>
  readonly command: string
  readonly checks: Checks<E>
  /** Decides on its connections, in a sandbox with a proxy. Absent means that it may make none. */
  readonly connections?: OpenGate
}

export interface ScriptOptions {
  /**
   * One of our own file scripts. It changes neither the directory nor the exports, so none are reported. It knows the length
   * of its input and gets no end of it, so its shell can serve the next.
   */
  readonly isFileScript?: boolean
}

export interface CommandRequest<E> extends Request<E>, CommandStreams<E>, ScriptOptions {}

export interface JobOptions {
  /** Runs it on a pseudo-terminal of this size. */
  readonly terminal?: TerminalSize | undefined
  /** Takes the output, at its own pace, in place of the log. */
  readonly output?: ((chunk: Uint8Array) => Effect.Effect<void>) | undefined
}

export interface JobRequest<E> extends Request<E>, JobOptions {}

/** A command that runs beside its session's others, with no time limit. It changes nothing of their state. */
export interface Job {
  readonly id: string
  readonly command: string
  readonly backend: string
  /** What it started with. */
  readonly state: ShellState
  readonly startedAt: number
  /** stdout and stderr, in the order written. */
  readonly log: JobLog
  /** What it has been given. An update holds it for one write. */
  readonly typed: SynchronizedRef<Typed>
  /** Absent while it runs. */
  readonly end: () => JobEnd | undefined
  readonly ended: Effect.Effect<JobEnd>
  /** Whether that policy still sends commands to the sandbox that it runs in. */
  readonly runsUnder: (policy: TerminalPolicy) => boolean
  /** Returns when there is room for more. The data is still delivered if that wait is interrupted. */
  readonly write: (data: Uint8Array) => Effect.Effect<void>
  /** Whether it has yet to take an earlier write. */
  readonly isBlocked: () => boolean
  readonly closeInput: Effect.Effect<void>
  readonly resize: (size: TerminalSize) => Effect.Effect<void>
  /** Ends its whole process tree, also what it left behind. */
  readonly kill: Effect.Effect<void>
}

export type RunError = BackendFailed | DirectoryGone | InputFailed | OutcomeUnknown | SessionEnded

/** Owns every sandbox, shell and session of the process. It decides nothing: it runs what passes its checks. */
export class SandboxPool extends Context.Tag("hermes/SandboxPool")<
  SandboxPool,
  {
    /** A session's commands run in order. Interrupting one ends its processes, and the session goes on. */
    readonly run: <E>(request: CommandRequest<E>) => Effect.Effect<CommandOutcome, RunError | E>
    /** Takes its turn like a command, and returns once it has started. */
    readonly start: <E>(request: JobRequest<E>) => Effect.Effect<Job, RunError | JobFailed | E>
    /** A session's own, oldest first. */
    readonly jobs: (session: string | symbol, profile: string) => Effect.Effect<ReadonlyArray<Job>>
    /** Those of the sandbox that the session has open, if it has any and is the one that `policy` names. */
    readonly fileCalls: (
      session: string | symbol,
      profile: string,
      policy: TerminalPolicy
    ) => Effect.Effect<FileCalls | undefined>
    /** Ends the session's processes and forgets its state, in one profile or in all. */
    readonly end: (session: string | symbol, profile?: string) => Effect.Effect<void>
  }
>() {}
