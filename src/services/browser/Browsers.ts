import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BrowserAction, BrowserFailed, BrowserOutcome } from "../../domain/browser/BrowserAction.js"
import type { SdkInstalls } from "../../domain/sandbox/SdkInstalls.js"
import type { ConnectionGate, Lookups } from "../network/ConnectionGate.js"

export interface BrowserOrder {
  readonly session: string | symbol
  readonly profile: string
  readonly action: BrowserAction
  readonly seconds: number
  readonly idleSeconds: number
  /** With this, a browser is started if the session has none. The gate decides on all its connections from then on. */
  readonly start?: { readonly executable: string; readonly installs: SdkInstalls; readonly gate: ConnectionGate }
}

/** One browser for each session of each profile. It decides nothing, and has no way out but its gate. */
export class Browsers extends Context.Tag("hermes/Browsers")<
  Browsers,
  {
    /** The chosen program if it can be run, or with none chosen one that the system has installed. */
    readonly find: (chosen: string | undefined) => Effect.Effect<string | undefined>
    readonly lookups: Effect.Effect<Lookups>
    /** A session's actions run one at a time. */
    readonly act: (order: BrowserOrder) => Effect.Effect<BrowserOutcome, BrowserFailed>
    /** Until the scope closes, the session's browser does not count as idle. It starts none. */
    readonly hold: (session: string | symbol, profile: string) => Effect.Effect<void, never, Scope.Scope>
    /** With no profile, in all. */
    readonly end: (session: string | symbol, profile?: string) => Effect.Effect<void>
  }
>() {}
