/** Long polling. Asking with an offset confirms every update before it, and Telegram then forgets those. */
import * as Effect from "effect/Effect"
import type { Update } from "grammy/types"
import type { User } from "../../../domain/gateway/telegram/incoming.js"
import { originOf, readMessage } from "../../../domain/gateway/telegram/incoming.js"
import type { Connection, Receiver } from "../../../services/gateway/Adapter.js"
import { briefly } from "../bot/askInParts.js"
import { offerByChat } from "../bot/offerByChat.js"
import type { Call } from "./openApi.js"

const pollSeconds = 30

export const makeListen = (call: Call): Connection["listen"] => {
  /** The first update that was not taken. Absent once Telegram has none left, since ids may then start anew. */
  let offset: number | undefined
  /** Those taken and not yet confirmed. Behind one that was refused, they come again, in a batch of at most 100. */
  const taken = new Set<number>()

  const fetchUpdates = (timeout: number, limit: number): ReturnType<typeof call<Array<Update>>> =>
    call(
      (api) =>
        api.getUpdates({
          ...(offset === undefined ? {} : { offset }),
          timeout,
          limit,
          allowed_updates: ["message", "callback_query"]
        }),
      timeout + 15
    )

  const offer = (
    { message, callback_query: press }: Update,
    me: User,
    { receive }: Receiver
  ): Effect.Effect<boolean> => {
    if (press?.message !== undefined && press.data !== undefined) {
      return Effect.zipRight(
        briefly(call((api) => api.answerCallbackQuery(press.id))),
        receive({ kind: "press", origin: originOf(press.message, press.from), value: press.data })
      )
    }
    const read = message && readMessage(message, me)
    return read === undefined
      ? Effect.succeed(true)
      : receive({ ...read, kind: "message", files: read.files.map((file) => ({ name: file.name, reference: file })) })
  }

  /** One that is refused does not hold up the rest: the answer that makes room may be among them. */
  const offerAll = (updates: ReadonlyArray<Update>, me: User, receiver: Receiver): Effect.Effect<void> =>
    Effect.gen(function* () {
      if (updates.length === 0) {
        offset = undefined
        taken.clear()
      }
      yield* offerByChat(
        updates.filter(({ update_id }) => !taken.has(update_id)),
        ({ message, callback_query }) => (message ?? callback_query?.message)?.chat?.id,
        (update) => Effect.map(offer(update, me, receiver), (isTaken) => void (isTaken && taken.add(update.update_id)))
      )
      const isHeld = updates.some(({ update_id }) => {
        if (!taken.delete(update_id)) return true
        offset = update_id + 1
        return false
      })
      if (isHeld) yield* Effect.sleep("1 second")
    })

  const confirm = Effect.suspend(() => (offset === undefined ? Effect.void : briefly(fetchUpdates(0, 1))))

  return (receiver) =>
    Effect.gen(function* () {
      const me = yield* call((api) => api.getMe())
      // Only a poll shows a conflict, so the first returns at once.
      const waiting = yield* fetchUpdates(0, 100)
      yield* receiver.connected(`@${me.username}`)
      yield* offerAll(waiting, me, receiver)
      return yield* Effect.forever(
        Effect.flatMap(fetchUpdates(pollSeconds, 100), (updates) => offerAll(updates, me, receiver))
      )
    }).pipe(Effect.onInterrupt(() => confirm))
}
