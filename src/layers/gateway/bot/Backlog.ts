/** What a socket pushed and the gateway has not taken yet. It outlives a connection, and is bounded. */
import * as Effect from "effect/Effect"
import type { Inbound, Receiver } from "../../../services/gateway/Adapter.js"
import { Notices } from "../../../services/Notices.js"
import { offerByChat } from "./offerByChat.js"

export interface BacklogItem {
  /** It runs once. `undefined` is nothing for the gateway. */
  readonly read: Effect.Effect<Inbound | undefined, { readonly message: string }>
  /** Runs once the item needs no second delivery. */
  readonly settle?: () => void
  /** Runs instead if the item is dropped. */
  readonly giveUp?: () => void
}

export interface Backlog {
  readonly push: (arrival: BacklogItem) => void
  readonly drain: (receiver: Receiver) => Effect.Effect<never>
}

/** A resumed connection brings at once all that came while it was down. */
const capacity = 10_000

const chatOf = ([item]: readonly [Inbound, BacklogItem]): string => (item.kind === "event" ? "" : item.origin.chat)

export const makeBacklog = (platform: string): Effect.Effect<Backlog, never, Notices> =>
  Effect.gen(function* () {
    const { inform } = yield* Notices
    const arrivals = new Set<BacklogItem>()
    const arrived = yield* Effect.makeLatch()
    const held = new Map<Inbound, BacklogItem>()
    let dropped = 0

    const hold = (arrival: BacklogItem): Effect.Effect<void> => {
      const drop = (text: string): Effect.Effect<void> => Effect.andThen(inform(text), () => arrival.giveUp?.())
      return arrival.read.pipe(
        Effect.andThen((item) => void (item === undefined ? arrival.settle?.() : held.set(item, arrival))),
        Effect.catchAll(({ message }) => drop(`A message was dropped. ${message}`)),
        Effect.catchAllDefect(() => drop(`${platform}: an event of an unknown shape was dropped.`)),
        Effect.andThen(() => void arrivals.delete(arrival))
      )
    }

    /** One that is refused does not hold up the rest: the answer that makes room may be among them. */
    const step = ({ receive }: Receiver): Effect.Effect<void> =>
      Effect.gen(function* () {
        arrived.unsafeClose()
        yield* Effect.forEach([...arrivals], hold, { discard: true })
        yield* offerByChat(held, chatOf, ([item, { settle }]) =>
          Effect.map(receive(item), (isTaken) => void (isTaken && held.delete(item) && settle?.()))
        )
        if (dropped > 0 && held.size === 0) {
          yield* inform(`${platform}: ${dropped} messages were dropped while the gateway had no room.`)
          dropped = 0
        }
        yield* held.size > 0 ? Effect.timeoutOption(arrived.await, "250 millis") : arrived.await
      })

    return {
      push: (arrival) => {
        if (arrivals.size + held.size < capacity) arrivals.add(arrival)
        else {
          dropped++
          arrival.giveUp?.()
        }
        arrived.unsafeOpen()
      },
      drain: (receiver) => Effect.forever(step(receiver))
    }
  })
