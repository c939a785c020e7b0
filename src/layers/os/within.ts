/**
 * Waiting on the outside world. These use real time, and also end inside a finalizer, where `Effect.timeout` cannot
 * interrupt what it waits for.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

export const longestTimer: number = 2 ** 31 - 1

/** The promise's value, unless `millis` pass first. */
export const within = <A>(promise: Promise<A>, millis: number): Effect.Effect<Option.Option<A>> =>
  Effect.async((resume) => {
    const timer = setTimeout(() => resume(Effect.succeedNone), Math.min(millis, longestTimer))
    void promise.then((value) => {
      clearTimeout(timer)
      resume(Effect.succeed(Option.some(value)))
    })
    return Effect.sync(() => clearTimeout(timer))
  })

export const pause = (millis: number): Effect.Effect<void> => Effect.asVoid(within(new Promise(() => {}), millis))

/** For code that is not Effect's: the promise's value, or nothing after `millis`. The wait keeps no process alive. */
export const atMost = <A>(promise: Promise<A>, millis: number): Promise<A | undefined> =>
  Promise.race([promise, new Promise<undefined>((resolve) => setTimeout(() => resolve(undefined), millis).unref())])
