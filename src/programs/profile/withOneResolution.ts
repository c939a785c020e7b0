import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

/**
 * Looks at the profile's files once, for a step that reads its settings many times. It is only for one that describes:
 * whatever waits, acts or starts something must see a later edit.
 */
export const withOneResolution = <A, E, R>(
  step: Effect.Effect<A, E, R>
): Effect.Effect<A, E, R | ProfileConfig | TerminalScope> =>
  Effect.gen(function* () {
    const [config, terminal] = [yield* ProfileConfig, yield* TerminalScope]
    const [resolution, policy] = [Effect.succeed(yield* config.resolution), yield* Effect.exit(terminal.policy)]
    const fixed = Context.make(ProfileConfig, { ...config, resolution })
    return yield* Effect.provide(step, Context.add(fixed, TerminalScope, { ...terminal, policy }))
  })
