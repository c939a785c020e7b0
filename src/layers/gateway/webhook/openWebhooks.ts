import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { jsonFormat } from "../../../domain/config/AuthStore.js"
import type { Value } from "../../../domain/config/files/ConfigNode.js"
import { describeProblem } from "../../../domain/config/files/Problem.js"
import { entriesIn } from "../../../domain/config/kinds.js"
import { errorResponse, exposure, isLoopbackUrl, notFound } from "../../../domain/gateway/http.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { WebhookRoute } from "../../../domain/gateway/webhook/readRoute.js"
import { fieldsOf, readRoute } from "../../../domain/gateway/webhook/readRoute.js"
import type { WebhookSpec } from "../../../domain/gateway/webhook/WebhookSpec.js"
import { defaultProfile } from "../../../domain/host/Profile.js"
import type { BotSite, Connection } from "../../../services/gateway/Adapter.js"
import type { HttpResponse } from "../../../services/gateway/Listeners.js"
import { Listeners } from "../../../services/gateway/Listeners.js"
import { Launch } from "../../../services/Launch.js"
import { Notices } from "../../../services/Notices.js"
import { watchFile } from "../../config/watchFile.js"
import { takeDelivery } from "./takeDelivery.js"

/** By path. A route that is off has its path and no value. */
type Table = ReadonlyMap<string, WebhookRoute | undefined>

const off: HttpResponse = errorResponse(403, "route_off", "This route is off. The gateway's output says why.")

const noChats: PlatformFailed = new PlatformFailed({
  platform: "webhook",
  reason: "A webhook has no chat to write to. Deliver to a chat platform."
})

export const openWebhooks = (
  spec: WebhookSpec,
  { profile, prefix }: BotSite
): Effect.Effect<Connection, never, Launch | Notices> =>
  Effect.gen(function* () {
    const { warn } = yield* Notices
    const file = `${profile.directory}/webhook_subscriptions.json`
    const subscriptions = watchFile(jsonFormat, file, (yield* Launch).startedAt)

    const toTable = (routes: WebhookSpec["routes"]): Effect.Effect<Table> =>
      Effect.forEach(routes, ([name, fields]) =>
        Effect.gen(function* () {
          const route = readRoute(name, fields, profile.name, spec.secret)
          const which = `The webhook '${name}' of the profile '${profile.name}'`
          if (Either.isLeft(route)) yield* warn(`${which} is off: ${route.left}`)
          else if (entriesIn(fields.skills).length > 0) yield* warn(`${which} names skills, which has no effect.`)
          const found = Either.getOrUndefined(route)
          const start =
            found?.profile === undefined || found.profile === defaultProfile ? prefix : `/p/${found.profile}`
          return [`${start}/webhooks/${name}`, found] as const
        })
      ).pipe(Effect.map((entries) => new Map(entries)))

    const configured = yield* toTable(spec.routes)
    let last: { readonly read: unknown; readonly table: Table } | undefined
    /** A broken file has no routes, since its last good read may hold one that was being removed. */
    const subscribed = Effect.gen(function* () {
      const read = yield* subscriptions
      if (last?.read === read) return last.table
      if (read.problem !== undefined) yield* warn(describeProblem(read.problem))
      const routes = Object.entries(read.problem === undefined ? read.content : {})
        .filter(([name]) => !spec.routes.some(([taken]) => taken === name))
        .map(([name, entry]) => [name, fieldsOf(entry as Value)] as const)
      last = { read, table: yield* toTable(routes) }
      return last.table
    })

    const listen: Connection["listen"] = (receiver) =>
      Effect.gen(function* () {
        const { mount } = yield* Listeners
        const serve = (path: string): ReturnType<typeof mount> =>
          mount(spec, path, (request) =>
            Effect.gen(function* () {
              const { pathname } = request.url
              const table = configured.has(pathname) ? configured : yield* subscribed
              const route = table.get(pathname)
              if (route === undefined) return table.has(pathname) ? off : notFound
              return yield* takeDelivery(spec, route, receiver, request)
            })
          )
        const url = yield* serve(`${prefix}/webhooks`)
        // Each by its whole path, so that the other profile's own routes keep the rest.
        for (const path of new Set([...configured.keys(), ...(yield* subscribed).keys()]))
          if (!path.startsWith(`${prefix}/webhooks/`)) yield* serve(path)
        if (!isLoopbackUrl(url)) yield* warn(exposure(url))
        yield* receiver.connected(url)
        return yield* Effect.never
      }).pipe(Effect.scoped)

    return { listen, download: () => noChats, send: () => noChats, sendFile: () => noChats }
  })
