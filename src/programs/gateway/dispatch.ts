/** From a bot to a queue: which profile an item is for, whether its sender may talk, and whether it can wait. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { chatKey, listenModeIn } from "../../domain/gateway/bots.js"
import type { Origin } from "../../domain/gateway/Platform.js"
import { answerIn, notAnAnswer } from "../../domain/gateway/questions.js"
import { routeFor, routesOf } from "../../domain/gateway/routes.js"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Connection, Inbound, InboundEvent, InboundMessage, InboundPress } from "../../services/gateway/Adapter.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { sendText } from "../media/sendReply.js"
import { resolutionOf } from "../profile/servedProfiles.js"
import { withProfile } from "../profile/withProfile.js"
import { admit, greetStranger } from "./admit.js"
import { commandIn } from "./chatCommands.js"
import type { LiveSessions } from "./LiveSessions.js"
import type { Questions } from "./Questions.js"
import type { Queues, Work } from "./Queues.js"
import { mostWaitingInQueue } from "./Queues.js"
import type { GatewayServices, InProfile, RoutedMessage } from "./RoutedMessage.js"
import { inProfile, takeEvent, takeTurn } from "./takeTurn.js"

export interface Dispatcher {
  readonly turns: Queues<GatewayServices>
  /** Short replies of our own, which must not wait for a turn or hold up a bot. */
  readonly remarks: Queues<GatewayServices>
  readonly questions: Questions
  readonly sessions: LiveSessions
  /** What a profile's next authorized user is told, once. */
  readonly banners: Map<string, string>
  readonly serves: (profile: string) => boolean
}

export interface Receiving {
  /** The profile whose bot it is. */
  readonly profile: string
  /** The current one, which a reload may replace in the middle of a turn. */
  readonly connection: () => Connection
}

const remark = (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  say: Parameters<typeof inProfile>[1]
): Effect.Effect<true> =>
  Effect.as(
    dispatcher.remarks.submit({
      profile: routed.profile,
      queue: routed.chat,
      width: 4,
      run: inProfile(routed.profile, say)
    }),
    true
  )

const queue = (
  dispatcher: Dispatcher,
  work: Omit<Work<GatewayServices>, "width">
): Effect.Effect<boolean, never, ProfileConfig> =>
  ProfileConfig.pipe(
    Effect.flatMap(({ resolution }) => resolution),
    Effect.flatMap(({ settings }) =>
      dispatcher.turns.submit({ ...work, width: settings["gateway.max_concurrent_turns"] })
    )
  )

const letIn = (dispatcher: Dispatcher, routed: RoutedMessage): Effect.Effect<boolean, never, InProfile> =>
  Effect.tap(admit(routed.origin), (isAdmitted) =>
    isAdmitted || !routed.origin.isDirect ? Effect.void : remark(dispatcher, routed, greetStranger(routed))
  )

const tooLate = "No command is waiting for that answer, so nothing was approved."

const onPress = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  { value }: InboundPress
): Effect.fn.Return<boolean, never, InProfile> {
  const [id = "", answer = ""] = value.split(":")
  if (!(yield* admit(routed.origin)) || (yield* dispatcher.questions.answer(routed, answer, { id }))) return true
  return yield* remark(dispatcher, routed, sendText(routed.line, tooLate))
})

const onMessage = Effect.fnUntraced(function* (
  dispatcher: Dispatcher,
  routed: RoutedMessage,
  message: InboundMessage,
  mustBeNamed: boolean
): Effect.fn.Return<boolean, never, InProfile> {
  const { profile, chat, line } = routed
  const say = (text: string): Effect.Effect<true> => remark(dispatcher, routed, sendText(line, text))
  const invocation = commandIn(message.text)
  const name = invocation?.command.names[0]
  const answer = dispatcher.questions.isOpen(routed) ? answerIn(message.text) : undefined
  const isForUs = !mustBeNamed || message.isAddressed || answer !== undefined || (name ?? "unknown") !== "unknown"
  if (!isForUs || (message.text.trim() === "" && message.files.length === 0)) return true
  if (!(yield* letIn(dispatcher, routed))) return true

  const banner = dispatcher.banners.get(profile)
  if (banner !== undefined && dispatcher.banners.delete(profile)) yield* say(banner)
  const { sentAt, parentSentAt } = message
  if (answer !== undefined && (yield* dispatcher.questions.answer(routed, answer, { sentAt, parentSentAt })))
    return true
  if (invocation !== undefined && invocation.command.run === undefined && name === "stop")
    return yield* say((yield* dispatcher.turns.stop(profile, chat)) ? "Stopped." : "Nothing is running.")
  const isOpen = dispatcher.questions.isOpen(routed)
  if (answer !== undefined || (invocation !== undefined && invocation.command.run === undefined))
    return yield* say(isOpen ? notAnAnswer : tooLate)

  const isQueued = yield* queue(dispatcher, {
    profile,
    queue: chat,
    run: inProfile(profile, takeTurn(dispatcher, routed, message, invocation)),
    abandon: inProfile(profile, sendText(line, "The gateway stopped before I had finished. Please ask again."))
  })
  if (!isQueued)
    return yield* say(
      `Too much is waiting (${mostWaitingInQueue} messages a chat), so that one was dropped. Send it again later.`
    )
  return isOpen ? yield* say("That will wait. First answer the question above with yes or no, or send /stop.") : true
})

const profileOfChat = (bot: Receiving, origin: Origin): Effect.Effect<string, never, GatewayServices> =>
  bot.profile === defaultProfile
    ? Effect.map(
        Effect.orDie(resolutionOf(defaultProfile)),
        (resolution) => routeFor(routesOf(resolution), origin)?.profile ?? bot.profile
      )
    : Effect.succeed(bot.profile)

/** Only the multiplexer may hand its traffic to another profile. */
const profileOfEvent = (bot: Receiving, { profile = bot.profile }: InboundEvent): string =>
  [defaultProfile, profile].includes(bot.profile) ? profile : ""

const onEvent = (
  dispatcher: Dispatcher,
  profile: string,
  event: InboundEvent
): Effect.Effect<boolean, never, InProfile> =>
  queue(dispatcher, { profile, queue: `webhook ${event.route} ${event.id}`, run: inProfile(profile, takeEvent(event)) })

/** `undefined` where what came is dropped. */
const inServed = (
  dispatcher: Dispatcher,
  bot: Receiving,
  profile: string,
  handle: Effect.Effect<boolean | undefined, ProfileNotFound, InProfile>
): Effect.Effect<boolean | undefined, never, GatewayServices> => {
  const text = `A route names the profile '${profile}', which this gateway does not serve. What came for it was dropped.`
  const dropped = Effect.as(
    Effect.flatMap(GatewayLog, ({ warn }) => warn(text)),
    undefined
  )
  return Effect.catchTag(
    dispatcher.serves(profile) ? withProfile(profile)(handle) : withProfile(bot.profile)(dropped),
    "ProfileNotFound",
    () => Effect.succeed(undefined)
  )
}

/** Handles something from a chat in the profile that answers there. */
const visiting = (
  dispatcher: Dispatcher,
  bot: Receiving,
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
        const attention = listenModeIn(yield* resolutionOf(bot.profile), origin)
        if (attention === "never") return undefined
        const routed: RoutedMessage = {
          profile,
          origin: { ...origin, isRouted: profile !== bot.profile } as RoutedMessage["origin"],
          chat: chatKey(yield* resolutionOf(profile), bot.profile, origin),
          receivedAt: yield* Clock.currentTimeMillis,
          line: {
            address: { chat: origin.chat, thread: origin.thread },
            get connection(): Connection {
              return bot.connection()
            }
          }
        }
        return yield* handle(routed, attention === "when named")
      })
    )
  )

/** Whether a message from there would be let in, asked before its text is fetched. */
export const screen = (
  dispatcher: Dispatcher,
  bot: Receiving,
  origin: Origin
): Effect.Effect<boolean, never, GatewayServices> =>
  Effect.map(
    visiting(dispatcher, bot, origin, (routed) => letIn(dispatcher, routed)),
    (isAdmitted) => isAdmitted ?? false
  )

/** False means that there is no room, and that the sender may try again. */
export const dispatch = (
  dispatcher: Dispatcher,
  bot: Receiving,
  inbound: Inbound
): Effect.Effect<boolean, never, GatewayServices> =>
  Effect.gen(function* () {
    if (inbound.kind === "event") {
      const profile = profileOfEvent(bot, inbound)
      return yield* inServed(dispatcher, bot, profile, onEvent(dispatcher, profile, inbound))
    }
    return yield* visiting(dispatcher, bot, inbound.origin, (routed, mustBeNamed) =>
      inbound.kind === "press"
        ? onPress(dispatcher, routed, inbound)
        : onMessage(dispatcher, routed, inbound, mustBeNamed)
    )
  }).pipe(Effect.map((isTaken) => isTaken ?? true))
