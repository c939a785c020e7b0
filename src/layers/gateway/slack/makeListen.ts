/** Socket Mode, on Bolt's receiver. Its `App` is not used: that reads `process.env`, and acknowledges every event. */
import type { SocketModeReceiver } from "@slack/bolt"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { ReceivedMessage } from "../../../domain/gateway/bot/ReceivedMessage.js"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type {
  ActionPayload,
  CommandPayload,
  EventPayload,
  Reader,
  SlackFile
} from "../../../domain/gateway/slack/incoming.js"
import { readCommand, readEvent, readPress } from "../../../domain/gateway/slack/incoming.js"
import type { SlackSpec } from "../../../domain/gateway/slack/SlackSpec.js"
import type { Connection, Inbound, InboundFile, Receiver } from "../../../services/gateway/Adapter.js"
import { within } from "../../os/within.js"
import type { Backlog } from "../bot/Backlog.js"
import type { BotHttp, Fetch } from "../bot/BotHttp.js"
import type { Sockets } from "../bot/openSockets.js"
import { stayConnected } from "../bot/stayConnected.js"
import type { Bolt, WebApi } from "./openWebApi.js"

export interface SlackBot {
  readonly bolt: Bolt
  readonly spec: SlackSpec
  readonly http: BotHttp
  readonly api: WebApi
  readonly backlog: Backlog
}

interface Envelope {
  readonly type: string
  readonly body: unknown
  readonly ack: () => Promise<void>
}

type Client = SocketModeReceiver["client"]

/** A file that was shared from another service has that service's address here. */
const attach = ({ name = "file", size, url_private, url_private_download }: SlackFile): InboundFile => ({
  name,
  reference: { url: url_private_download ?? url_private ?? "", size }
})

export const makeListen = (bot: SlackBot, hasWrittenIn: Reader["hasWrittenIn"]): Connection["listen"] => {
  const { bolt, spec, http, api, backlog } = bot

  const toInbound = (heard: ReceivedMessage<SlackFile> | undefined): Inbound | undefined =>
    heard && { ...heard, kind: "message", files: heard.files.map(attach) }

  const take = ({ type, body, ack }: Envelope, me: string): void => {
    // If this is lost with its socket, Slack sends the event again under the same id.
    const settle = (): void => void ack().catch(() => {})
    if (type === "events_api") {
      const reader: Reader = { me, repliesInThread: spec.repliesInThread, hasWrittenIn }
      backlog.push({ read: Effect.sync(() => toInbound(readEvent(body as EventPayload, reader))), settle })
      return
    }
    const read = (now: number): Inbound | undefined => {
      if (type === "slash_commands") return toInbound(readCommand(body as CommandPayload, me, now))
      const press = type === "interactive" ? readPress(body as ActionPayload) : undefined
      return press && { ...press, kind: "press" }
    }
    // Slack repeats no other kind. It shows the user an error if it hears nothing in three seconds.
    backlog.push({ read: Effect.map(Clock.currentTimeMillis, read), settle })
  }

  const makeClient = (fetch: Fetch, { dispatcher }: Sockets): Client => {
    const { client } = new bolt.SocketModeReceiver({
      appToken: spec.appToken,
      logger: api.logger,
      dispatcher,
      // Its own reconnection throws where nobody catches.
      autoReconnectEnabled: false,
      clientPingTimeout: 15_000,
      installerOptions: { clientOptions: api.optionsWith(fetch) }
    })
    // So does its reader, on a frame of the wrong shape.
    const readers = client.listeners("ws_message") as Array<(...parameters: Array<unknown>) => Promise<void>>
    client.removeAllListeners("ws_message").removeAllListeners("slack_event")
    for (const reader of readers) client.on("ws_message", (...parameters) => reader(...parameters).catch(() => {}))
    return client
  }

  const session = ({ connected }: Receiver): Effect.Effect<void, PlatformFailed> =>
    Effect.gen(function* () {
      const { user_id: me = "", user, team } = yield* api.call((client) => client.auth.test())
      const ended = yield* Deferred.make<void>()
      const sockets = yield* http.sockets
      const clients: Array<Client> = []
      yield* Effect.addFinalizer(() => within(Promise.allSettled(clients.map((client) => client.disconnect())), 1000))
      const start = async (fetch: Fetch): Promise<void> => {
        const client = makeClient(fetch, sockets)
        clients.push(client)
        client.on("slack_event", (envelope: Envelope) => take(envelope, me))
        client.on("disconnected", () => Deferred.unsafeDone(ended, Effect.void))
        await client.start().catch((error: unknown) => Promise.reject(sockets.fault() ?? error ?? "the socket closed"))
      }
      yield* http.attempt({ run: start, explain: api.explain("SLACK_APP_TOKEN") })
      yield* connected(`@${user} in ${team}`)
      yield* ended
    }).pipe(Effect.scoped)

  return (receiver) => stayConnected(http, session(receiver), backlog.drain(receiver))
}
