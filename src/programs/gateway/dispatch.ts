/** From a bot to a lane: which profile an item is for, whether its sender may talk, and whether it can wait. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { attentionIn, chatKey } from "../../domain/gateway/bots.js"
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
import type { Lanes, Work } from "./Lanes.js"
import { mostWaitingInLane } from "./Lanes.js"
import type { LiveSessions } from "./LiveSessions.js"
import type { Questions } from "./Questions.js"
import { inProfile, takeEvent, takeTurn } from "./takeTurn.js"
import type { GatewayServices, InProfile, Visit } from "./Visit.js"

export interface Desk {
  readonly turns: Lanes<GatewayServices>
  /** Short replies of our own, which must not wait for a turn or hold up a bot. */
  readonly remarks: Lanes<GatewayServices>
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

const remark = (desk: Desk, visit: Visit, say: Parameters<typeof inProfile>[1]): Effect.Effect<true> =>
  Effect.as(
    desk.remarks.submit({ profile: visit.profile, lane: visit.chat, width: 4, run: inProfile(visit.profile, say) }),
    true
  )

const queue = (desk: Desk, work: Omit<Work<GatewayServices>, "width">): Effect.Effect<boolean, never, ProfileConfig> =>
  ProfileConfig.pipe(
    Effect.flatMap(({ resolution }) => resolution),
    Effect.flatMap(({ settings }) => desk.turns.submit({ ...work, width: settings["gateway.max_concurrent_turns"] }))
  )

const letIn = (desk: Desk, visit: Visit): Effect.Effect<boolean, never, InProfile> =>
  Effect.tap(admit(visit.origin), (isAdmitted) =>
    isAdmitted || !visit.origin.isDirect ? Effect.void : remark(desk, visit, greetStranger(visit))
  )

const tooLate = "No command is waiting for that answer, so nothing was approved."

const onPress = (desk: Desk, visit: Visit, { value }: InboundPress): Effect.Effect<boolean, never, InProfile> =>
  Effect.gen(function* () {
    const [id = "", answer = ""] = value.split(":")
    if (!(yield* admit(visit.origin)) || (yield* desk.questions.answer(visit, answer, { id }))) return true
    return yield* remark(desk, visit, sendText(visit.line, tooLate))
  })

const onMessage = (
  desk: Desk,
  visit: Visit,
  message: InboundMessage,
  mustBeNamed: boolean
): Effect.Effect<boolean, never, InProfile> =>
  Effect.gen(function* () {
    const { profile, chat, line } = visit
    const say = (text: string): Effect.Effect<true> => remark(desk, visit, sendText(line, text))
    const invocation = commandIn(message.text)
    const name = invocation?.command.names[0]
    const answer = desk.questions.isOpen(visit) ? answerIn(message.text) : undefined
    const isForUs = !mustBeNamed || message.isAddressed || answer !== undefined || (name ?? "unknown") !== "unknown"
    if (!isForUs || (message.text.trim() === "" && message.files.length === 0)) return true
    if (!(yield* letIn(desk, visit))) return true

    const banner = desk.banners.get(profile)
    if (banner !== undefined && desk.banners.delete(profile)) yield* say(banner)
    const { sentAt, parentSentAt } = message
    if (answer !== undefined && (yield* desk.questions.answer(visit, answer, { sentAt, parentSentAt }))) return true
    if (invocation !== undefined && invocation.command.run === undefined && name === "stop")
      return yield* say((yield* desk.turns.stop(profile, chat)) ? "Stopped." : "Nothing is running.")
    const isOpen = desk.questions.isOpen(visit)
    if (answer !== undefined || (invocation !== undefined && invocation.command.run === undefined))
      return yield* say(isOpen ? notAnAnswer : tooLate)

    const isQueued = yield* queue(desk, {
      profile,
      lane: chat,
      run: inProfile(profile, takeTurn(desk, visit, message, invocation)),
      abandon: inProfile(profile, sendText(line, "The gateway stopped before I had finished. Please ask again."))
    })
    if (!isQueued)
      return yield* say(
        `Too much is waiting (${mostWaitingInLane} messages a chat), so that one was dropped. Send it again later.`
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

const onEvent = (desk: Desk, profile: string, event: InboundEvent): Effect.Effect<boolean, never, InProfile> =>
  queue(desk, { profile, lane: `webhook ${event.route} ${event.id}`, run: inProfile(profile, takeEvent(event)) })

/** `undefined` where what came is dropped. */
const inServed = (
  desk: Desk,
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
    desk.serves(profile) ? withProfile(profile)(handle) : withProfile(bot.profile)(dropped),
    "ProfileNotFound",
    () => Effect.succeed(undefined)
  )
}

/** Handles something from a chat in the profile that answers there. */
const visiting = (
  desk: Desk,
  bot: Receiving,
  origin: Origin,
  handle: (visit: Visit, mustBeNamed: boolean) => Effect.Effect<boolean, never, InProfile>
): Effect.Effect<boolean | undefined, never, GatewayServices> =>
  Effect.flatMap(profileOfChat(bot, origin), (profile) =>
    inServed(
      desk,
      bot,
      profile,
      Effect.gen(function* () {
        // The bot's owner says where it listens, and the profile that answers says who may talk.
        const attention = attentionIn(yield* resolutionOf(bot.profile), origin)
        if (attention === "never") return undefined
        const visit: Visit = {
          profile,
          origin: { ...origin, isRouted: profile !== bot.profile } as Visit["origin"],
          chat: chatKey(yield* resolutionOf(profile), bot.profile, origin),
          receivedAt: yield* Clock.currentTimeMillis,
          line: {
            address: { chat: origin.chat, thread: origin.thread },
            get connection(): Connection {
              return bot.connection()
            }
          }
        }
        return yield* handle(visit, attention === "when named")
      })
    )
  )

/** Whether a message from there would be let in, asked before its text is fetched. */
export const screen = (desk: Desk, bot: Receiving, origin: Origin): Effect.Effect<boolean, never, GatewayServices> =>
  Effect.map(
    visiting(desk, bot, origin, (visit) => letIn(desk, visit)),
    (isAdmitted) => isAdmitted ?? false
  )

/** False means that there is no room, and that the sender may try again. */
export const dispatch = (
  desk: Desk,
  bot: Receiving,
  inbound: Inbound
): Effect.Effect<boolean, never, GatewayServices> =>
  Effect.gen(function* () {
    if (inbound.kind === "event") {
      const profile = profileOfEvent(bot, inbound)
      return yield* inServed(desk, bot, profile, onEvent(desk, profile, inbound))
    }
    return yield* visiting(desk, bot, inbound.origin, (visit, mustBeNamed) =>
      inbound.kind === "press" ? onPress(desk, visit, inbound) : onMessage(desk, visit, inbound, mustBeNamed)
    )
  }).pipe(Effect.map((isTaken) => isTaken ?? true))
