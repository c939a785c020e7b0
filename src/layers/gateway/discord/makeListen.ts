import type { APIGatewayBotInfo } from "discord.js"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { DiscordSpec } from "../../../domain/gateway/discord/DiscordSpec.js"
import type { Attachment, Channel, Interaction, Message } from "../../../domain/gateway/discord/incoming.js"
import { isThread, parentOf, readMessage, readPress } from "../../../domain/gateway/discord/incoming.js"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { Connection, InboundFile, Receiver } from "../../../services/gateway/Adapter.js"
import { briefly } from "../bot/askInParts.js"
import type { Backlog, BacklogItem } from "../bot/Backlog.js"
import type { BotHttp } from "../bot/BotHttp.js"
import { download } from "../bot/download.js"
import { stayConnected } from "../bot/stayConnected.js"
import type { Call, DiscordJs } from "./openRest.js"
import { tokenRefused } from "./openRest.js"
import type { ShardOptions } from "./openShard.js"
import { openShard } from "./openShard.js"

export interface DiscordBot {
  readonly discord: DiscordJs
  readonly spec: DiscordSpec
  readonly http: BotHttp
  readonly call: Call
  readonly backlog: Backlog
}

/** By close code. */
const lastingFaults: ReadonlyMap<unknown, string> = new Map([
  [4004, tokenRefused],
  [4011, "the bot is in too many servers for one connection. Use a bot that is in fewer than 2,500."],
  [4014, "the bot may not read messages. Turn on Message Content Intent on its page in the Developer Portal."]
])

const fileHosts: ReadonlyArray<string> = ["https://cdn.discordapp.com", "https://media.discordapp.net"]

const maxChannels = 1000

export const makeListen = ({ discord, spec, http, call, backlog }: DiscordBot): Connection["listen"] => {
  const memory: ShardOptions["memory"] = { session: null }
  const parents = new Map<string, string | undefined>()

  /** Its address is signed, so it needs no token. */
  const attach = ({ filename, url, size }: Attachment): InboundFile => ({
    name: filename,
    download: (maxBytes) => download(http, { url, hosts: [...fileHosts, spec.apiUrl], size, maxBytes })
  })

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

  const session = ({ connected }: Receiver): Effect.Effect<void, PlatformFailed> =>
    Effect.gen(function* () {
      const me = yield* call<{ id: string; username: string }>("GET", "/users/@me")
      const gateway = yield* call<APIGatewayBotInfo>("GET", "/gateway/bot")
      // Discord resets the token of a bot that goes past this limit.
      if (memory.session === null && gateway.session_start_limit?.remaining === 0) {
        return yield* http.failed("the bot has used up today's connections. It tries again later.")
      }
      const isReady = yield* Deferred.make<boolean>()
      const ended = yield* Deferred.make<unknown>()
      yield* openShard(discord, {
        token: spec.token,
        gateway,
        memory,
        onDispatch: (type, data) => {
          if (type === "READY" || type === "RESUMED") Deferred.unsafeDone(isReady, Effect.succeed(true))
          if (type === "MESSAGE_CREATE") backlog.push({ read: written(data as Message, me.id) })
          if (type === "INTERACTION_CREATE") backlog.push({ read: pressed(data as Interaction) })
        },
        onEnd: (cause) => {
          Deferred.unsafeDone(ended, Effect.succeed(cause))
          Deferred.unsafeDone(isReady, Effect.succeed(false))
        }
      })
      const hasWorked = yield* isReady
      if (hasWorked) yield* connected(me.username)
      const cause = yield* ended
      const lasting = lastingFaults.get(cause)
      if (lasting !== undefined) return yield* http.failed(lasting, true)
      if (!hasWorked) return yield* http.outage(typeof cause === "number" ? `close code ${cause}` : cause)
    }).pipe(Effect.scoped)

  return (receiver) => stayConnected(http, session(receiver), backlog.drain(receiver))
}
