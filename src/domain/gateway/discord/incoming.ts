/** What we read of the gateway's events. A thread is a chat of its own. */
import type { Pressed, ReceivedMessage } from "../bot/ReceivedMessage.js"
import { forwarded } from "../bot/ReceivedMessage.js"
import type { Origin } from "../Platform.js"

interface User {
  readonly id: string
  readonly username: string
  readonly bot?: boolean
  readonly system?: boolean
}

export interface Attachment {
  readonly filename: string
  readonly url: string
  readonly size: number
}

export interface Message {
  readonly id: string
  readonly type: number
  readonly channel_id: string
  readonly channel_type?: number
  readonly guild_id?: string
  readonly webhook_id?: string
  readonly author: User
  readonly content: string
  readonly mentions: ReadonlyArray<User>
  readonly attachments: ReadonlyArray<Attachment>
  /** A forward has no content of its own. */
  readonly message_snapshots?: ReadonlyArray<{ readonly message: Partial<Pick<Message, "content" | "attachments">> }>
  readonly referenced_message?: { readonly author: User } | null
}

export interface Interaction {
  readonly id: string
  readonly token: string
  readonly type: number
  readonly channel_id: string
  readonly channel?: Channel
  readonly guild_id?: string
  /** One of these two, by whether it is in a server. */
  readonly member?: { readonly user: User }
  readonly user?: User
  readonly data?: { readonly custom_id?: string }
}

export interface Channel {
  readonly type: number
  readonly parent_id?: string | null
}

const [plain, reply] = [0, 19]

const componentPress = 3

export const isThread = (type: number): boolean => [10, 11, 12].includes(type)

/** Any other channel's parent is a category. */
export const parentOf = ({ type, parent_id }: Channel): string | undefined =>
  isThread(type) ? (parent_id ?? undefined) : undefined

const originOf = (chat: string, guild: string | undefined, { id, username }: User): Origin => ({
  platform: "discord",
  chat,
  guild,
  user: id,
  userName: username,
  // A bot cannot join a group of friends, so a chat outside any server has one person.
  isDirect: guild === undefined
})

/** An id starts with its time, in milliseconds since 2015. */
const timeOf = (id: string): number => Number(BigInt(id) >> 22n) + 1_420_070_400_000

export const readMessage = (message: Message, me: string): ReceivedMessage<Attachment> | undefined => {
  const { id, type, author } = message
  if (author.bot || author.system || message.webhook_id !== undefined || (type !== plain && type !== reply)) return
  const { content = "", attachments = [] } = message.message_snapshots?.[0]?.message ?? {}
  const own = message.content.replace(/<@!?(\d+)> ?/g, (mention, user) => (user === me ? "" : mention))
  const [text, files] = [`${own}\n${forwarded(content)}`.trim(), [...message.attachments, ...attachments]]
  if (text === "" && files.length === 0) return
  const origin = originOf(message.channel_id, message.guild_id, author)
  const named = [...message.mentions, message.referenced_message?.author]
  return {
    id,
    origin,
    text,
    isAddressed: origin.isDirect || named.some((user) => user?.id === me),
    sentAt: timeOf(id),
    files
  }
}

export const readPress = (interaction: Interaction): Pressed | undefined => {
  const { type, channel_id, channel, guild_id, member, user = member?.user, data } = interaction
  const [, chat, value] = /^(\d*):(.*)$/.exec(data?.custom_id ?? "") ?? []
  if (type !== componentPress || user === undefined || chat === undefined || value === undefined) return
  const origin = originOf(chat || channel_id, guild_id, user)
  return {
    origin: chat === "" ? { ...origin, parentChat: channel && parentOf(channel) } : { ...origin, thread: channel_id },
    value
  }
}
