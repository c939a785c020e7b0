import * as Effect from "effect/Effect"
import { Browsers } from "../../services/browser/Browsers.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

/** The Chromium that this profile would use, if there is one. */
export const chromiumPath: Effect.Effect<string | undefined, never, Browsers | ProfileConfig> = Effect.gen(
  function* () {
    const { settings } = yield* (yield* ProfileConfig).resolution
    return yield* (yield* Browsers).find(settings["browser.executable_path"])
  }
)
