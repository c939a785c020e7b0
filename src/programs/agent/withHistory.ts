import * as Effect from "effect/Effect"
import type { Message } from "../../domain/agent/Message.js"
import { Conversations } from "../../services/agent/Conversations.js"

/** Runs a turn that goes on from `history` and stores nothing, for a caller that keeps its own record. */
export const withHistory =
  (history: ReadonlyArray<Message>) =>
  <A, E, R>(turn: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Conversations> =>
    Effect.updateService(turn, Conversations, (stored) => ({
      ...stored,
      messages: () => Effect.succeed(history),
      exclusively: () => (each) => each,
      append: () => Effect.void,
      setYolo: () => Effect.void
    }))
