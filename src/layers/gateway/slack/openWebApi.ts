import type { Logger, webApi } from "@slack/bolt"
import type * as Effect from "effect/Effect"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { SlackSpec } from "../../../domain/gateway/slack/SlackSpec.js"
import type { BotHttp, Fetch } from "../bot/BotHttp.js"
import { Throttled } from "../bot/BotHttp.js"

export type Bolt = typeof import("@slack/bolt")

export interface WebApi {
  readonly call: <A>(use: (client: webApi.WebClient) => Promise<A>) => Effect.Effect<A, PlatformFailed>
  /** With these, the library neither retries nor waits, since it could not be stopped meanwhile. */
  readonly optionsWith: (fetch: Fetch) => webApi.WebClientOptions
  /** `variable` holds the token that the request used. */
  readonly explain: (variable: string) => (error: unknown) => PlatformFailed | Throttled | undefined
  readonly logger: Logger
}

const tokenFaults: ReadonlyArray<string> = [
  "invalid_auth",
  "not_authed",
  "token_revoked",
  "token_expired",
  "account_inactive",
  "not_allowed_token_type",
  "user_removed_from_team",
  "team_disabled"
]

const ignore = (): void => {}

export const openWebApi = (bolt: Bolt, { token, apiUrl }: SlackSpec, http: BotHttp): WebApi => {
  const { WebClient, WebAPIHTTPError, WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } = bolt.webApi
  const levels = { debug: ignore, info: ignore, warn: ignore, error: ignore }
  const logger: Logger = { ...levels, setLevel: ignore, setName: ignore, getLevel: () => bolt.LogLevel.ERROR }

  const explain: WebApi["explain"] = (variable) => (error) => {
    if (error instanceof WebAPIRateLimitedError) return new Throttled(error.retryAfter)
    if (error instanceof WebAPIRequestError) return http.outage(error.original)
    if (error instanceof WebAPIHTTPError) return http.outage(`status ${error.statusCode}`)
    if (!(error instanceof WebAPIPlatformError)) return undefined
    const { error: code, needed } = error.data as { readonly error: string; readonly needed?: string }
    // The library gives a whole page as the code when the answer is not JSON.
    if (!/^\w+$/.test(code)) return http.outage("the answer is not Slack's")
    if (/^(internal_error|fatal_error|service_unavailable|request_timeout)$/.test(code)) return http.outage(code)
    if (tokenFaults.includes(code)) {
      return http.failed(`${variable} was refused (${code}). Copy a current one from the app's settings.`, true)
    }
    if (code === "missing_scope")
      return http.failed(`${variable} lacks the scope ${needed}. Add it, and reinstall the app.`)
    const fix = code === "not_in_channel" || code === "channel_not_found" ? " Invite the bot to the channel." : ""
    return http.failed(`the request was refused (${code}).${fix}`)
  }

  const optionsWith: WebApi["optionsWith"] = (fetch) => ({
    slackApiUrl: apiUrl,
    fetch,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true
  })

  const call: WebApi["call"] = (use) =>
    http.attempt({
      run: (fetch) => use(new WebClient(token, { ...optionsWith(fetch), logger })),
      explain: explain("SLACK_BOT_TOKEN")
    })
  return { call, optionsWith, explain, logger }
}
