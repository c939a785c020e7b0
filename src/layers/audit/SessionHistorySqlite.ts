import * as Effect from "effect/Effect"
import type { Host } from "../../domain/host/Host.js"
import type { Profile } from "../../domain/host/Profile.js"
import { resolvePath } from "../../domain/text/paths.js"
import type { SessionHistory } from "../../services/audit/SessionHistory.js"

/** SQLite is loaded by the first read. */
export const make = (profile: Profile, host: Host): SessionHistory["Type"] => ({
  locate: (db) => (db === undefined ? `${profile.directory}/state.db` : resolvePath(db, host)),
  commands: (path, since) =>
    Effect.flatMap(
      Effect.promise(() => import("./readSessions.js")),
      ({ readSessions }) => readSessions(path, since)
    )
})
