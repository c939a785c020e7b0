import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { ifTraced } from "../../services/ifTraced.js"

/** All that a span is told of a step's error. */
class StepFailed<E> extends Error {
  readonly #error: E

  constructor(error: E) {
    super(Predicate.hasProperty(error, "_tag") ? String(error._tag) : "failed")
    this.#error = error
  }

  original(): E {
    return this.#error
  }
}

/** A span for a step in the pool. Its error may quote a secret until the caller redacts it, so the span gets only its tag. */
export const inSpan =
  (name: string, attributes: Readonly<Record<string, string>> = {}) =>
  <A, E, R>(step: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    ifTraced(
      () =>
        step.pipe(
          Effect.mapErrorCause(Cause.map((error) => new StepFailed(error))),
          Effect.withSpan(`hermes.${name}`, { attributes, captureStackTrace: false }),
          Effect.mapErrorCause(Cause.map((failed) => Cause.originalError(failed).original()))
        ),
      step
    )
