import * as Effect from "effect/Effect"
import { Conversations } from "../../services/agent/Conversations.js"
import type { ChatEffect } from "./ChatState.js"
import { oneLine, say } from "./ChatState.js"

/** The last few things that were said. */
export const recap = (id: string): ChatEffect =>
  Effect.gen(function* () {
    const messages = yield* (yield* Conversations).messages(id)
    const said = messages.flatMap((message) =>
      message.role === "tool" || message.text.trim() === ""
        ? []
        : [`${message.role === "user" ? "❯" : " "} ${oneLine(message.text, 150)}`]
    )
    yield* say([`Resumed ${id}, with ${messages.length} messages.`, ...said.slice(-4)].join("\n"), "dim")
  })
