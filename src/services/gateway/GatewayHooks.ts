import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { ProfileConfig } from "../config/ProfileConfig.js"

/** The handlers in the `hooks/` folder of the profile that a call is made in. They watch, and decide nothing. */
export class GatewayHooks extends Context.Tag("hermes/GatewayHooks")<
  GatewayHooks,
  {
    /** `event` and the keys of `context` are Hermes Agent's. A handler's fault is logged, and harms no turn. */
    readonly emit: (
      event: string,
      context: Readonly<Record<string, unknown>>
    ) => Effect.Effect<void, never, ProfileConfig>
  }
>() {}
