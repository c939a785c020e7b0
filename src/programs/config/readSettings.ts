import * as Effect from "effect/Effect"
import { SettingNotSet } from "../../domain/config/errors.js"
import type { Explanation } from "../../domain/config/explain.js"
import { explain, keyFor } from "../../domain/config/explain.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { suggestKey } from "../../domain/config/suggest.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { unavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

/** The resolution that commands would run under. A broken profile shows no values, since none of them would run. */
export const availableResolution: Effect.Effect<Resolution, PolicyUnavailable, ProfileConfig> = Effect.gen(
  function* () {
    const config = yield* ProfileConfig
    const resolution = yield* config.resolution
    const [problem] = resolution.problems
    return problem === undefined ? resolution : yield* unavailable(config.profile.name, problem)
  }
)

/** A key's resolved value, with secrets masked, and each layer's part in it. */
export const explainSetting = (
  key: string
): Effect.Effect<Explanation, PolicyUnavailable | SettingNotSet, ProfileConfig> =>
  Effect.gen(function* () {
    const explanation = explain(yield* availableResolution, key)
    return explanation ?? (yield* new SettingNotSet({ key, declared: false, suggestion: suggestKey(keyFor(key)) }))
  })
