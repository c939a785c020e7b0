/** Which profiles one gateway serves, and which of them a message on a shared bot belongs to. */
import type { Value } from "../config/files/ConfigNode.js"
import { isValueMap } from "../config/files/ConfigNode.js"
import { chatPlatformNamed } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import { defaultProfile } from "../host/Profile.js"
import { sameId } from "./identity.js"
import type { Origin, Routing } from "./Platform.js"

/** Whether the gateway of the default profile, whose resolution this is, serves `name`. */
export const multiplexes = ({ settings, leaves }: Resolution, name: string): boolean => {
  if (name === defaultProfile) return true
  const key = "gateway.multiplex_profile_allowlist"
  // An invalid list chooses nobody.
  const isChosen = !leaves.has(key) || (settings[key] ?? []).some((entry) => entry.toLowerCase() === name)
  return settings["gateway.multiplex_profiles"] && isChosen
}

export interface ProfileRoute {
  readonly platform: string
  readonly profile: string
  readonly user: string | undefined
  readonly thread: string | undefined
  readonly chat: string | undefined
  readonly guild: string | undefined
}

const textOf = (value: Value | undefined): string | undefined =>
  value === undefined || value === null ? undefined : String(value).trim()

/** Each part outweighs all those after it. */
const weightOf = ({ user, thread, chat, guild }: ProfileRoute): number =>
  [user, thread, chat, guild].reduce((weight, part) => 2 * weight + (part === undefined ? 0 : 1), 0)

export const routesKey = "gateway.profile_routes"

/** The most specific first. A route that names no usable profile stays, so that its chats reach no other. */
export const routesOf = ({ settings, leaves }: Resolution): Array<ProfileRoute> => {
  const listed = leaves.get(routesKey)?.value
  if (!settings["gateway.multiplex_profiles"] || !Array.isArray(listed)) return []
  return (listed as ReadonlyArray<Value>)
    .filter(isValueMap)
    .filter(({ enabled }) => enabled !== false)
    .map((entry) => ({
      platform: chatPlatformNamed(String(entry.platform)) ?? String(entry.platform),
      profile: textOf(entry.profile)?.toLowerCase() ?? "",
      user: textOf(entry.user_id),
      thread: textOf(entry.thread_id) || undefined,
      chat: textOf(entry.chat_id) || undefined,
      guild: textOf(entry.guild_id) || undefined
    }))
    .sort((left, right) => weightOf(right) - weightOf(left))
}

type Place = Pick<Origin, "platform" | "chat" | "thread"> & Routing

export const routeFor = (routes: ReadonlyArray<ProfileRoute>, place: Place): ProfileRoute | undefined => {
  const holds = (wanted: string | undefined, ...found: ReadonlyArray<string | undefined>): boolean =>
    wanted === undefined || found.some((each) => each !== undefined && sameId(place.platform, wanted, each))
  return routes.find(
    ({ platform, user, thread, chat, guild }) =>
      platform === place.platform &&
      holds(user, place.user) &&
      holds(thread, place.thread, place.parentChat && place.chat) &&
      holds(chat, place.chat, place.parentChat) &&
      holds(guild, place.guild)
  )
}
