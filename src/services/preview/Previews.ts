import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { Preview, PreviewUnavailable } from "../../domain/sandbox/preview/Preview.js"
import type { PreviewSpec } from "../../domain/sandbox/preview/PreviewSpec.js"
import type { Exports, ShellState } from "../../domain/terminal/ShellState.js"
import type { CommandStreams, RunError } from "../sandbox/SandboxPool.js"

export interface PreviewRequest<E> extends CommandStreams<E> {
  readonly command: string
  readonly spec: PreviewSpec
  /** Of this it takes the time limits, and the start-up files that extend PATH. */
  readonly policy: TerminalPolicy
  readonly cwd: string
  readonly variables: Exports
  /** More files to hide, where they lie outside the project. */
  readonly secrets: ReadonlyArray<string>
  /** The last check, with the state that the command would run in. */
  readonly beforeRun: (state: ShellState) => Effect.Effect<void, E>
}

/** Runs commands on a throwaway overlay of a project. It decides nothing, and shares no sandbox or session. */
export class Previews extends Context.Tag("hermes/Previews")<
  Previews,
  {
    /** Whether this machine has what a preview needs, and all these paths or patterns lie in the project. */
    readonly covers: (spec: PreviewSpec, paths: ReadonlyArray<string>) => Effect.Effect<boolean>
    readonly run: <E>(request: PreviewRequest<E>) => Effect.Effect<Preview, PreviewUnavailable | RunError | E>
  }
>() {}
