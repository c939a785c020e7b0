import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { ToolLimits } from "../../domain/agent/toolsets.js"
import type { Surface } from "../../domain/approvals/Approval.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { Browsers } from "../../services/browser/Browsers.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"

export interface SessionOptions {
  readonly id?: string | undefined
  /** Asks a person about a risky command. Absent means that there is nobody to ask. */
  readonly approver?: Ask | undefined
  /** With nobody to ask, it chooses the setting that answers. Default: `library`, which refuses. */
  readonly surface?: Surface | undefined
  /** Who is behind the session, for the audit log. */
  readonly user?: string | undefined
  /** Skips the questions, for this effect. It lifts neither the floor, nor `approvals.deny`, nor a pin. */
  readonly yolo?: boolean | undefined
  /** Takes tools away from those that the surface has. */
  readonly limits?: ToolLimits | undefined
}

const end = (id: string | symbol, profile?: string): Effect.Effect<void, never, SandboxPool | Grants> =>
  Effect.gen(function* () {
    // A program that only runs commands need not provide browsers.
    const browsers = yield* Effect.serviceOption(Browsers)
    if (browsers._tag === "Some") yield* browsers.value.end(id, profile)
    yield* (yield* SandboxPool).end(id, profile)
    yield* (yield* Grants).end(id, profile)
  })

/**
 * Runs an effect in a session, whose commands share a working directory, exports, approvals and background processes.
 * With no `id`, the session ends with the effect. With one, it goes on in the next `withSession` of that id and
 * profile, until `endSession` or the end of the process.
 */
export const withSession =
  (options: SessionOptions = {}) =>
  <A, E, R>(
    effect: Effect.Effect<A, E, R>
  ): Effect.Effect<A, E, Exclude<Exclude<R, Session>, Approver> | SandboxPool | Grants> =>
    Effect.suspend(() => {
      const { approver, surface = "library", user, yolo = false, limits } = options
      const id = options.id ?? Symbol()
      const services = Context.make(Session, { id, surface, user, yolo, limits })
      const inSession = Effect.provide(effect, Context.add(services, Approver, { ask: approver })) as Effect.Effect<
        A,
        E,
        Exclude<Exclude<R, Session>, Approver>
      >
      return options.id === undefined ? Effect.ensuring(inSession, end(id)) : inSession
    })

/** Ends a session in every profile, also in one that has been deleted since. */
export const endEverywhere = (id: string): Effect.Effect<void, never, SandboxPool | Grants> => end(id)

/** Ends the current profile's session of that id, with its approvals and every process that it started. */
export const endSession = (id: string): Effect.Effect<void, never, SandboxPool | Grants | ProfileConfig> =>
  Effect.flatMap(ProfileConfig, ({ profile }) => end(id, profile.name))
