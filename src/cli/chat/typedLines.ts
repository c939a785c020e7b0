/** The lines that the up arrow brings back, in the profile's `runtime/chat-history`. */
import * as Effect from "effect/Effect"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Stdio } from "../../services/Stdio.js"
import type { Chat, ChatEffect } from "./ChatState.js"

export const historyFile: ChatEffect<string> = Effect.map(
  ProfileConfig,
  ({ profile }) => `${profile.directory}/runtime/chat-history`
)

export const rememberLine = (chat: Chat, line: string): ChatEffect =>
  Effect.gen(function* () {
    const kept = redactCommand((yield* (yield* ProfileConfig).resolution).redact(line))
    chat.typed.push(kept)
    yield* (yield* (yield* Stdio).lines).remember(yield* historyFile, kept)
  })

/** Removes the stored session, and what was typed in it. Of an earlier sitting, that is its messages. */
export const deleteSession = (chat: Chat): ChatEffect =>
  Effect.gen(function* () {
    const { messages, remove } = yield* Conversations
    const earlier = (yield* messages(chat.id)).flatMap((each) => (each.role === "user" ? redactCommand(each.text) : []))
    yield* remove(chat.id)
    yield* (yield* (yield* Stdio).lines).forget(yield* historyFile, [...earlier, ...chat.typed])
  })
