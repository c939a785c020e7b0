/** What a socket pushed and the gateway has not taken yet. It outlives a connection, and is bounded. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Queue from "effect/Queue"
import type { Inbound, Receiver } from "../../../services/gateway/Adapter.js"
import { Notices } from "../../../services/Notices.js"

export interface BacklogItem {
  /** It runs once. `undefined` is nothing for the gateway. */
  readonly read: Effect.Effect<Inbound | undefined, { readonly message: string }>
  /** Runs once the item needs no second delivery. */
  readonly settle?: () => void
}

export interface Backlog {
  readonly push: (arrival: BacklogItem) => void
  readonly drain: (receiver: Receiver) => Effect.Effect<never>
}

const capacity = 500

export const makeBacklog = (platform: string): Effect.Effect<Backlog, never, Notices> =>
  Effect.gen(function* () {
    const { inform } = yield* Notices
    const arrivals = yield* Queue.dropping<BacklogItem>(capacity)
    const held = new Map<Inbound, BacklogItem>()
    let dropped = 0

    const hold = (arrival: BacklogItem): Effect.Effect<void> =>
      arrival.read.pipe(
        Effect.andThen((item) => {
          if (item === undefined) arrival.settle?.()
          else if (held.size < capacity) held.set(item, arrival)
          else dropped++
        }),
        Effect.catchAll(({ message }) => inform(`A message was dropped. ${message}`)),
        Effect.catchAllDefect(() => inform(`${platform}: an event of an unknown shape was dropped.`))
      )

    /** One that is refused does not hold up the rest: the answer that makes room may be among them. */
    const step = ({ receive }: Receiver): Effect.Effect<void> =>
      Effect.gen(function* () {
        // A timeout around `take` could lose the arrival that comes as it ends.
        if (held.size > 0 && (yield* Queue.size(arrivals)) <= 0) yield* Effect.sleep("250 millis")
        const next = yield* held.size > 0 ? Queue.poll(arrivals) : Effect.asSome(Queue.take(arrivals))
        if (Option.isSome(next)) yield* hold(next.value)
        for (const [item, { settle }] of held) {
          if (!(yield* receive(item))) continue
          held.delete(item)
          settle?.()
        }
        if (dropped > 0 && held.size === 0) {
          yield* inform(`${platform}: ${dropped} messages were dropped while the gateway had no room.`)
          dropped = 0
        }
      })

    return {
      push: (arrival) => {
        if (!Queue.unsafeOffer(arrivals, arrival)) dropped++
      },
      drain: (receiver) => Effect.forever(step(receiver))
    }
  })
