import * as Effect from "effect/Effect"
import { describeProblem } from "../../domain/config/files/Problem.js"
import type { Profile } from "../../domain/host/Profile.js"
import { filesOf } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Profiles } from "../../services/profile/Profiles.js"

export interface ProfileSummary extends Profile {
  /** Whether commands use it when no profile is named. */
  readonly active: boolean
  readonly config: string
  readonly env: string
  /** `null` when the policy is unavailable. */
  readonly backend: string | null
  readonly problem: string | null
}

export const describeProfile: Effect.Effect<ProfileSummary, never, ProfileConfig | Profiles> = Effect.gen(function* () {
  const { profile, resolution } = yield* ProfileConfig
  const { problems, settings } = yield* resolution
  return {
    ...profile,
    active: (yield* (yield* Profiles).active) === profile.name,
    ...filesOf(profile.directory),
    backend: problems[0] === undefined ? settings["terminal.backend"] : null,
    problem: problems[0] === undefined ? null : describeProblem(problems[0])
  }
})
