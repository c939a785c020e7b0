import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { traced } from "../telemetry/metrics.js"
import { startOnHost } from "./assess.js"

/** Saves the whole project, if its files are the host's. The turn ends with the scope. It goes on if saving fails. */
export const turnCheckpoint = (
  text: string
): Effect.Effect<void, never, Checkpoints | TerminalScope | SecretScope | Session | Notices | Scope.Scope> =>
  Effect.gen(function* () {
    const [policy, store, { id }] = [yield* (yield* TerminalScope).policy, yield* Checkpoints, yield* Session]
    const directory = policy.checkpoints.isEnabled ? startOnHost(policy) : undefined
    const project = directory && (yield* store.projectAt(directory, policy.checkpoints.surroundings))
    if (!project) return
    const command = (yield* (yield* SecretScope).redact(text)).slice(0, 200)
    const label = { kind: "turn", command, session: typeof id === "string" ? id : null, project } as const
    const checkpoint = yield* store.saveProject(label, policy.checkpoints)
    yield* Effect.addFinalizer(() => store.finish(checkpoint))
  }).pipe(
    Effect.catchTags({
      // The tool fails for the same reason, and says so.
      PolicyUnavailable: () => Effect.void,
      CheckpointFailed: ({ reason }) =>
        Effect.flatMap(Notices, ({ warn }) =>
          warn(`The project was not saved, so /rollback cannot take this turn back. ${reason}`)
        )
    }),
    traced("checkpoint")
  )
