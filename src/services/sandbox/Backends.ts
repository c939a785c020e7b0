import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"

/** A process in a sandbox. No promise here rejects, and a lost connection simply ends the streams. */
export interface SandboxProcess {
  /** Resolves when there is room for more, or the input is gone. */
  readonly write: (data: Uint8Array) => Promise<void>
  readonly closeInput: () => void
  readonly stdout: AsyncIterable<Uint8Array>
  readonly stderr: AsyncIterable<Uint8Array>
  /** `undefined` when the status never arrived. */
  readonly status: Promise<number | undefined>
  /** Drops our end of the streams. It does not signal the process. */
  readonly abandon: () => void
}

/** A backend only starts processes. Framing, state, timeouts and kills are written once, above it. */
export interface Sandbox {
  /** The process gets the sandbox's own environment, no terminal, and nothing of the host's. */
  readonly spawn: (argv: ReadonlyArray<string>) => Effect.Effect<SandboxProcess, BackendFailed>
}

export class Backends extends Context.Tag("hermes/Backends")<
  Backends,
  {
    /**
     * `identity` is the pool's key, and is the same in every process that may share the sandbox. Closing the scope
     * leaves a persistent sandbox in place.
     */
    readonly open: (spec: SandboxSpec, identity: string) => Effect.Effect<Sandbox, BackendFailed, Scope.Scope>
  }
>() {}
