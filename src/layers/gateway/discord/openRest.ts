import type { InternalRequest, RequestData, ResponseLike, RouteLike } from "discord.js"
import * as Effect from "effect/Effect"
import type { DiscordSpec } from "../../../domain/gateway/discord/DiscordSpec.js"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { BotHttp, Fetch } from "../bot/BotHttp.js"
import { Throttled, transferSeconds } from "../bot/BotHttp.js"

export type DiscordJs = typeof import("discord.js")

/** `A` is what Discord documents as the answer. */
export type Call = <A = unknown>(
  method: "GET" | "POST" | "PATCH" | "DELETE",
  route: RouteLike,
  data?: RequestData
) => Effect.Effect<A, PlatformFailed>

export const tokenRefused = "the bot token was refused. Reset it in the Developer Portal, and set DISCORD_BOT_TOKEN."

const sendWith = async (fetch: Fetch, ...request: Parameters<Fetch>): Promise<ResponseLike> => {
  const response = await fetch(...request)
  if (response.status === 429) throw new Throttled(Number(response.headers.get("retry-after") ?? 1))
  // The library takes a redirect for a success.
  if (response.status >= 300 && response.status < 400) throw new Error(`status ${response.status}`)
  return response as ResponseLike
}

/**
 * Each request gets a client of its own, with no timer and no retry. A shared one would wait out rate limits without
 * a bound, and could not be stopped meanwhile.
 */
export const openRest = (discord: DiscordJs, { token, apiUrl }: DiscordSpec, http: BotHttp): Call => {
  const explain = (error: unknown): PlatformFailed | undefined => {
    if (error instanceof discord.HTTPError) return http.outage(`status ${error.status}`)
    if (!(error instanceof discord.DiscordAPIError)) return undefined
    if (error.status === 401) return http.failed(tokenRefused, true)
    if (error.status === 413) return http.failed("the file is larger than this chat takes, which is usually 10 MB.")
    const fix = error.status === 403 ? " Check the bot's permissions there." : ""
    return http.failed(`the request was refused (${error.status}: ${error.message}).${fix}`)
  }
  return <A>(method: string, fullRoute: RouteLike, data: RequestData = {}) => {
    const run = (fetch: Fetch): Promise<unknown> =>
      new discord.REST({
        api: apiUrl,
        makeRequest: (url, init) => sendWith(fetch, url, init),
        retries: 0,
        timeout: transferSeconds * 1000,
        hashSweepInterval: 0,
        handlerSweepInterval: 0
      })
        .setToken(token)
        .request({ ...data, fullRoute, method: method as InternalRequest["method"] })
    return Effect.map(http.attempt({ run, explain, seconds: data.files && transferSeconds }), (answer) => answer as A)
  }
}
