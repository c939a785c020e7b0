import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Edit } from "../../domain/config/edit.js"
import type { EditRefused, WriteFailed } from "../../domain/config/errors.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { Profile } from "../../domain/host/Profile.js"

/** One profile's settings and its two files. It does not check pins on a write: `changeSetting` does. */
export class ProfileConfig extends Context.Tag("hermes/ProfileConfig")<
  ProfileConfig,
  {
    readonly profile: Profile
    /** Never fails, so a broken profile still enters. The same object for as long as no file has changed. */
    readonly resolution: Effect.Effect<Resolution>
    /** Whether the file changed. */
    readonly write: (edit: Edit) => Effect.Effect<boolean, EditRefused | WriteFailed>
    /** Whether other users of this machine can read the profile's `.env`. */
    readonly envIsExposed: Effect.Effect<boolean>
  }
>() {}
