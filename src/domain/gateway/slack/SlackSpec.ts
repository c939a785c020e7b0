import * as Either from "effect/Either"
import type { Resolution } from "../../config/resolve.js"
import type { Egress } from "../bot/settings.js"
import { checkToken, egressOf } from "../bot/settings.js"

export interface SlackSpec {
  readonly token: string
  readonly appToken: string
  readonly apiUrl: string
  /** A message in a channel starts a thread, where the reply goes. */
  readonly repliesInThread: boolean
  readonly egress: Egress
}

export const slackSpec = (resolution: Resolution): Either.Either<SlackSpec | undefined, string> => {
  const { settings } = resolution
  const { "slack.token": token, "slack.app_token": appToken } = settings
  if (token === undefined) return Either.right(undefined)
  if (appToken === undefined) {
    return Either.left("SLACK_APP_TOKEN is not set. Turn on Socket Mode, and make a token with connections:write.")
  }
  return Either.all({
    token: checkToken(token, "SLACK_BOT_TOKEN"),
    appToken: checkToken(appToken, "SLACK_APP_TOKEN"),
    apiUrl: Either.right(settings["slack.base_url"]),
    repliesInThread: Either.right(settings["slack.reply_in_thread"]),
    egress: Either.right(egressOf(resolution))
  })
}
