import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import type { Conversation } from "../../domain/agent/Message.js"
import { visible } from "../../domain/text/visible.js"
import { Conversations } from "../../services/agent/Conversations.js"

/** Ten hexadecimal digits. They keep things apart, and are no secret. */
export const uniqueDigits: Effect.Effect<string> = Effect.map(Random.nextIntBetween(0, 16 ** 10), (number) =>
  number.toString(16).padStart(10, "0")
)

/** As Hermes Agent names them, with more digits, since a gateway starts many in a second. */
export const newConversationId: Effect.Effect<string> = Effect.zipWith(
  Clock.currentTimeMillis,
  uniqueDigits,
  (now, digits) => `${new Date(now).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "_")}_${digits}`
)

/** By its id, the start of that, or `last`. With `chat`, only among that chat's own. */
export const findConversation = Effect.fnUntraced(function* (
  wanted: string,
  chat?: string
): Effect.fn.Return<Conversation, { readonly _tag: string; readonly message: string }, Conversations> {
  const all = yield* (yield* Conversations).list(chat)
  const [first, second] = /^(last|latest)$/.test(wanted)
    ? all.slice(0, 1)
    : all.filter(({ id }) => id.startsWith(wanted))
  if (first !== undefined && second === undefined) return first
  const none = `No stored session of this ${chat === undefined ? "profile" : "chat"}`
  return yield* Effect.fail({
    _tag: "SessionNotFound",
    message: `${first === undefined ? none : "More than one session"} matches '${visible(wanted.slice(0, 40))}'. /resume in a chat lists them.`
  })
})
