import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Redacted from "effect/Redacted"

/** One profile's variables. It never reads or writes `process.env`, and hands nothing to a child by itself. */
export class SecretScope extends Context.Tag("hermes/SecretScope")<
  SecretScope,
  {
    readonly get: (name: string) => Effect.Effect<Option.Option<Redacted.Redacted<string>>>
    /** The text without any secret value that this profile knows. */
    readonly redact: (text: string) => Effect.Effect<string>
  }
>() {}
