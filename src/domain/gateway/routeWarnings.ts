/** Why `profile_routes` does not do what it seems to. A route that is passed over leaves its chats to the default profile. */

import type { Leaf } from "../config/ConfigLayer.js"
import { placeOf } from "../config/ConfigLayer.js"
import type { Value } from "../config/files/ConfigNode.js"
import { isValueMap } from "../config/files/ConfigNode.js"
import { describeProblem } from "../config/files/Problem.js"
import { chatPlatformNamed, chatPlatforms } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import { defaultProfile } from "../host/Profile.js"
import { closest, didYouMean } from "../text/closest.js"
import { multiplexes, routesKey } from "./routes.js"

const ids = ["user_id", "thread_id", "chat_id", "guild_id"]

const fields = ["name", "platform", "profile", "enabled", ...ids]

const example = "{platform: telegram, chat_id: 123, profile: work}"

/** Words that follow the route's number. */
const faultsOf = (entry: Value, served: ReadonlyArray<string>): Array<string> => {
  if (!isValueMap(entry)) return [`is passed over. Write it like ${example}.`]
  if (entry.enabled === false) return []
  if (chatPlatformNamed(String(entry.platform)) === undefined)
    return [`is passed over. Its platform must be one of ${chatPlatforms.join(", ")}.`]
  const profile = String(entry.profile ?? "").trim()
  const isId = (value: Value | undefined): boolean =>
    (typeof value === "string" && value.trim() !== "" && !value.includes(",")) || typeof value === "number"
  return [
    ...Object.keys(entry)
      .filter((key) => !fields.includes(key))
      .map((key) => `has '${key}', which is ignored, so it may take more chats.${didYouMean(closest(key, fields))}`),
    ...ids.filter((key) => key in entry && !isId(entry[key])).map((key) => `needs one id as its ${key}.`),
    ...("enabled" in entry && entry.enabled !== true
      ? ["counts as on. Set its enabled to true or false, unquoted."]
      : []),
    ...(served.includes(profile.toLowerCase())
      ? []
      : [`names no profile that is served, so its messages are dropped. Use one of ${served.join(", ")}.`])
  ]
}

/** `profiles` are those that exist. */
export const routeWarnings = (
  resolution: Resolution,
  owner: string,
  profiles: ReadonlyArray<string>
): Array<string> => {
  const { leaves, settings } = resolution
  const counting = leaves.get(routesKey)?.winner
  const asMap = [...leaves].find(([key]) => key.startsWith(`${routesKey}.`))?.[1].winner
  const nameOf = ({ via }: Leaf): string => (via?.startsWith("profile_routes") ? "profile_routes" : routesKey)
  const served = profiles.filter((name) => multiplexes(resolution, name))
  const messagesOf = (leaf: Leaf): Array<string> => {
    const [key, list] = [nameOf(leaf), leaf === asMap ? undefined : leaf.value]
    if (list === "" || (Array.isArray(list) && list.length === 0)) return []
    if (owner !== defaultProfile) return [`${key} counts only in the default profile. Move it there.`]
    if (!Array.isArray(list)) return [`${key} must be a list, so no chat is routed. Write each route like - ${example}`]
    if (counting && leaf !== counting) return [`${key} has no effect beside ${nameOf(counting)}. Keep one of them.`]
    if (!settings["gateway.multiplex_profiles"])
      return [`${key} has no effect until gateway.multiplex_profiles is true, so this profile answers those chats.`]
    return (list as ReadonlyArray<Value>).flatMap((entry, at) =>
      faultsOf(entry, served).map((fault) => `route ${at + 1} of ${key} ${fault}`)
    )
  }
  return [...(leaves.get(routesKey)?.layers.toReversed() ?? []), ...(asMap ? [asMap] : [])].flatMap((leaf) =>
    messagesOf(leaf).map((message) => describeProblem({ ...placeOf(leaf), message }))
  )
}
