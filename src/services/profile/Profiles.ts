import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { Profile, ProfileNotFound, ProfileRefused } from "../../domain/host/Profile.js"
import type { Conversations } from "../agent/Conversations.js"
import type { AuditLog } from "../audit/AuditLog.js"
import type { SessionHistory } from "../audit/SessionHistory.js"
import type { Checkpoints } from "../checkpoints/Checkpoints.js"
import type { ProfileConfig } from "../config/ProfileConfig.js"
import type { SecretScope } from "../config/SecretScope.js"
import type { CronStore } from "../cron/CronStore.js"
import type { TerminalScope } from "../terminal/TerminalScope.js"

/** Everything that carries a profile's authority. These are provided together or not at all. */
export type ProfileServices =
  ProfileConfig | SecretScope | TerminalScope | AuditLog | SessionHistory | Conversations | CronStore | Checkpoints

/** The profiles under the root, and the process-wide state of each. */
export class Profiles extends Context.Tag("hermes/Profiles")<
  Profiles,
  {
    /** The name of the profile that the process started with. It alone inherits the shell. */
    readonly launchProfile: string
    /** The name that `profile use` last stored. */
    readonly active: Effect.Effect<string>
    readonly list: Effect.Effect<ReadonlyArray<Profile>>
    readonly find: (name: string) => Effect.Effect<Profile, ProfileNotFound>
    readonly enter: (name: string) => Effect.Effect<Context.Context<ProfileServices>, ProfileNotFound>
    readonly create: (name: string, copyOf?: Profile) => Effect.Effect<Profile, ProfileRefused | WriteFailed>
    readonly use: (profile: Profile) => Effect.Effect<void, WriteFailed>
    readonly remove: (profile: Profile) => Effect.Effect<void, ProfileRefused | WriteFailed>
  }
>() {}
