import * as Effect from "effect/Effect"

/** In order within a chat, and side by side across chats, so that the inbox stores many in one transaction. */
export const offerByChat = <A>(
  items: Iterable<A>,
  chatOf: (item: A) => unknown,
  offer: (item: A) => Effect.Effect<void>
): Effect.Effect<void> => {
  const chats = new Map<unknown, Array<A>>()
  for (const item of items) {
    const chat = chatOf(item)
    if (chats.get(chat)?.push(item) === undefined) chats.set(chat, [item])
  }
  return Effect.forEach(chats.values(), (own) => Effect.forEach(own, offer, { discard: true }), {
    concurrency: "unbounded",
    discard: true
  })
}
