/** An entry of the inbox whose turn has come. Here it gets its profile's authority and its chat's session. */

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import type { Destination, ReplyPart } from "../../domain/gateway/ReplyPart.js"
import { textParts } from "../../domain/gateway/ReplyPart.js"
import {
  eventWaitedTooLong,
  eventWasCut,
  longestWaitMillis,
  turnWasCut,
  waitedTooLong
} from "../../domain/gateway/restartNotices.js"
import type { ChatState } from "../../services/agent/Conversations.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { InboundEvent, InboundMessage } from "../../services/gateway/Adapter.js"
import { ChatOrigin } from "../../services/gateway/ChatOrigin.js"
import { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { InboxEntry } from "../../services/gateway/MessageStore.js"
import { MessageStore } from "../../services/gateway/MessageStore.js"
import { Outbox } from "../../services/gateway/Outbox.js"
import { newConversationId } from "../agent/conversations.js"
import { runTurn } from "../agent/runTurn.js"
import { withHistory } from "../agent/withHistory.js"
import { replyParts } from "../media/sendReply.js"
import { withSession } from "../terminal/withSession.js"
import { admit } from "./admit.js"
import { answerMessage, hookContext } from "./answerMessage.js"
import type { Connections } from "./Connections.js"
import { commandIn } from "./chatCommands.js"
import { openDraft, removeDraft } from "./Draft.js"
import type { Failure } from "./inProfile.js"
import { explainingDefects, inProfile, logFailure } from "./inProfile.js"
import type { LiveSessions } from "./LiveSessions.js"
import type { Questions } from "./Questions.js"
import type { Work } from "./Queues.js"
import type { Replies } from "./Replies.js"
import type { GatewayServices, InProfile, RoutedMessage } from "./RoutedMessage.js"

export interface QueuedTurn extends Work {
  readonly entry: InboxEntry
}

export interface TurnContext {
  readonly questions: Questions
  readonly sessions: LiveSessions
  readonly connections: Connections
  readonly replies: Replies
}

type Answering = Effect.Effect<ReadonlyArray<ReplyPart>, Failure, InProfile>

/** There is none for an event whose result is only logged. */
export const destinationOf = ({ bot, inbound }: InboxEntry): Destination | undefined =>
  inbound.kind === "message"
    ? { bot, origin: inbound.origin, replyContext: inbound.replyContext }
    : inbound.deliver && { target: inbound.deliver }

/** Puts the replies in the entry's place, and waits until they have been tried. */
const finish = (
  { replies }: TurnContext,
  entry: InboxEntry,
  parts: ReadonlyArray<ReplyPart>
): Effect.Effect<void, Failure, InProfile> => {
  const to = destinationOf(entry)
  return to === undefined
    ? Effect.flatMap(MessageStore, ({ post }) => post([], entry.id))
    : Effect.flatMap(replies.post(to, parts, entry.id), Effect.ignore)
}

const isStale = ({ receivedAt }: InboxEntry): Effect.Effect<boolean> =>
  Effect.map(Clock.currentTimeMillis, (now) => now - receivedAt > longestWaitMillis)

const logged = (text: string): Answering => Effect.as(logFailure({ message: text }), textParts(text))

const cutNotice = ({ inbound }: InboxEntry): Answering =>
  inbound.kind === "event"
    ? logged(eventWasCut(inbound.route))
    : Effect.as(
        logFailure({
          message: `A turn in chat ${inbound.origin.chat} on ${inbound.origin.platform} was cut off, and is not run again.`
        }),
        textParts(turnWasCut(inbound.text))
      )

const stateOf = Effect.fnUntraced(function* (
  routed: RoutedMessage
): Effect.fn.Return<ChatState, ConversationsFailed, InProfile> {
  const { ofChat, setChat } = yield* Conversations
  const stored = yield* ofChat(routed.chat)
  if (stored !== undefined) return stored
  const state = { id: yield* newConversationId, yolo: false }
  yield* setChat(routed.chat, state)
  yield* (yield* GatewayHooks).emit("session:start", hookContext(routed, state.id))
  return state
})

const takeMessage = (
  { questions, sessions, connections, replies }: TurnContext,
  { profile, entry }: QueuedTurn,
  message: InboundMessage
): Answering =>
  Effect.gen(function* () {
    const origin = message.origin as RoutedMessage["origin"]
    const { bot, queue: chat, receivedAt } = entry
    const sender = { bot, origin, replyContext: message.replyContext }
    const routed: RoutedMessage = { profile, bot, chat, origin, receivedAt, line: connections.lineTo(sender) }
    // The sender may have lost their access while this waited.
    if (!(yield* admit(origin))) return []
    const was = yield* (yield* MessageStore).start(entry.id)
    if (was === "gone") return []
    const state = yield* stateOf(routed)
    if (was === "started") {
      yield* Effect.all([(yield* Conversations).unlock(state.id), removeDraft(routed.line, entry.draft)])
      return yield* cutNotice(entry)
    }
    if (yield* isStale(entry)) return textParts(waitedTooLong(message.text))

    const { redact } = yield* (yield* ProfileConfig).resolution
    const invocation = commandIn(message.text)
    const draft = yield* openDraft(routed.line, entry.id)
    const ask = questions.approverFor(routed, redact)
    const work = Effect.gen(function* () {
      if (invocation?.command.run === undefined)
        return yield* answerMessage(routed, state.id, message, draft, (parts) =>
          Effect.flatMap(replies.post(sender, parts), Effect.ignore)
        )
      const { command, argument } = invocation
      const [name] = command.names
      const context = { ...hookContext(routed, state.id), command: name, args: argument }
      yield* (yield* GatewayHooks).emit(`command:${name}`, context)
      return textParts(yield* invocation.command.run(routed, state, argument))
    })
    return yield* work.pipe(
      Effect.provideService(ChatOrigin, origin),
      withSession({
        ...state,
        surface: origin.platform,
        user: `${origin.platform}:${origin.user}`,
        approver: (request) => draft.hiding(ask(request))
      }),
      sessions.using(state.id),
      Effect.flatMap(draft.settle)
    )
  }).pipe(
    Effect.scoped,
    explainingDefects,
    Effect.catchAll((failure) => Effect.as(logFailure(failure), textParts(`⚠ ${failure.message}`)))
  )

/** A webhook has no conversation, and nobody to ask. */
const takeEvent = (entry: InboxEntry, { route, text, deliver, isRelayed }: InboundEvent): Answering =>
  Effect.gen(function* () {
    const { inform } = yield* GatewayLog
    const toLog = (result: string): Answering => Effect.as(inform(`The webhook '${route}' ended with: ${result}`), [])
    // Relaying runs nothing, so it cannot be cut off.
    if (isRelayed) return deliver === undefined ? yield* toLog(text) : textParts(text)
    const was = yield* (yield* MessageStore).start(entry.id)
    if (was !== "waiting") return was === "gone" ? [] : yield* cutNotice(entry)
    if (yield* isStale(entry)) return yield* logged(eventWaitedTooLong(route))
    // No tokens are spent on a result that has nowhere to go.
    if (deliver !== undefined) yield* Effect.scoped((yield* Outbox).lineTo(deliver))
    const { reply, notice } = yield* withHistory([])(runTurn(route, text))
    const stopped = notice === undefined ? [] : yield* logged(`The webhook '${route}' was stopped. ${notice}`)
    return deliver === undefined ? yield* toLog(reply) : [...(yield* replyParts(reply)), ...stopped]
  }).pipe(
    withSession({ surface: "webhook", user: `webhook:${route}` }),
    explainingDefects,
    Effect.catchAll(({ message }) =>
      Effect.as(logFailure({ message: `The webhook '${route}' failed: ${message}` }), [])
    )
  )

export const takeTurn = (context: TurnContext, turn: QueuedTurn): Effect.Effect<void, never, GatewayServices> => {
  const { profile, entry } = turn
  const answer =
    entry.inbound.kind === "event" ? takeEvent(entry, entry.inbound) : takeMessage(context, turn, entry.inbound)
  return inProfile(
    profile,
    Effect.flatMap(answer, (parts) => finish(context, entry, parts))
  )
}

/** For a turn that this gateway has interrupted, because it must stop. */
export const reportCut = (
  context: TurnContext,
  { profile, entry }: QueuedTurn
): Effect.Effect<void, never, GatewayServices> =>
  entry.inbound.kind === "event" && entry.inbound.isRelayed
    ? Effect.void
    : inProfile(
        profile,
        Effect.flatMap(cutNotice(entry), (parts) => finish(context, entry, parts))
      )
