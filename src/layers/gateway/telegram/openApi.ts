import type * as Effect from "effect/Effect"
import type { Api, ApiClientOptions } from "grammy"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { TelegramSpec } from "../../../domain/gateway/telegram/TelegramSpec.js"
import type { BotHttp, Send } from "../bot/BotHttp.js"
import { Throttled, transferSeconds } from "../bot/BotHttp.js"

export type Grammy = typeof import("grammy")

export type Call = <A>(use: (api: Api) => Promise<A>, seconds?: number) => Effect.Effect<A, PlatformFailed>

const refusal = ({ failed }: BotHttp, code: number, description: string): PlatformFailed => {
  // A token of the wrong form gets 404.
  if (code === 401 || code === 404) {
    return failed("the bot token was refused. Get a new one from @BotFather, and set TELEGRAM_BOT_TOKEN.", true)
  }
  if (code !== 409) return failed(`the request was refused (${code}: ${description}).`)
  return failed(
    /webhook/i.test(description)
      ? "the bot has a webhook, so it cannot be polled. Remove that with the Bot API's deleteWebhook."
      : "another program is polling with the same bot token. Stop it, or give this profile a bot of its own."
  )
}

/** Only grammY's `Api` is used. Its `Bot` would confirm an update whether or not the gateway took it. */
export const openApi = (grammy: Grammy, { token, apiUrl }: TelegramSpec, http: BotHttp): Call => {
  const explain = (error: unknown): PlatformFailed | Throttled | undefined => {
    if (error instanceof grammy.HttpError) return http.outage(error.error)
    if (!(error instanceof grammy.GrammyError)) return undefined
    const { migrate_to_chat_id: moved } = error.parameters
    if (moved !== undefined)
      return http.failed(`the group has become a supergroup. Use its new id, ${moved}, in routes and jobs.`)
    if (error.error_code >= 500) return http.outage(`status ${error.error_code}`)
    return error.error_code === 429
      ? new Throttled(error.parameters.retry_after ?? 1)
      : refusal(http, error.error_code, error.description)
  }
  const options: ApiClientOptions = {
    buildUrl: (_root, _token, method) => `${apiUrl}${token}/${method}`,
    timeoutSeconds: transferSeconds
  }
  const apiOn = (send: Send): Api => {
    // grammY declares all of node-fetch's exports, and uses no more than this.
    const fetch: unknown = async (...request: Parameters<Send>) => {
      const text = await (await send(...request)).text()
      return { json: (): unknown => JSON.parse(text) }
    }
    return new grammy.Api(token, Object.assign({ fetch }, options))
  }
  return (use, seconds) => http.attempt({ run: (_, send) => use(apiOn(send)), explain, seconds })
}
