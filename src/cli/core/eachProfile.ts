import * as Effect from "effect/Effect"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { ProfileServices } from "../../services/profile/Profiles.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { CliServices, Explained, Flag } from "./CliCommand.js"
import { toggle } from "./CliCommand.js"
import { complain } from "./output.js"

export const allProfiles: Flag<boolean> = toggle("all-profiles", "Every profile, not only the current one.")

export interface Visited<A> {
  readonly results: ReadonlyArray<A>
  /** 1 if a profile was left out. */
  readonly status: number
}

/** Runs `work` in the current profile, or in all. Of several, one that fails is named and left out. */
export const inProfiles = <A>(
  all: boolean,
  work: (profile: string) => Effect.Effect<A, Explained, CliServices | ProfileServices>
): Effect.Effect<Visited<A>, Explained, CliServices> =>
  Effect.gen(function* () {
    const { launchProfile, list } = yield* Profiles
    if (!all) return { results: [yield* withProfile()(work(launchProfile))], status: 0 }
    const [failures, results] = yield* Effect.partition(yield* list, ({ name }) =>
      Effect.tapError(withProfile(name)(work(name)), (error) =>
        error._tag === "OutputClosed" ? Effect.void : complain(`Profile ${name}: ${error.message}`)
      )
    )
    const closed = failures.find(({ _tag }) => _tag === "OutputClosed")
    return closed === undefined ? { results, status: failures.length > 0 ? 1 : 0 } : yield* Effect.fail(closed)
  })
