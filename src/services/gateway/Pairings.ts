import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { PairingFailed } from "../../domain/gateway/PairingFailed.js"
import type { Paired, PairingStep } from "../../domain/gateway/pairing.js"
import type { ProfileConfig } from "../config/ProfileConfig.js"

type Stored<A> = Effect.Effect<A, PairingFailed, ProfileConfig>

/** The pairing files of the profile that a call is made in. Nothing is cached, and a broken file is never overwritten. */
export class Pairings extends Context.Tag("hermes/Pairings")<
  Pairings,
  {
    /** Those that have a file, also ones that only Hermes Agent serves. */
    readonly platforms: Stored<ReadonlyArray<string>>
    readonly approved: (platform: string) => Stored<ReadonlyArray<Paired>>
    /** No other process changes the files meanwhile. The change is on disk when it returns. */
    readonly change: <A>(platform: string, step: PairingStep<A>) => Stored<A>
  }
>() {}
