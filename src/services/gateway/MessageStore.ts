import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import type { Destination, ReplyPart } from "../../domain/gateway/ReplyPart.js"
import type { ProfileConfig } from "../config/ProfileConfig.js"
import type { InboundEvent, InboundMessage } from "./Adapter.js"

/** A message or an event that was accepted, and has not been answered yet. */
export interface InboxEntry {
  /** The same when the platform delivers it again. */
  readonly id: string
  /** Entries of one queue are answered in order. For a message, it names the conversation. */
  readonly queue: string
  /** The profile whose bot received it. */
  readonly bot: string
  readonly receivedAt: number
  readonly inbound: InboundMessage | InboundEvent
  /** The message that showed its turn's progress last. */
  readonly draft?: string
}

export interface OutboxEntry {
  readonly id: string
  readonly storedAt: number
  readonly to: Destination
  readonly part: ReplyPart
}

type Stored<A> = Effect.Effect<A, ConversationsFailed, ProfileConfig>

/** The inbox and outbox of the profile that a call is made in. Each call is whole, and on disk when it returns. Callers redact. */
export class MessageStore extends Context.Tag("hermes/MessageStore")<
  MessageStore,
  {
    /** False, and nothing is stored, if that id was seen in the last week. */
    readonly accept: (entry: InboxEntry) => Stored<boolean>
    /** The same for a message that waits in no queue. If it is new, the entries of the queue `empties` are removed. */
    readonly note: (id: string, empties?: string) => Stored<boolean>
    /** Marks an entry as started, and gives what it was before. Only `waiting` may be run. */
    readonly start: (id: string) => Stored<"waiting" | "started" | "gone">
    readonly setDraft: (id: string, draft: string) => Stored<void>
    /** Stores replies, in place of the inbox's entry `answers`. False, and nothing is stored, if that is gone. */
    readonly post: (replies: ReadonlyArray<OutboxEntry>, answers?: string) => Stored<boolean>
    readonly removeReply: (id: string) => Stored<void>
    /** Each the oldest first. */
    readonly unfinished: Stored<{
      readonly inbox: ReadonlyArray<InboxEntry>
      readonly outbox: ReadonlyArray<OutboxEntry>
    }>
  }
>() {}
