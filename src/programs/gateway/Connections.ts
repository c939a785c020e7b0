import type { Sender } from "../../domain/gateway/ReplyPart.js"
import type { Connection } from "../../services/gateway/Adapter.js"
import type { Line } from "../../services/gateway/Outbox.js"

/** Each bot's latest connection. A reload may replace it in the middle of a turn, so queues hold only the bot's name. */
export interface Connections {
  readonly set: (bot: string, platform: string, connection: Connection) => void
  readonly reaches: (sender: Sender) => boolean
  /** Only for a sender that it reaches, which it then always does. */
  readonly lineTo: (sender: Sender) => Line
}

export const makeConnections = (): Connections => {
  const latest = new Map<string, Connection>()
  return {
    set: (bot, platform, connection) => void latest.set(`${bot} ${platform}`, connection),
    reaches: ({ bot, origin }) => latest.has(`${bot} ${origin.platform}`),
    lineTo: ({ bot, origin: { platform, chat, thread } }) => ({
      address: { chat, thread },
      get connection(): Connection {
        return latest.get(`${bot} ${platform}`) as Connection
      }
    })
  }
}
