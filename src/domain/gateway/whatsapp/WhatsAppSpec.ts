import * as Either from "effect/Either"
import type { Resolution } from "../../config/resolve.js"
import type { Egress } from "../bot/settings.js"
import { egressOf } from "../bot/settings.js"
import { isUnfilled } from "../http.js"

export interface WhatsAppSpec {
  readonly phoneNumberId: string
  readonly accessToken: string
  readonly appSecret: string
  readonly verifyToken: string
  /** With the API's version. */
  readonly apiUrl: string
  readonly host: string
  readonly port: number
  readonly path: string
  readonly egress: Egress
}

const required = ["phone_number_id", "access_token", "app_secret", "verify_token"] as const

const variableOf = (key: string): string => `WHATSAPP_CLOUD_${key.toUpperCase()}`

export const whatsAppSpec = (resolution: Resolution): Either.Either<WhatsAppSpec | undefined, string> => {
  const { settings } = resolution
  const values = required.map((key) => settings[`whatsapp_cloud.${key}`] ?? "")
  const [phoneNumberId = "", accessToken = "", appSecret = "", verifyToken = ""] = values
  if (phoneNumberId === "" && accessToken === "") return Either.right(undefined)
  const missing = required.filter((_, at) => values[at] === "" || isUnfilled(values[at] ?? "")).map(variableOf)
  if (missing.length > 0) return Either.left(`Set ${missing.join(" and ")} in the profile's .env.`)
  const wrong = (key: string, must: string): Either.Either<never, string> =>
    Either.left(`${variableOf(key)} must be ${must}.`)
  if (!/^\d+$/.test(phoneNumberId))
    return wrong("phone_number_id", "the id on Meta's API Setup page, not the phone number")
  if (!/^[!-~]+$/.test(accessToken)) return wrong("access_token", "one word of ASCII. Copy it again")
  const base = settings["whatsapp_cloud.base_url"]
  const isPrivate = /^(https:\/\/[^@/]+|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?)(\/|$)/.test(base)
  if (!isPrivate) return wrong("base_url", "an https address, or an http one on loopback")
  const path = `/${settings["whatsapp_cloud.webhook_path"].replace(/^\/+|\/+$/g, "")}`
  if (!/^(\/[\w-][\w.-]*)+$/.test(path) || path.startsWith("/p/"))
    return wrong("webhook_path", "a path such as /whatsapp/webhook, and not under /p/")
  return Either.right({
    phoneNumberId,
    accessToken,
    appSecret,
    verifyToken,
    apiUrl: `${base}/${settings["whatsapp_cloud.api_version"]}`,
    host: settings["whatsapp_cloud.webhook_host"],
    port: settings["whatsapp_cloud.webhook_port"],
    path,
    egress: egressOf(resolution)
  })
}

/** Whether the access token may go there. The address of a file comes from the API's answer. */
export const isMediaUrl = ({ apiUrl }: Pick<WhatsAppSpec, "apiUrl">, text: string): boolean => {
  if (!URL.canParse(text)) return false
  const { origin, username, password } = new URL(text)
  const isMetas = /^https:\/\/[\w.-]+\.(fbsbx\.com|fbcdn\.net|facebook\.com|whatsapp\.net)$/.test(origin)
  return username + password === "" && (isMetas || origin === new URL(apiUrl).origin)
}
