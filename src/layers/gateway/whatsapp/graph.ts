/** Meta's Graph API. Meta keeps no Node library for it. */
import * as Effect from "effect/Effect"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { badToken, explainError, rateLimits } from "../../../domain/gateway/whatsapp/errors.js"
import { fieldsOf } from "../../../domain/gateway/whatsapp/notification.js"
import type { WhatsAppSpec } from "../../../domain/gateway/whatsapp/WhatsAppSpec.js"
import { isMediaUrl } from "../../../domain/gateway/whatsapp/WhatsAppSpec.js"
import type { BotHttp } from "../bot/BotHttp.js"
import { Throttled, transferSeconds } from "../bot/BotHttp.js"
import { download } from "../bot/download.js"

type Called<A> = Effect.Effect<A, PlatformFailed>

export interface Graph {
  /** With no body it is a GET. */
  readonly call: (path: string, body?: object) => Called<Readonly<Record<string, unknown>>>
  readonly download: (mediaId: string, maxBytes: number) => Called<Uint8Array>
}

/** Meta seldom says how long to wait. After a burst, it lets a bot write to one person every 6 s. */
const usualWaitSeconds = 6

export const graphOf = (spec: WhatsAppSpec, http: BotHttp): Graph => {
  const login = { authorization: `Bearer ${spec.accessToken}` }

  const call: Graph["call"] = (path, body) =>
    http.attempt({
      seconds: body instanceof FormData ? transferSeconds : undefined,
      run: async (fetch) => {
        const content =
          body === undefined || body instanceof FormData
            ? { headers: login, body }
            : { headers: { ...login, "content-type": "application/json" }, body: JSON.stringify(body) }
        const response = await fetch(`${spec.apiUrl}/${path}`, { method: body ? "POST" : "GET", ...content })
        if (response.ok) return fieldsOf(await response.json())
        const { error } = fieldsOf(await response.json().catch(() => undefined))
        const { code } = fieldsOf(error)
        if (response.status === 429 || rateLimits.includes(code))
          throw new Throttled(Number(response.headers.get("retry-after") ?? usualWaitSeconds))
        if (response.status >= 500) throw http.outage(`status ${response.status}`)
        const reason = code === undefined ? `The API answered with status ${response.status}.` : explainError(error)
        throw http.failed(reason, code === badToken)
      }
    })

  return {
    call,
    download: (mediaId, maxBytes) =>
      Effect.flatMap(call(encodeURIComponent(mediaId)), (about) => {
        const url = String(about.url)
        const hosts = isMediaUrl(spec, url) ? [url] : []
        return download(http, { url, hosts, headers: login, size: Number(about.file_size), maxBytes })
      })
  }
}
