import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Conversation, ConversationsFailed, Message } from "../../domain/agent/Message.js"

export type ChatState = Pick<Conversation, "id" | "yolo">

type Stored<A> = Effect.Effect<A, ConversationsFailed>

/** One profile's stored conversations, and the tokens that they used. Each change is on disk when it returns. Callers redact. */
export class Conversations extends Context.Tag("hermes/Conversations")<
  Conversations,
  {
    /** Those of a gateway's chat, or with none those of the terminal. The newest first. */
    readonly list: (chat?: string) => Stored<ReadonlyArray<Conversation>>
    /** The conversation that a gateway's chat is in. Once it has a message, it belongs to that chat for good. */
    readonly ofChat: (chat: string) => Stored<ChatState | undefined>
    readonly setChat: (chat: string, state: ChatState) => Stored<void>
    /** Empty for one that does not exist. */
    readonly messages: (id: string) => Stored<ReadonlyArray<Message>>
    /** Runs a turn as the conversation's only writer, among all processes. It fails at once if there is another. */
    readonly exclusively: (
      id: string
    ) => <A, E, R>(turn: Effect.Effect<A, E, R>) => Effect.Effect<A, E | ConversationsFailed, R>
    /** Ends the hold of a turn whose process was killed. From another container, that would take half a minute to show. */
    readonly unlock: (id: string) => Effect.Effect<void>
    /** The tokens that each account has used on a day, given as YYYY-MM-DD. */
    readonly spent: (day: string, accounts: ReadonlyArray<string>) => Stored<ReadonlyArray<number>>
    readonly spend: (day: string, accounts: ReadonlyArray<string>, tokens: number) => Stored<void>
    /** The first message creates the conversation. */
    readonly append: (id: string, message: Message) => Stored<void>
    /** It has no effect on one that does not exist. */
    readonly setYolo: (id: string, yolo: boolean) => Stored<void>
    /** Removes the user's last message and all after it. False when there is none. */
    readonly undo: (id: string) => Stored<boolean>
    readonly remove: (id: string) => Stored<void>
  }
>() {}
