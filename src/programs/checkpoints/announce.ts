/** Tells the person what was saved, by the means of each surface. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import { describeSaved } from "../../domain/checkpoints/words.js"
import { Notices } from "../../services/Notices.js"

export interface Saved {
  readonly id: string
  /** What was saved, and the command that brings it back. */
  readonly notice: string
}

/** It is no authority, so it may have a default. */
class Listener extends Context.Reference<Listener>()("hermes/SavedListener", {
  defaultValue: (): ((saved: Saved) => void) | undefined => undefined
}) {}

export const announce = (checkpoint: Checkpoint, profile: string): Effect.Effect<void, never, Notices> =>
  Effect.flatMap(Listener, (listen) => {
    const notice = describeSaved(checkpoint, profile)
    return listen === undefined
      ? Effect.flatMap(Notices, ({ inform }) => inform(notice))
      : Effect.sync(() => listen({ id: checkpoint.id, notice }))
  })

/** Gives the checkpoints of an effect's commands to the caller, who then shows them. */
export const collectSaved = <A, E, R>(
  effect: Effect.Effect<A, E, R>
): Effect.Effect<{ readonly result: A; readonly saved: ReadonlyArray<Saved> }, E, R> =>
  Effect.suspend(() => {
    const saved: Array<Saved> = []
    return effect.pipe(
      Effect.provideService(Listener, (each) => void saved.push(each)),
      Effect.map((result) => ({ result, saved }))
    )
  })
