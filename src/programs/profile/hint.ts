import * as Effect from "effect/Effect"
import { hintFor } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

/** `hintFor` the current profile. */
export const hint = (text: string): Effect.Effect<string, never, ProfileConfig> =>
  Effect.map(ProfileConfig, ({ profile }) => hintFor(profile.name, text))
