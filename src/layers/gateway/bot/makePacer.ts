import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Address } from "../../../domain/gateway/Platform.js"

/** The least milliseconds between two drafts. Both leave room under the platform's limits for whole replies. */
export interface Pace {
  readonly inChat: (to: Address) => number
  readonly inAll: number
}

const until = (time: number): Effect.Effect<void> =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => (time > now ? Effect.sleep(time - now) : Effect.void))

/** The result waits for a chat's turn. Those who leave early use up nothing. */
export const makePacer = ({ inChat, inAll }: Pace): ((to: Address) => Effect.Effect<void>) => {
  const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)
  const nextInChat = new Map<string, number>()
  let next = 0

  const take = (to: Address): Effect.Effect<boolean> =>
    Effect.gen(function* () {
      yield* until(next)
      const now = yield* Clock.currentTimeMillis
      for (const [chat, time] of nextInChat) if (time <= now) nextInChat.delete(chat)
      if (nextInChat.has(to.chat)) return false
      nextInChat.set(to.chat, now + inChat(to))
      next = now + inAll
      return true
    }).pipe(oneAtATime)

  return (to) =>
    Effect.gen(function* () {
      do yield* until(nextInChat.get(to.chat) ?? 0)
      while (!(yield* take(to)))
    })
}
