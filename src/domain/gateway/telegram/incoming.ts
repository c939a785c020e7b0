/** What we read of the Bot API's updates. */
import type { ReceivedMessage } from "../bot/ReceivedMessage.js"
import { forwarded } from "../bot/ReceivedMessage.js"
import type { Origin } from "../Platform.js"

export interface User {
  readonly id: number
  readonly is_bot: boolean
  readonly first_name: string
  readonly username?: string
}

interface Media {
  readonly file_id: string
  readonly file_name?: string
  readonly file_size?: number
}

const mediaNames = {
  document: "file",
  audio: "audio.mp3",
  voice: "voice.ogg",
  video: "video.mp4",
  video_note: "video.mp4"
} as const

interface Place {
  readonly chat: { readonly id: number; readonly type: string }
  readonly message_thread_id?: number
  readonly is_topic_message?: boolean
}

interface Message extends Place, Partial<Record<keyof typeof mediaNames, Media>> {
  readonly message_id: number
  readonly date: number
  readonly from?: User
  readonly sender_chat?: unknown
  readonly forward_origin?: unknown
  readonly text?: string
  readonly caption?: string
  /** One picture in several sizes, the largest last. */
  readonly photo?: ReadonlyArray<Media>
  readonly reply_to_message?: { readonly from?: User; readonly forum_topic_created?: unknown }
}

export interface TelegramFile {
  readonly id: string
  readonly name: string
  readonly size: number | undefined
}

export const originOf = ({ chat, message_thread_id, is_topic_message }: Place, from: User): Origin => ({
  platform: "telegram",
  chat: String(chat.id),
  // A plain reply in a supergroup has a thread id too, which nothing can be sent to.
  thread: is_topic_message === true ? message_thread_id?.toString() : undefined,
  user: String(from.id),
  userName: from.username ?? from.first_name,
  isDirect: chat.type === "private"
})

const filesOf = (message: Message): Array<TelegramFile> =>
  [
    [message.photo?.at(-1), "photo.jpg"] as const,
    ...Object.entries(mediaNames).map(([kind, name]) => [message[kind as keyof typeof mediaNames], name] as const)
  ].flatMap(([media, name]) =>
    media === undefined ? [] : [{ id: media.file_id, name: media.file_name ?? name, size: media.file_size }]
  )

/** Telegram's service account, which is not marked as a bot. */
const telegramItself = 777_000

/** `undefined` for what no person wrote, and for another bot's command. */
export const readMessage = (message: Message, me: User): ReceivedMessage<TelegramFile> | undefined => {
  const { from, reply_to_message: replied } = message
  // With `sender_chat`, `from` is a placeholder that all anonymous admins or all channels share.
  if (from === undefined || from.is_bot || from.id === telegramItself || message.sender_chat !== undefined) return
  const words = message.text ?? message.caption ?? ""
  const written = message.forward_origin === undefined ? words : forwarded(words)
  const isMe = (name: string): boolean => name.toLowerCase() === me.username?.toLowerCase()
  const commanded = /^\/\w+@(\w+)/.exec(written)?.[1]
  if (commanded !== undefined && !isMe(commanded)) return
  const rest = written
    .replace(/^(\/\w+)@\w+/, "$1")
    .replace(/(?<![\w/])@(\w+) ?/g, (mention, name: string) => (isMe(name) ? "" : mention))
  const [origin, text, files] = [originOf(message, from), rest.trim(), filesOf(message)]
  if (text === "" && files.length === 0) return
  // Each message of a topic counts as a reply to the one that opened it.
  const isReply = replied?.from?.id === me.id && replied.forum_topic_created === undefined
  return {
    // Each bot counts a direct chat's messages from 1.
    id: `${me.id}:${origin.chat}:${message.message_id}`,
    origin,
    text,
    isAddressed: origin.isDirect || isReply || rest !== written,
    sentAt: message.date * 1000,
    files
  }
}
