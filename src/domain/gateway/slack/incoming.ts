/** What we read of Socket Mode's payloads. */
import type { Pressed, ReceivedMessage } from "../bot/ReceivedMessage.js"
import type { Origin } from "../Platform.js"

export interface SlackFile {
  readonly name?: string
  readonly size?: number
  readonly url_private?: string
  readonly url_private_download?: string
}

export interface EventPayload {
  readonly team_id?: string
  readonly event: {
    readonly type: string
    readonly subtype?: string
    readonly channel: string
    readonly ts: string
    readonly thread_ts?: string
    readonly user?: string
    readonly parent_user_id?: string
    readonly user_profile?: { readonly display_name?: string }
    readonly bot_id?: string
    readonly edited?: unknown
    readonly text?: string
    readonly files?: ReadonlyArray<SlackFile>
  }
}

export interface CommandPayload {
  readonly command: string
  readonly text: string
  readonly trigger_id: string
  readonly team_id: string
  readonly channel_id: string
  readonly user_id: string
  readonly user_name: string
}

export interface ActionPayload {
  readonly type: string
  readonly team?: { readonly id: string } | null
  readonly user: { readonly id: string; readonly username?: string }
  readonly channel?: { readonly id: string }
  readonly message?: { readonly ts: string; readonly thread_ts?: string }
  readonly actions?: ReadonlyArray<{ readonly value?: string }>
}

export interface Reader {
  /** The bot's user id. */
  readonly me: string
  readonly repliesInThread: boolean
  readonly hasWrittenIn: (chat: string, thread: string) => boolean
}

const signs: Readonly<Record<string, string>> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" }

const unwrapped = (target: string, label: string | undefined): string => {
  if (target.startsWith("!")) return label ?? `@${target.slice(1)}`
  if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target
  // Slack makes a link of `example.com`, and keeps what was typed as its label.
  if (label === undefined || target.replace(/^\w+:(\/\/)?/, "") === label) return label ?? target
  return label === target ? target : `${label} (${target})`
}

/** The text as it was typed, without the mention of the bot. */
const plainText = (text: string, me: string): string =>
  text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>( ?)/g, (_, target: string, label: string | undefined, space: string) =>
      target === `@${me}` ? "" : unwrapped(target, label) + space
    )
    .replace(/&(amp|lt|gt);/g, (entity) => signs[entity] ?? entity)
    .trim()

const originOf = (chat: string, guild: string | undefined, user: string, name: string | undefined): Origin => ({
  platform: "slack",
  chat,
  guild,
  user,
  userName: name || user,
  isDirect: chat.startsWith("D")
})

const personsSubtypes: ReadonlyArray<string | undefined> = [undefined, "file_share", "thread_broadcast"]

/** A mention may come as both kinds of event, which get one id. */
export const readEvent = ({ event, team_id }: EventPayload, reader: Reader): ReceivedMessage<SlackFile> | undefined => {
  const { me, repliesInThread, hasWrittenIn } = reader
  const { type, channel, ts, thread_ts, user, text: written = "", files = [] } = event
  if ((type !== "message" && type !== "app_mention") || !personsSubtypes.includes(event.subtype)) return
  if (user === undefined || user === me || user === "USLACKBOT" || event.bot_id || event.edited) return
  const text = plainText(written, me)
  if (text === "" && files.length === 0) return
  const origin = originOf(channel, team_id, user, event.user_profile?.display_name)
  const isReply = thread_ts !== undefined && (event.parent_user_id === me || hasWrittenIn(channel, thread_ts))
  return {
    id: `${channel}:${ts}`,
    origin: { ...origin, thread: thread_ts ?? (repliesInThread && !origin.isDirect ? ts : undefined) },
    text,
    isAddressed: origin.isDirect || isReply || written.includes(`<@${me}>`) || written.includes(`<@${me}|`),
    sentAt: Math.floor(Number(ts) * 1000),
    files
  }
}

/** A slash command has no time of its own, and no thread. */
export const readCommand = (payload: CommandPayload, me: string, now: number): ReceivedMessage<SlackFile> => ({
  id: payload.trigger_id,
  origin: originOf(payload.channel_id, payload.team_id, payload.user_id, payload.user_name),
  text: plainText(`${payload.command} ${payload.text}`, me),
  isAddressed: true,
  sentAt: now,
  files: []
})

export const readPress = ({ type, team, user, channel, message, actions }: ActionPayload): Pressed | undefined => {
  const value = actions?.[0]?.value
  if (type !== "block_actions" || channel === undefined || value === undefined) return
  // A message that has replies names itself as its thread.
  const thread = message?.thread_ts === message?.ts ? undefined : message?.thread_ts
  return { origin: { ...originOf(channel.id, team?.id, user.id, user.username), thread }, value }
}
