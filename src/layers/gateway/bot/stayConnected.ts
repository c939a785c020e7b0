import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { BotHttp } from "./BotHttp.js"

/**
 * `session` succeeds when a socket that worked has closed, which both platforms cause routinely, so the next opens at
 * once. Two short sessions in a row fail, and leave the waiting to the gateway. `drain` runs meanwhile.
 */
export const stayConnected = (
  { failed, stopped }: BotHttp,
  session: Effect.Effect<void, PlatformFailed>,
  drain: Effect.Effect<never>
): Effect.Effect<never, PlatformFailed> =>
  Effect.gen(function* () {
    for (let short = 0; short < 2; ) {
      const [lasted] = yield* Effect.timed(session)
      short = Duration.lessThan(lasted, "30 seconds") ? short + 1 : 0
    }
    return yield* failed("the connection keeps closing. Check the network.")
  }).pipe(Effect.raceFirst(drain), Effect.raceFirst(stopped))
