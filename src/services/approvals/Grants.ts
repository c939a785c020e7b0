import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

/** The rules that were approved for the rest of a session, apart for each profile. They are never stored. */
export class Grants extends Context.Tag("hermes/Grants")<
  Grants,
  {
    readonly of: (session: string | symbol, profile: string) => Effect.Effect<ReadonlySet<string>>
    readonly add: (session: string | symbol, profile: string, rules: ReadonlyArray<string>) => Effect.Effect<void>
    /** In one profile, or in all. */
    readonly end: (session: string | symbol, profile?: string) => Effect.Effect<void>
  }
>() {}
