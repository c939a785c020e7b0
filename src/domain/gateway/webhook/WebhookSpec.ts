import * as Either from "effect/Either"
import type { Value } from "../../config/files/ConfigNode.js"
import type { Resolution } from "../../config/resolve.js"

/** A route as it is written, with dotted names such as `deliver_extra.chat_id`. */
export type RouteFields = Readonly<Record<string, Value | undefined>>

export interface WebhookSpec {
  readonly host: string
  readonly port: number
  /** For a route that has none of its own. */
  readonly secret: string | undefined
  readonly requestsPerMinute: number
  readonly maxBodyBytes: number
  readonly routes: ReadonlyArray<readonly [name: string, fields: RouteFields]>
}

const routesKey = "webhook.routes."

const routesIn = ({ leaves }: Resolution): WebhookSpec["routes"] => {
  const routes = new Map<string, RouteFields>()
  for (const [key, { value }] of leaves) {
    if (!key.startsWith(routesKey)) continue
    const [name = "", ...field] = key.slice(routesKey.length).split(".")
    routes.set(name, { ...routes.get(name), [field.join(".")]: value })
  }
  return [...routes]
}

export const webhookSpec = (resolution: Resolution): Either.Either<WebhookSpec | undefined, string> => {
  const { settings } = resolution
  if (!settings["webhook.enabled"]) return Either.right(undefined)
  return Either.right({
    host: settings["webhook.host"],
    port: settings["webhook.port"],
    secret: settings["webhook.secret"],
    requestsPerMinute: settings["webhook.rate_limit"],
    maxBodyBytes: settings["webhook.max_body_bytes"],
    routes: routesIn(resolution)
  })
}
