import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

/** Diagnostics for the person who runs the process. Callers redact; this only delivers. */
export class Notices extends Context.Tag("hermes/Notices")<
  Notices,
  {
    /** The same text is delivered once per process. */
    readonly warn: (text: string) => Effect.Effect<void>
    /** Every warning so far. */
    readonly warnings: Effect.Effect<ReadonlyArray<string>>
    /** Something slow has started. */
    readonly inform: (text: string) => Effect.Effect<void>
    /** A status line that replaces the last one. Empty clears it. */
    readonly progress: (text: string) => Effect.Effect<void>
  }
>() {}
