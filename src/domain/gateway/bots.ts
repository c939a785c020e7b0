/** What every platform's bot has in common. */

import type { PlatformName } from "../config/platformNames.js"
import { isChatPlatform } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import type { Address, Origin, Target } from "./Platform.js"
import { chatSetting } from "./platformSettings.js"

export const isSwitchedOff = ({ settings }: Resolution, platform: PlatformName): boolean =>
  !settings[`${platform}.enabled`]

/** With no chat in the target, that is the profile's home channel on the platform, if it has one. */
export const addressOf = (resolution: Resolution, { platform, chat, thread }: Target): Address | undefined => {
  if (chat !== undefined) return { chat, thread }
  if (!isChatPlatform(platform)) return undefined
  const home = chatSetting(resolution, platform, "home_channel.chat_id")
  return home === undefined
    ? undefined
    : { chat: home, thread: thread ?? chatSetting(resolution, platform, "home_channel.thread_id") }
}

/** `never`: not even when it is named there. `when named`: a mention, a reply, a command or an answer. */
export type ListenMode = "never" | "when named" | "always"

export const listenModeIn = (resolution: Resolution, { platform, chat, parentChat, isDirect }: Origin): ListenMode => {
  if (!isChatPlatform(platform)) return "always"
  const listed = (kind: "allowed" | "ignored" | "free_response"): Array<string> => [
    ...chatSetting(resolution, platform, `${kind}_channels`),
    ...chatSetting(resolution, platform, `${kind}_chats`)
  ]
  const isIn = (list: ReadonlyArray<string>): boolean =>
    list.some((id) => id === "*" || id === chat || id === parentChat)
  if (chatSetting(resolution, platform, isDirect ? "dm_policy" : "group_policy") === "disabled") return "never"
  if (isDirect) return "always"
  if (isIn(listed("ignored")) || (listed("allowed").length > 0 && !isIn(listed("allowed")))) return "never"
  const needsMention = chatSetting(resolution, platform, "require_mention")
  return needsMention && !isIn(listed("free_response")) ? "when named" : "always"
}

/** Names a conversation among all those of a profile. `bot` is the profile whose bot received the message. */
export const chatKey = ({ settings }: Resolution, bot: string, origin: Origin): string => {
  const { platform, chat, thread = "", parentChat, user, isDirect } = origin
  const isThread = thread !== "" || parentChat !== undefined
  const isOwn = isDirect || settings[isThread ? "thread_sessions_per_user" : "group_sessions_per_user"]
  return JSON.stringify([platform, bot, chat, thread, isOwn ? user : ""])
}
