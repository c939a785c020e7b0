import * as Effect from "effect/Effect"
import { chatPlatformNamed } from "../../domain/config/platformNames.js"
import type { Job, JobOrigin } from "../../domain/cron/Job.js"
import { chatKey } from "../../domain/gateway/bots.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

/**
 * The job's origin, with `routed_by` only if the gateway has really routed that chat to this profile. A file can name
 * any chat beside a user or a server that a route matches, and would then reach it through the shared bot. The outbox
 * checks that the route still holds.
 */
export const checkedOrigin = Effect.fnUntraced(function* ({
  origin
}: Job): Effect.fn.Return<JobOrigin | undefined, never, ProfileConfig | Conversations> {
  const platform = chatPlatformNamed(origin?.platform ?? "")
  if (origin?.routing === undefined || platform === undefined) return origin
  const [resolution, { ofChat }] = [yield* (yield* ProfileConfig).resolution, yield* Conversations]
  // The key of a chat whose members share one conversation names no user.
  const keys = [origin.routing.user ?? "", ""].map((user) =>
    chatKey(resolution, defaultProfile, { ...origin, platform, user, userName: "", isDirect: true })
  )
  const wasRouted = yield* Effect.exists(keys, (key) =>
    Effect.match(ofChat(key), { onSuccess: (state) => state !== undefined, onFailure: () => false })
  )
  return wasRouted ? origin : { ...origin, routing: undefined }
})
