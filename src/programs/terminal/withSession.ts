import * as Effect from "effect/Effect"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"

/**
 * Runs an effect in a session, whose commands share a working directory, exports and background processes.
 * With no `id`, the session ends with the effect. With one, it goes on in the next `withSession` of that id and
 * profile, until `endSession` or the end of the process.
 */
export const withSession =
  (options: { readonly id?: string } = {}) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, Exclude<R, Session> | SandboxPool> =>
    Effect.flatMap(SandboxPool, (pool) => {
      const id = options.id ?? Symbol()
      const inSession = Effect.provideService(effect, Session, { id })
      return options.id === undefined ? Effect.ensuring(inSession, pool.end(id)) : inSession
    })

/** Ends the current profile's session of that id, and every process that it started. */
export const endSession = (id: string): Effect.Effect<void, never, SandboxPool | ProfileConfig> =>
  Effect.flatMap(Effect.all([SandboxPool, ProfileConfig]), ([pool, { profile }]) => pool.end(id, profile.name))
