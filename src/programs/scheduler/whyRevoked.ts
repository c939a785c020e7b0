import * as Effect from "effect/Effect"
import { chatPlatformNamed } from "../../domain/config/platformNames.js"
import type { Job } from "../../domain/cron/Job.js"
import { authorize } from "../../domain/gateway/authorize.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Pairings } from "../../services/gateway/Pairings.js"

/** A chat's job acts for its user, so it needs the access that a message of theirs would. `undefined` while it has that. */
export const whyRevoked = ({ origin }: Job): Effect.Effect<string | undefined, never, ProfileConfig | Pairings> =>
  Effect.gen(function* () {
    const [platform, user] = [chatPlatformNamed(origin?.platform ?? ""), origin?.user]
    if (platform === undefined || user === undefined) return undefined
    const config = yield* ProfileConfig
    const access = { resolution: yield* config.resolution, platform }
    if (authorize({ ...access, paired: [] }, user) !== undefined) return undefined
    const paired = (yield* (yield* Pairings).approved(platform)).map((each) => each.user)
    return authorize({ ...access, paired }, user) === undefined
      ? `Its user ${user} on ${platform} may no longer talk to this profile. Let them back in, or remove the job.`
      : undefined
  }).pipe(Effect.catchTag("PairingFailed", ({ message }) => Effect.succeed(message)))
