import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Target } from "../../domain/gateway/Platform.js"
import type { ReplyPart } from "../../domain/gateway/ReplyPart.js"
import type { ProfileConfig } from "../config/ProfileConfig.js"

/** Stores a result before it is sent. Only the gateway provides it, so others read it with `serviceOption`. */
export class ReplyQueue extends Context.Tag("hermes/ReplyQueue")<
  ReplyQueue,
  {
    /** It returns after the first try. A failure says whether there will be more. */
    readonly sendTo: (
      target: Target,
      parts: ReadonlyArray<ReplyPart>
    ) => Effect.Effect<void, { readonly message: string }, ProfileConfig>
  }
>() {}
