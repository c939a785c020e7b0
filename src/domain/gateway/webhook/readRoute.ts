import * as Either from "effect/Either"
import type { Value } from "../../config/files/ConfigNode.js"
import { isValueMap } from "../../config/files/ConfigNode.js"
import { entriesIn } from "../../config/kinds.js"
import { chatPlatformNamed, chatPlatforms } from "../../config/platformNames.js"
import { defaultProfile, profileName } from "../../host/Profile.js"
import { isUnfilled } from "../http.js"
import type { Target } from "../Platform.js"
import type { RouteFields } from "./WebhookSpec.js"

export interface WebhookRoute {
  readonly name: string
  readonly secret: string
  readonly profile: string | undefined
  /** Empty means all. */
  readonly events: ReadonlyArray<string>
  readonly prompt: string | undefined
  /** Its chat and thread are templates. */
  readonly deliver: Target | undefined
  readonly isRelayed: boolean
}

/** Any other field may be one that restricts the route, as `filters`, `script` and `toolsets` do. */
const honoured =
  /^(secret|profile|events|prompt|deliver|deliver_extra\..+|deliver_only|enabled|description|skills|(created|updated)_at)$/

const isSet = (value: Value | undefined): boolean => value !== undefined && value !== null && value !== ""

/** The fields of an entry of `webhook_subscriptions.json`. */
export const fieldsOf = (entry: Value, start = ""): RouteFields =>
  isValueMap(entry)
    ? Object.assign({}, ...Object.entries(entry).map(([key, value]) => fieldsOf(value, `${start}${key}.`)))
    : { [start.slice(0, -1)]: entry }

/** The route, or why it is off. `owner` is the profile whose files have it. */
export const readRoute = (
  name: string,
  fields: RouteFields,
  owner: string,
  sharedSecret: string | undefined
): Either.Either<WebhookRoute, string> => {
  const text = (key: string): string | undefined => (isSet(fields[key]) ? String(fields[key]) : undefined)
  if (!/^[\w-]{1,100}$/.test(name)) return Either.left("its name may hold only letters, digits, - and _.")
  if (/^(false|0)$/i.test(text("enabled") ?? "")) return Either.left("it is not enabled.")
  // An empty `toolsets` takes every tool away, where an empty `filters` says nothing.
  const foreign = Object.keys(fields).find(
    (key) => !honoured.test(key) && isSet(fields[key]) && (key === "toolsets" || JSON.stringify(fields[key]) !== "[]")
  )
  if (foreign === "") return Either.left("it must be a map of `key: value` lines.")
  if (foreign !== undefined)
    return Either.left(`'${foreign}' is not supported, and to ignore it could let more through. Remove it.`)

  const secret = text("secret") ?? sharedSecret ?? ""
  if (secret.trim() === "" || secret === "INSECURE_NO_AUTH" || isUnfilled(secret) || typeof fields.secret === "boolean")
    return Either.left("it has no secret. Set its `secret` or WEBHOOK_SECRET, to what `openssl rand -hex 24` prints.")

  const written = text("profile")
  const profile = written === undefined ? undefined : profileName(written)
  if (written !== undefined && profile === undefined) return Either.left("its `profile` cannot name a profile.")
  if (profile !== undefined && profile !== owner && owner !== defaultProfile)
    return Either.left("only the default profile's routes may name another profile. Move it there.")

  const destination = text("deliver") ?? "log"
  const platform = chatPlatformNamed(destination)
  if (platform === undefined && destination !== "log")
    return Either.left(`it cannot deliver to '${destination}'. Use log, ${chatPlatforms.join(", ")}.`)
  const isRelayed = !/^(false|0)$/i.test(text("deliver_only") ?? "false")
  if (isRelayed && platform === undefined) return Either.left("`deliver_only` needs a chat platform in `deliver`.")
  const thread = text("deliver_extra.message_thread_id") ?? text("deliver_extra.thread_id")
  const deliver = platform && { platform, chat: text("deliver_extra.chat_id"), thread }
  return Either.right({
    name,
    secret,
    profile,
    events: entriesIn(fields.events),
    prompt: text("prompt"),
    deliver,
    isRelayed
  })
}
