/** From a bot to the inbox: which profile an item is for, whether its sender may talk, and whether it can wait. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { mapTexts } from "../../domain/agent/Message.js"
import { chatKey, listenModeIn } from "../../domain/gateway/bots.js"
import type { Origin } from "../../domain/gateway/Platform.js"
import type { Choice } from "../../domain/gateway/questions.js"
import { answerIn, notAnAnswer } from "../../domain/gateway/questions.js"
import { textParts } from "../../domain/gateway/ReplyPart.js"
import { routeFor, routesOf } from "../../domain/gateway/routes.js"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Inbound, InboundEvent, InboundMessage, InboundPress } from "../../services/gateway/Adapter.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { InboxEntry } from "../../services/gateway/MessageStore.js"
import { MessageStore } from "../../services/gateway/MessageStore.js"
import { sendText } from "../media/sendReply.js"
import { resolutionOf } from "../profile/servedProfiles.js"
import { withProfile } from "../profile/withProfile.js"
import { admit, greetStranger } from "./admit.js"
import type { Connections } from "./Connections.js"
import { commandIn } from "./chatCommands.js"
import type { Failure } from "./inProfile.js"
import { inProfile, logFailure } from "./inProfile.js"
import type { Queues, Work } from "./Queues.js"
import { mostWaitingInQueue } from "./Queues.js"
import type { GatewayServices, InProfile, RoutedMessage } from "./RoutedMessage.js"
import type { QueuedTurn, TurnContext } from "./takeTurn.js"

/** A short reply of our own, which must not wait for a turn or hold up a bot. It is not stored. */
export interface Remark extends Work {
  readonly to: Omit<RoutedMessage, "line">
  /** Absent means what a stranger is told. */
  readonly text: string | undefined
}

export interface Dispatcher extends TurnContext {
  readonly turns: Queues<QueuedTurn>
  readonly remarks: Queues<Remark>
  /** What a profile's next authorized user is told, once. */
  readonly banners: Map<string, string>
  readonly serves: (profile: string) => boolean
}

export const sendRemark = (
  connections: Connections,
  { to, text }: Remark
): Effect.Effect<void, never, GatewayServices> => {
  const line = connections.lineTo(to)
  return inProfile(to.profile, text === undefined ? greetStranger({ ...to, line }) : sendText(line, text))
}

const remark = ({ remarks }: Dispatcher, { line: _, ...to }: RoutedMessage, text?: string): Effect.Effect<true> =>
  Effect.suspend(() => {
    const work = { profile: to.profile, queue: to.chat, width: 4, to, text }
    return Effect.as(remarks.hasRoom(to.profile, to.chat) ? remarks.submit(work) : Effect.void, true)
  })

export const queueTurn = ({ turns }: Dispatcher, entry: InboxEntry): Effect.Effect<void, never, ProfileConfig> =>
  Effect.gen(function* () {
    const { profile, resolution } = yield* ProfileConfig
    const width = (yield* resolution).settings["gateway.max_concurrent_turns"]
    yield* turns.submit({ profile: profile.name, queue: entry.queue, width, entry })
  })

/** False when it has come before. The stored copy holds no known secret, as a stored conversation holds none. */
const accept = (entry: InboxEntry): Effect.Effect<boolean, Failure, InProfile> =>
  Effect.gen(function* () {
    const { redact } = yield* (yield* ProfileConfig).resolution
    const { inbound: given } = entry
    const said = given.kind === "message" ? { files: given.files, replyContext: given.replyContext } : {}
    const inbound = { ...given, ...mapTexts({ ...said, text: given.text }, redact) }
    return yield* (yield* MessageStore).accept({ ...entry, inbound })
  }).pipe(Effect.tapError(logFailure))

const letIn = (dispatcher: Dispatcher, routed: RoutedMessage): Effect.Effect<boolean, never, InProfile> =>
  Effect.tap(admit(routed.origin), (isAdmitted) =>
    isAdmitted || !routed.origin.isDirect ? Effect.void : remark(dispatcher, routed)
  )

const tooLate = "No command is waiting for that answer, so nothing was approved."

const onPress = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  { value }: InboundPress
): Effect.fn.Return<boolean, never, InProfile> {
  const [id = "", answer = ""] = value.split(":")
  if (!(yield* admit(routed.origin)) || (yield* dispatcher.questions.answer(routed, answer, { id }))) return true
  return yield* remark(dispatcher, routed, tooLate)
})

const idOf = ({ bot, origin }: RoutedMessage, { id }: InboundMessage): string =>
  JSON.stringify([origin.platform, bot, origin.chat, id])

/** An answer or `/stop`, which cannot wait in the queue. */
const onInterjection = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  message: InboundMessage,
  meaning: Choice | "stop" | undefined
): Effect.fn.Return<true, never, InProfile> {
  const { questions, turns } = dispatcher
  // A second copy of a yes must not reach the model, nor a second /stop end later work. Both must work on a full disk.
  const noted = (yield* MessageStore).note(idOf(routed, message), meaning === "stop" ? routed.chat : undefined)
  if (!(yield* Effect.catchAll(noted, (error) => Effect.as(logFailure(error), true)))) return true
  if (meaning === "stop")
    return yield* remark(
      dispatcher,
      routed,
      (yield* turns.stop(routed.profile, routed.chat)) ? "Stopped." : "Nothing is running."
    )
  const { sentAt, parentSentAt } = message
  if (meaning !== undefined && (yield* questions.answer(routed, meaning, { sentAt, parentSentAt }))) return true
  return yield* remark(dispatcher, routed, questions.isOpen(routed) ? notAnAnswer : tooLate)
})

const noRoom = `Too much is waiting (${mostWaitingInQueue} messages a chat), so that one was dropped. Send it again later.`

/** One that is refused is told so and still acknowledged, or it would hold up all the bot's other chats. */
const onRequest = (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  inbound: InboundMessage
): Effect.Effect<void, never, InProfile> =>
  Effect.gen(function* () {
    const { turns, replies, questions } = dispatcher
    const { profile, bot, chat, origin, receivedAt } = routed
    const entry = { id: idOf(routed, inbound), queue: chat, bot, receivedAt, inbound: { ...inbound, origin } }
    if (!(yield* accept(entry))) return
    if (!turns.hasRoom(profile, chat)) {
      const to = { bot, origin, replyContext: inbound.replyContext }
      const isFlooded = replies.waitingFor(profile, to) >= mostWaitingInQueue
      return void (yield* replies.post(to, isFlooded ? [] : textParts(noRoom), entry.id))
    }
    const isOpen = questions.isOpen(routed)
    yield* queueTurn(dispatcher, entry)
    if (isOpen)
      yield* remark(
        dispatcher,
        routed,
        "That will wait. First answer the question above with yes or no, or send /stop."
      )
  }).pipe(
    Effect.catchAll(({ message }) =>
      remark(dispatcher, routed, `⚠ That message was dropped, since it could not be stored. ${message}`)
    )
  )

const onMessage = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  message: InboundMessage,
  mustBeNamed: boolean
): Effect.fn.Return<boolean, never, InProfile> {
  const command = commandIn(message.text)?.command
  const name = command?.names[0]
  const answer = dispatcher.questions.isOpen(routed) ? answerIn(message.text) : undefined
  const isForUs = !mustBeNamed || message.isAddressed || answer !== undefined || (name ?? "unknown") !== "unknown"
  if (!isForUs || (message.text.trim() === "" && message.files.length === 0)) return true
  if (!(yield* letIn(dispatcher, routed))) return true

  const banner = dispatcher.banners.get(routed.profile)
  if (banner !== undefined && dispatcher.banners.delete(routed.profile)) yield* remark(dispatcher, routed, banner)
  if (answer === undefined && (command === undefined || command.run !== undefined))
    return yield* Effect.as(onRequest(dispatcher, routed, message), true)
  return yield* onInterjection(dispatcher, routed, message, answer ?? (name === "stop" ? name : undefined))
})

export const profileOfChat = (bot: string, origin: Origin): Effect.Effect<string, never, GatewayServices> =>
  bot === defaultProfile
    ? Effect.map(
        Effect.orDie(resolutionOf(defaultProfile)),
        (resolution) => routeFor(routesOf(resolution), origin)?.profile ?? bot
      )
    : Effect.succeed(bot)

/** Only the multiplexer may hand its traffic to another profile. */
const profileOfEvent = (bot: string, { profile = bot }: InboundEvent): string =>
  [defaultProfile, profile].includes(bot) ? profile : ""

const onEvent = (
  dispatcher: Dispatcher,
  bot: string,
  profile: string,
  inbound: InboundEvent
): Effect.Effect<boolean, never, InProfile> =>
  Effect.gen(function* () {
    const id = JSON.stringify(["webhook", bot, inbound.route, inbound.id])
    if (!dispatcher.turns.hasRoom(profile, id)) return false
    const entry = { id, queue: id, bot, receivedAt: yield* Clock.currentTimeMillis, inbound }
    if (yield* accept(entry)) yield* queueTurn(dispatcher, entry)
    return true
  }).pipe(Effect.orElseSucceed(() => false))

/** `undefined` where what came is dropped. */
const inServed = (
  dispatcher: Dispatcher,
  bot: string,
  profile: string,
  handle: Effect.Effect<boolean | undefined, ProfileNotFound, InProfile>
): Effect.Effect<boolean | undefined, never, GatewayServices> => {
  const text = `A route names the profile '${profile}', which this gateway does not serve. What came for it was dropped.`
  const dropped = Effect.as(
    Effect.flatMap(GatewayLog, ({ warn }) => warn(text)),
    undefined
  )
  return Effect.catchTag(
    dispatcher.serves(profile) ? withProfile(profile)(handle) : withProfile(bot)(dropped),
    "ProfileNotFound",
    () => Effect.succeed(undefined)
  )
}

/** Handles something from a chat in the profile that answers there. */
const visiting = (
  dispatcher: Dispatcher,
  bot: string,
  origin: Origin,
  handle: (routed: RoutedMessage, mustBeNamed: boolean) => Effect.Effect<boolean, never, InProfile>
): Effect.Effect<boolean | undefined, never, GatewayServices> =>
  Effect.flatMap(profileOfChat(bot, origin), (profile) =>
    inServed(
      dispatcher,
      bot,
      profile,
      Effect.gen(function* () {
        // The bot's owner says where it listens, and the profile that answers says who may talk.
        const resolution = yield* (yield* ProfileConfig).resolution
        const attention = listenModeIn(bot === profile ? resolution : yield* resolutionOf(bot), origin)
        if (attention === "never") return undefined
        const routed: RoutedMessage = {
          profile,
          bot,
          origin: { ...origin, isRouted: profile !== bot } as RoutedMessage["origin"],
          chat: chatKey(resolution, bot, origin),
          receivedAt: yield* Clock.currentTimeMillis,
          line: dispatcher.connections.lineTo({ bot, origin })
        }
        return yield* handle(routed, attention === "when named")
      })
    )
  )

/** Whether a message from there would be let in, asked before its text is fetched. */
export const screen = (
  dispatcher: Dispatcher,
  bot: string,
  origin: Origin
): Effect.Effect<boolean, never, GatewayServices> =>
  Effect.map(
    visiting(dispatcher, bot, origin, (routed) => letIn(dispatcher, routed)),
    (isAdmitted) => isAdmitted ?? false
  )

/** `bot` is the profile whose bot it is. False means that there is no room, and that the sender may try again. */
export const dispatch = (
  dispatcher: Dispatcher,
  bot: string,
  inbound: Inbound
): Effect.Effect<boolean, never, GatewayServices> =>
  Effect.gen(function* () {
    if (inbound.kind === "event") {
      const profile = profileOfEvent(bot, inbound)
      return yield* inServed(dispatcher, bot, profile, onEvent(dispatcher, bot, profile, inbound))
    }
    return yield* visiting(dispatcher, bot, inbound.origin, (routed, mustBeNamed) =>
      inbound.kind === "press"
        ? onPress(dispatcher, routed, inbound)
        : onMessage(dispatcher, routed, inbound, mustBeNamed)
    )
  }).pipe(Effect.map((isTaken) => isTaken ?? true))
