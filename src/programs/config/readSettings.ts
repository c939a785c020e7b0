import * as Effect from "effect/Effect"
import { SettingNotSet } from "../../domain/config/errors.js"
import type { Explanation } from "../../domain/config/explain.js"
import { explain, keyFor } from "../../domain/config/explain.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { suggestKey } from "../../domain/config/suggest.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { unavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"

/** The resolution that commands would run under. A broken profile shows no values, since none of them would run. */
export const availableResolution: Effect.Effect<Resolution, PolicyUnavailable, ProfileConfig> = Effect.gen(
  function* () {
    const config = yield* ProfileConfig
    const resolution = yield* config.resolution
    const [problem] = resolution.problems
    return problem === undefined ? resolution : yield* unavailable(config.profile.name, problem)
  }
)

/** The same for showing settings, which a broken managed file does not stop. It is said, and nothing runs meanwhile. */
export const shownResolution: Effect.Effect<Resolution, PolicyUnavailable, ProfileConfig | Notices> = Effect.gen(
  function* () {
    const resolution = yield* (yield* ProfileConfig).resolution
    const { problems, managed } = resolution
    if (!problems.every(({ file }) => managed.problems.some((problem) => problem.file === file)))
      return yield* availableResolution
    const { warn } = yield* Notices
    for (const problem of problems)
      yield* warn(`no command runs until your administrator fixes this: ${describeProblem(problem)}`)
    return resolution
  }
)

export const explainIn = (resolution: Resolution, key: string): Effect.Effect<Explanation, SettingNotSet> => {
  const explanation = explain(resolution, key)
  return explanation === undefined
    ? new SettingNotSet({ key, declared: false, suggestion: suggestKey(keyFor(key)) })
    : Effect.succeed(explanation)
}

/** A key's resolved value, with secrets masked, and each layer's part in it. */
export const explainSetting = (
  key: string
): Effect.Effect<Explanation, PolicyUnavailable | SettingNotSet, ProfileConfig> =>
  Effect.flatMap(availableResolution, (resolution) => explainIn(resolution, key))
