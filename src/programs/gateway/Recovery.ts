/** Takes up what an earlier gateway left in a profile's inbox and outbox, ahead of anything new. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Destination, Sender } from "../../domain/gateway/ReplyPart.js"
import { longestWaitMillis } from "../../domain/gateway/restartNotices.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { InboxEntry, OutboxEntry } from "../../services/gateway/MessageStore.js"
import { MessageStore } from "../../services/gateway/MessageStore.js"
import type { Dispatcher } from "./dispatch.js"
import { profileOfChat, queueTurn } from "./dispatch.js"
import type { Failure } from "./inProfile.js"
import { inProfile } from "./inProfile.js"
import type { GatewayServices, InProfile } from "./RoutedMessage.js"
import { destinationOf } from "./takeTurn.js"

export interface Recovery {
  /** Call it before the profile is served. */
  readonly load: (profile: string) => Effect.Effect<void, never, GatewayServices>
  /** Queues the entries whose bot has opened. Call it before that bot listens. */
  readonly resume: Effect.Effect<void, never, GatewayServices>
}

type Entry = InboxEntry | OutboxEntry

/** How long an entry waits for a bot that does not come back. */
const longestWithoutBot = 7 * longestWaitMillis

const senderOf = (entry: Entry): Sender | undefined => {
  const to: Destination | undefined = "to" in entry ? entry.to : destinationOf(entry)
  return to === undefined || "target" in to ? undefined : to
}

const discard = (entry: Entry, why: string): Effect.Effect<void, Failure, InProfile> =>
  Effect.gen(function* () {
    const { post, removeReply } = yield* MessageStore
    yield* "to" in entry ? removeReply(entry.id) : post([], entry.id)
    yield* (yield* GatewayLog).warn(`A stored ${"to" in entry ? "reply" : "message"} was dropped: ${why}`)
  })

export const makeRecovery = (dispatcher: Dispatcher): Recovery => {
  const { connections, replies } = dispatcher
  /** By profile: the replies, and then the messages. */
  const left = new Map<string, ReadonlyArray<Entry>>()
  const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)

  const isReady = (entry: Entry): boolean => {
    const sender = senderOf(entry)
    return sender === undefined || connections.reaches(sender)
  }

  const takeUp = Effect.fnUntraced(function* (
    profile: string,
    entry: Entry
  ): Effect.fn.Return<void, Failure, InProfile> {
    const sender = senderOf(entry)
    if (sender !== undefined) {
      if ((yield* profileOfChat(sender.bot, sender.origin)) !== profile)
        return yield* discard(entry, "its chat is now routed to another profile.")
      const { connection, address } = connections.lineTo(sender)
      if (sender.replyContext !== undefined) connection.restore?.(address, sender.replyContext)
    }
    if ("to" in entry) replies.resume(profile, entry)
    else yield* queueTurn(dispatcher, entry)
  })

  const resume = Effect.gen(function* () {
    for (const [profile, entries] of left) {
      const [ready, rest] = [entries.filter(isReady), entries.filter((entry) => !isReady(entry))]
      if (rest.length === 0) left.delete(profile)
      else left.set(profile, rest)
      for (const entry of ready) yield* inProfile(profile, takeUp(profile, entry))
    }
  }).pipe(oneAtATime, Effect.uninterruptible)

  const read = Effect.fnUntraced(function* (profile: string): Effect.fn.Return<void, Failure, InProfile> {
    const { inbox, outbox } = yield* (yield* MessageStore).unfinished
    if (inbox.length + outbox.length === 0) return
    yield* (yield* GatewayLog).inform(`Taking up ${inbox.length} stored messages and ${outbox.length} unsent replies.`)
    const now = yield* Clock.currentTimeMillis
    const isOld = (entry: Entry): boolean =>
      now - ("to" in entry ? entry.storedAt : entry.receivedAt) > longestWithoutBot
    const all = [...outbox, ...inbox]
    left.set(
      profile,
      all.filter((entry) => !isOld(entry))
    )
    yield* Effect.forEach(all.filter(isOld), (entry) => discard(entry, "it is over a week old."), { concurrency: 64 })
  })

  return { resume, load: (profile) => Effect.zipRight(inProfile(profile, read(profile)), resume) }
}
