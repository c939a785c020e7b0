import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import type { Agent } from "../../domain/guard/Agent.js"
import type { HookReply } from "../../domain/guard/ToolCall.js"
import type { RunFailed } from "../../domain/run/errors.js"
import type { RunPolicy } from "../../domain/run/RunPolicy.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { OpenGate } from "../network/ConnectionGate.js"

export interface RunRequest {
  readonly policy: RunPolicy
  readonly argv: ReadonlyArray<string>
  /** Our stdout is taken, so the program's goes to stderr. */
  readonly sparesStdout: boolean
  readonly connections: OpenGate
  /** Answers a call of the guard in the sandbox. `input` is the agent's text, or what was wrong with it. */
  readonly answerHook: (agent: Agent, input: Either.Either<string, string>) => Effect.Effect<HookReply>
}

/** Runs one program in a sandbox of its own, on this process's terminal, streams and signals. It decides nothing. */
export class Runs extends Context.Tag("hermes/Runs")<
  Runs,
  {
    readonly exists: (path: string) => boolean
    readonly newId: Effect.Effect<string>
    /** The result is the exit status. By then the sandbox has ended, and given git's files back. */
    readonly execute: (request: RunRequest) => Effect.Effect<number, BackendFailed | RunFailed>
    /** Gets the person's attention, and leaves the program's screen as it is. */
    readonly ring: Effect.Effect<void>
  }
>() {}
