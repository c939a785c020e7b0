/** A message whose turn has come. Here it gets its profile's authority and its chat's session. */

import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import type { ChatState } from "../../services/agent/Conversations.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { InboundEvent, InboundMessage } from "../../services/gateway/Adapter.js"
import { ChatOrigin } from "../../services/gateway/ChatOrigin.js"
import { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { Outbox } from "../../services/gateway/Outbox.js"
import { newConversationId } from "../agent/conversations.js"
import { runTurn } from "../agent/runTurn.js"
import { withHistory } from "../agent/withHistory.js"
import { sendReply, sendText } from "../media/sendReply.js"
import { withProfile } from "../profile/withProfile.js"
import { meteredFor } from "../telemetry/metrics.js"
import { withSession } from "../terminal/withSession.js"
import { admit } from "./admit.js"
import { answerMessage, hookContext } from "./answerMessage.js"
import type { Invocation } from "./chatCommands.js"
import type { LiveSessions } from "./LiveSessions.js"
import type { Questions } from "./Questions.js"
import type { GatewayServices, InProfile, RoutedMessage } from "./RoutedMessage.js"

/** Whatever goes wrong is logged, and ends only this work. A profile that was deleted meanwhile gets nothing done. */
export const inProfile = (
  profile: string,
  work: Effect.Effect<void, { readonly message: string }, InProfile>
): Effect.Effect<void, never, GatewayServices> =>
  work.pipe(
    Effect.catchAllDefect((defect) =>
      Effect.fail({ message: `Internal error: ${Cause.squash(Cause.die(defect))}. Please report it.` })
    ),
    Effect.catchAll(({ message }) => Effect.flatMap(GatewayLog, ({ warn }) => warn(message))),
    meteredFor(profile),
    withProfile(profile),
    Effect.ignore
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

export const takeTurn = (
  { questions, sessions }: { readonly questions: Questions; readonly sessions: LiveSessions },
  routed: RoutedMessage,
  message: InboundMessage,
  invocation: Invocation | undefined
): Effect.Effect<void, { readonly message: string }, InProfile> =>
  Effect.gen(function* () {
    const { origin } = routed
    // The sender may have lost their access while this waited.
    if (!(yield* admit(origin))) return
    const state = yield* stateOf(routed)
    const { redact } = yield* (yield* ProfileConfig).resolution
    const work = Effect.gen(function* () {
      if (invocation?.command.run === undefined) return yield* answerMessage(routed, state.id, message)
      const { command, argument } = invocation
      const [name] = command.names
      const context = { ...hookContext(routed, state.id), command: name, args: argument }
      yield* (yield* GatewayHooks).emit(`command:${name}`, context)
      yield* sendText(routed.line, yield* invocation.command.run(routed, state, argument))
    })
    yield* work.pipe(
      Effect.provideService(ChatOrigin, origin),
      withSession({
        ...state,
        surface: origin.platform,
        user: `${origin.platform}:${origin.user}`,
        approver: questions.approverFor(routed, redact)
      }),
      sessions.using(state.id)
    )
  }).pipe(Effect.tapError(({ message }) => Effect.ignore(sendText(routed.line, `⚠ ${message}`))))

/** A webhook has no conversation, and nobody to ask. */
export const takeEvent = ({
  route,
  text,
  deliver,
  isRelayed
}: InboundEvent): Effect.Effect<void, { readonly message: string }, InProfile> =>
  Effect.gen(function* () {
    const { inform } = yield* GatewayLog
    const line = deliver && (yield* (yield* Outbox).lineTo(deliver))
    const reply = isRelayed ? text : (yield* withHistory([])(runTurn(route, text))).reply
    if (line === undefined) return yield* inform(`The webhook '${route}' ended with: ${reply}`)
    yield* isRelayed ? sendText(line, reply) : sendReply(line, reply)
  }).pipe(
    Effect.mapError(({ message }) => ({ message: `The webhook '${route}' failed: ${message}` })),
    Effect.scoped,
    withSession({ surface: "webhook", user: `webhook:${route}` })
  )
