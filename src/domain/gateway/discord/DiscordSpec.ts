import * as Either from "effect/Either"
import type { Resolution } from "../../config/resolve.js"
import type { Egress } from "../bot/settings.js"
import { checkToken, egressOf } from "../bot/settings.js"

export interface DiscordSpec {
  readonly token: string
  /** Without the version. */
  readonly apiUrl: string
  readonly egress: Egress
}

export const discordSpec = (resolution: Resolution): Either.Either<DiscordSpec | undefined, string> => {
  const { "discord.token": token, "discord.base_url": apiUrl } = resolution.settings
  return token === undefined
    ? Either.right(undefined)
    : Either.map(checkToken(token.replace(/^Bot\s+/i, ""), "DISCORD_BOT_TOKEN"), (token) => ({
        token,
        apiUrl,
        egress: egressOf(resolution)
      }))
}
