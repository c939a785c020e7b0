import type { APIGatewayBotInfo } from "discord.js"
import * as Effect from "effect/Effect"
import type { DiscordSpec } from "../../../domain/gateway/discord/DiscordSpec.js"
import type { Attachment, Channel, Interaction, Message } from "../../../domain/gateway/discord/incoming.js"
import { isThread, parentOf, readMessage, readPress } from "../../../domain/gateway/discord/incoming.js"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { Connection, InboundFile, Receiver } from "../../../services/gateway/Adapter.js"
import { briefly } from "../bot/askInParts.js"
import type { Backlog, BacklogItem } from "../bot/Backlog.js"
import type { BotHttp } from "../bot/BotHttp.js"
import { stayConnected } from "../bot/stayConnected.js"
import type { GatewaySession } from "./GatewaySession.js"
import type { Call, DiscordJs } from "./openRest.js"
import { tokenRefused } from "./openRest.js"
import { expired, openShard } from "./openShard.js"

export interface DiscordBot {
  readonly discord: DiscordJs
  readonly spec: DiscordSpec
  readonly http: BotHttp
  readonly call: Call
  readonly backlog: Backlog
  readonly resumable: GatewaySession
}

/** By close code. */
const lastingFaults: ReadonlyMap<unknown, string> = new Map([
  [4004, tokenRefused],
  [4011, "the bot is in too many servers for one connection. Use a bot that is in fewer than 2,500."],
  [4014, "the bot may not read messages. Turn on Message Content Intent on its page in the Developer Portal."]
])

const attach = ({ filename, url, size }: Attachment): InboundFile => ({ name: filename, reference: { url, size } })

const maxChannels = 1000

export const makeListen = ({ discord, spec, http, call, backlog, resumable }: DiscordBot): Connection["listen"] => {
  const parents = new Map<string, string | undefined>()

  /** Routes and allowlists name the parent, so a message whose parent is unknown goes no further. */
  const parentFor = (message: Message): Effect.Effect<string | undefined, PlatformFailed> => {
    const { channel_id: id, channel_type: type, guild_id } = message
    if (guild_id === undefined || (type !== undefined && !isThread(type))) return Effect.succeed(undefined)
    if (parents.has(id)) return Effect.succeed(parents.get(id))
    return call<Channel>("GET", `/channels/${id}`).pipe(
      Effect.retry({ times: 1 }),
      Effect.map((channel) => {
        if (parents.size >= maxChannels) parents.clear()
        return parents.set(id, parentOf(channel)).get(id)
      })
    )
  }

  const written = (message: Message, me: string): BacklogItem["read"] =>
    Effect.gen(function* () {
      const heard = readMessage(message, me)
      if (heard === undefined) return undefined
      const origin = { ...heard.origin, parentChat: yield* parentFor(message) }
      return { ...heard, kind: "message", origin, files: heard.files.map(attach) } as const
    })

  const pressed = (interaction: Interaction): BacklogItem["read"] =>
    Effect.gen(function* () {
      const press = readPress(interaction)
      if (press === undefined) return undefined
      const body = { type: discord.InteractionResponseType.DeferredMessageUpdate }
      yield* briefly(
        call("POST", `/interactions/${interaction.id}/${interaction.token}/callback`, { body, auth: false })
      )
      return { ...press, kind: "press" } as const
    })

  const session = ({ connected, warn }: Receiver): Effect.Effect<void, PlatformFailed> =>
    Effect.gen(function* () {
      const me = yield* call<{ id: string; username: string }>("GET", "/users/@me")
      const gateway = yield* call<APIGatewayBotInfo>("GET", "/gateway/bot")
      // Discord resets the token of a bot that goes past this limit.
      if (resumable.current === undefined && gateway.session_start_limit?.remaining === 0) {
        return yield* http.failed("the bot has used up today's connections. It tries again later.")
      }
      const shard = yield* openShard(discord, {
        token: spec.token,
        url: gateway.url,
        sockets: yield* http.sockets,
        session: resumable,
        onDispatch: (type, data, settle) => {
          const push = (read: BacklogItem["read"]): void => backlog.push({ read, settle, giveUp: settle })
          if (type === "MESSAGE_CREATE") push(written(data as Message, me.id))
          else if (type === "INTERACTION_CREATE") push(pressed(data as Interaction))
          else settle()
        }
      })
      const hasWorked = yield* shard.ready
      if (hasWorked) yield* connected(me.username)
      const cause = yield* shard.ended
      if (cause === expired)
        return yield* warn("the session had expired, so messages that were sent while the bot was away do not arrive.")
      const lasting = lastingFaults.get(cause)
      if (lasting !== undefined) return yield* http.failed(lasting, true)
      if (!hasWorked) return yield* http.outage(typeof cause === "number" ? `close code ${cause}` : cause)
    }).pipe(Effect.scoped)

  return (receiver) => stayConnected(http, session(receiver), backlog.drain(receiver))
}
