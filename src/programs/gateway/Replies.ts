/** The outbox at work. A reply is stored, then sent, then removed, in order within its chat. */
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import { mapTexts } from "../../domain/agent/Message.js"
import { mayPass, PlatformFailed } from "../../domain/gateway/Platform.js"
import type { Destination, ReplyPart } from "../../domain/gateway/ReplyPart.js"
import { longestWaitMillis, sentAgain } from "../../domain/gateway/restartNotices.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { OutboxEntry } from "../../services/gateway/MessageStore.js"
import { MessageStore } from "../../services/gateway/MessageStore.js"
import { Outbox } from "../../services/gateway/Outbox.js"
import { sendPart } from "../media/sendReply.js"
import { withProfile } from "../profile/withProfile.js"
import { withSession } from "../terminal/withSession.js"
import type { Connections } from "./Connections.js"
import type { Failure } from "./inProfile.js"
import { explainingDefects } from "./inProfile.js"
import type { GatewayServices, InProfile } from "./RoutedMessage.js"

/** It ends when each part has been tried once. A failure has been logged. */
export type Tried = Effect.Effect<void, Failure>

export interface Replies {
  /** `answers` is the inbox's entry that they replace. If another has answered it, nothing is sent. */
  readonly post: (
    to: Destination,
    parts: ReadonlyArray<ReplyPart>,
    answers?: string
  ) => Effect.Effect<Tried, never, ProfileConfig>
  /** Takes up an entry that an earlier process stored. */
  readonly resume: (profile: string, entry: OutboxEntry) => void
  readonly waitingFor: (profile: string, to: Destination) => number
  /** What is left then waits for its platform. */
  readonly allTried: Effect.Effect<void>
}

interface Waiting {
  readonly entry: OutboxEntry
  readonly tried: Deferred.Deferred<void, Failure> | undefined
  readonly progress: { sent: number }
  mayHaveArrived: boolean
  isMarked?: boolean
}

/** What waits for one chat. Only the first is ever in flight. */
interface ChatQueue {
  readonly profile: string
  readonly waiting: Array<Waiting>
  /** Ends the wait after a failure. */
  readonly wake: Effect.Latch
}

const mostInChat = 1000
const longestRetrySeconds = 300

const keyOf = (profile: string, to: Destination): string => {
  const { platform, chat, thread } = "target" in to ? to.target : to.origin
  return JSON.stringify([profile, "target" in to ? "" : to.bot, platform, chat, thread])
}

const report = ({ tried }: Waiting, failure: Failure | undefined): void => {
  if (tried !== undefined) Deferred.unsafeDone(tried, failure === undefined ? Effect.void : Effect.fail(failure))
}

export const makeReplies = Effect.fnUntraced(function* (
  connections: Connections,
  serves: (profile: string) => boolean
): Effect.fn.Return<Replies, never, GatewayServices | Scope.Scope> {
  const [store, { warn }] = [yield* MessageStore, yield* GatewayLog]
  const logFailure = ({ message }: Failure): Effect.Effect<void, never, ProfileConfig> => warn(message)
  const fork = yield* FiberSet.makeRuntime<GatewayServices, void, never>()
  const queues = new Map<string, ChatQueue>()
  const sending = new Set<ChatQueue>()
  const idle = yield* Effect.makeLatch(true)

  const setSending = (queue: ChatQueue, isSending: boolean): void => {
    if (isSending) sending.add(queue)
    else sending.delete(queue)
    if (sending.size === 0) idle.unsafeOpen()
    else idle.unsafeClose()
  }

  const send = (waiting: Waiting): Effect.Effect<void, Failure, InProfile> =>
    Effect.gen(function* () {
      const { entry, progress, mayHaveArrived } = waiting
      const { to, part, storedAt } = entry
      if ((yield* Clock.currentTimeMillis) - storedAt > longestWaitMillis)
        return yield* Effect.fail({ message: "A reply could not be sent for a day, and is given up." })
      const line = "target" in to ? yield* (yield* Outbox).lineTo(to.target) : connections.lineTo(to)
      // A long text goes on where it broke off, so it must then stay the same.
      if (progress.sent === 0) waiting.isMarked = mayHaveArrived
      yield* sendPart(
        line,
        waiting.isMarked && "text" in part ? { ...part, text: `${sentAgain}\n\n${part.text}` } : part,
        progress
      )
    }).pipe(Effect.scoped, withSession(), explainingDefects)

  /** False when the platform cannot take it now. */
  const sendFirst = (queue: ChatQueue, first: Waiting, isRetry: boolean): Effect.Effect<boolean, never, InProfile> =>
    Effect.gen(function* () {
      const failure = yield* Effect.match(send(first), { onSuccess: () => undefined, onFailure: (error) => error })
      if (failure instanceof PlatformFailed && mayPass(failure)) {
        const kept = { message: `${failure.message} The reply is kept, and tried again for a day.` }
        first.mayHaveArrived = true
        for (const each of queue.waiting) report(each, kept)
        return yield* Effect.as(isRetry ? Effect.void : logFailure(kept), false)
      }
      if (failure !== undefined) yield* logFailure(failure)
      report(first, failure)
      // Before the next is sent, so that after a kill only the first is in doubt.
      yield* Effect.catchAll(store.removeReply(first.entry.id), logFailure)
      queue.waiting.shift()
      return true
    })

  const work = (key: string, queue: ChatQueue): Effect.Effect<void, never, GatewayServices> =>
    Effect.gen(function* () {
      for (let failures = 0, [first] = queue.waiting; first !== undefined; [first] = queue.waiting) {
        queue.wake.unsafeClose()
        const isSent = yield* Effect.option(withProfile(queue.profile)(sendFirst(queue, first, failures > 0)))
        if (isSent._tag === "None") break
        failures = isSent.value ? 0 : failures + 1
        if (isSent.value) continue
        setSending(queue, false)
        yield* Effect.timeoutOption(
          queue.wake.await,
          Duration.seconds(Math.min(longestRetrySeconds, 2 ** (failures - 1)))
        )
        // The rest is then for the gateway that serves it next.
        if (!serves(queue.profile)) break
        setSending(queue, true)
      }
      queues.delete(key)
      setSending(queue, false)
      for (const each of queue.waiting) report(each, { message: "This gateway no longer serves the profile." })
    })

  const enqueue = (profile: string, waiting: Omit<Waiting, "progress">): void => {
    const key = keyOf(profile, waiting.entry.to)
    const known = queues.get(key)
    const queue = known ?? { profile, waiting: [], wake: Effect.unsafeMakeLatch() }
    queue.waiting.push({ ...waiting, progress: { sent: 0 } })
    queue.wake.unsafeOpen()
    setSending(queue, true)
    if (known !== undefined) return
    queues.set(key, queue)
    fork(Effect.zipRight(Effect.yieldNow(), work(key, queue)))
  }

  const waitingFor: Replies["waitingFor"] = (profile, to) => queues.get(keyOf(profile, to))?.waiting.length ?? 0

  return {
    waitingFor,
    allTried: idle.await,
    resume: (profile, entry) => {
      const queue = queues.get(keyOf(profile, entry.to))
      if (queue?.waiting.some((each) => each.entry.id === entry.id) !== true)
        enqueue(profile, { entry, tried: undefined, mayHaveArrived: queue === undefined })
    },
    post: (to, parts, answers) =>
      Effect.gen(function* () {
        const { profile, resolution } = yield* ProfileConfig
        const [{ redact }, storedAt] = [yield* resolution, yield* Clock.currentTimeMillis]
        const isFull = parts.length > 0 && waitingFor(profile.name, to) >= mostInChat
        const entries = (isFull ? [] : parts).map((part) => ({
          ...{
            id: crypto.randomUUID(),
            storedAt,
            to: "target" in to ? to : { ...to, ...mapTexts({ replyContext: to.replyContext }, redact) }
          },
          part: "text" in part ? { ...part, text: redact(part.text) } : part
        }))
        // A reply that cannot be stored is still better sent.
        const isOurs = yield* Effect.catchAll(store.post(entries, answers), (error) =>
          Effect.as(logFailure(error), true)
        )
        if (!isOurs) return Effect.void
        if (isFull) {
          const dropped = { message: `A reply was dropped, since ${mostInChat} already wait for that chat.` }
          return yield* Effect.as(logFailure(dropped), Effect.fail(dropped))
        }
        const tries = yield* Effect.forEach(entries, () => Deferred.make<void, Failure>())
        for (const [at, entry] of entries.entries())
          enqueue(profile.name, { entry, tried: tries[at], mayHaveArrived: false })
        return Effect.asVoid(
          Effect.flatMap(
            Effect.forEach(tries, (each) => Effect.either(each)),
            (outcomes) => Effect.all(outcomes)
          )
        )
      }).pipe(Effect.uninterruptible)
  }
})
