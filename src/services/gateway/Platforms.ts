import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { PlatformName } from "../../domain/config/platformNames.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { PlatformFailed } from "../../domain/gateway/Platform.js"
import type { Profile } from "../../domain/host/Profile.js"
import type { Connection } from "./Adapter.js"

/** A bot as a profile's settings describe it. Both texts hold secrets, and are only for comparing. */
export interface BotPlan {
  /** It changes when the bot must connect anew. */
  readonly fingerprint: string
  readonly identity: string | undefined
  readonly open: Effect.Effect<Connection, PlatformFailed, Scope.Scope>
}

/** The adapters. It holds no token: each plan is made from the resolution that it is given. */
export class Platforms extends Context.Tag("hermes/Platforms")<
  Platforms,
  {
    readonly names: ReadonlyArray<PlatformName>
    /** There is none where the profile has no such bot. Text says why the one that it has cannot start. */
    readonly plan: (platform: PlatformName, profile: Profile, resolution: Resolution) => BotPlan | string | undefined
  }
>() {}
