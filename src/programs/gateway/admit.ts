/** Whether a sender may talk, and what a stranger is told. It runs before any download, command or model call. */
import * as Effect from "effect/Effect"
import type { AccessContext } from "../../domain/gateway/authorize.js"
import { authorize, strangerPolicy } from "../../domain/gateway/authorize.js"
import type { Origin } from "../../domain/gateway/Platform.js"
import { declineOnce, requestCode } from "../../domain/gateway/pairing.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { Pairings } from "../../services/gateway/Pairings.js"
import type { Profiles } from "../../services/profile/Profiles.js"
import type { RoutedMessage } from "./RoutedMessage.js"

type Admitting<A> = Effect.Effect<A, never, ProfileConfig | Profiles | Pairings | GatewayLog>

/** The files are read each time, so a revocation counts at once. A store that cannot be read lets nobody in. */
export const accessContextFor = (platform: string): Admitting<AccessContext> =>
  Effect.gen(function* () {
    const { resolution } = yield* ProfileConfig
    const { warn } = yield* GatewayLog
    const paired = yield* Effect.catchAll((yield* Pairings).approved(platform), ({ message }) =>
      Effect.as(warn(`${message} Until then, paired users are refused.`), [])
    )
    return {
      resolution: yield* resolution,
      platform,
      paired: paired.map(({ user }) => user)
    }
  })

/** A refusal is logged. */
export const admit = ({ platform, user, userName, chat }: Origin): Admitting<boolean> =>
  Effect.gen(function* () {
    if (authorize(yield* accessContextFor(platform), user) !== undefined) return true
    const who = `${user} (${JSON.stringify(userName.slice(0, 80))})`
    yield* (yield* GatewayLog).warn(`Unauthorized user ${who} on ${platform}, in chat ${chat}.`)
    return false
  })

/** The code goes to the stranger alone, and into no log. */
export const greetStranger = ({
  profile,
  origin: { platform, user, userName },
  line
}: RoutedMessage): Admitting<void> =>
  Effect.gen(function* () {
    const resolution = yield* (yield* ProfileConfig).resolution
    const { change } = yield* Pairings
    const say = (text: string): ReturnType<typeof line.connection.send> => line.connection.send(line.address, text)
    const policy = strangerPolicy(resolution, platform)
    if (policy === "decline" && (yield* change(platform, declineOnce(user))))
      return yield* say(resolution.redact(resolution.settings.unauthorized_dm_decline_message))
    if (policy !== "pair") return
    const issued = yield* change(platform, requestCode(user, userName.slice(0, 200)))
    if (issued === "too soon") return
    if (typeof issued === "string") return yield* say("Pairing is not possible just now. Please try again later.")
    const command = `hermes ${profile === defaultProfile ? "" : `-p ${profile} `}pairing approve ${platform} ${issued.code}`
    yield* (yield* GatewayLog).inform(`Gave ${user} on ${platform} a pairing code.`)
    yield* say(
      `I do not know you yet. Your pairing code is ${issued.code}. Within an hour, ask my owner to run:\n\n${command}`
    )
  }).pipe(Effect.catchAll(({ message }) => Effect.flatMap(GatewayLog, ({ warn }) => warn(message))))
