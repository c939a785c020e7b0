import * as Either from "effect/Either"
import type { Resolution } from "../../config/resolve.js"
import { settings as table } from "../../config/settings.js"
import type { Egress } from "../bot/settings.js"
import { checkToken, egressOf } from "../bot/settings.js"

export interface TelegramSpec {
  readonly token: string
  /** The token follows each of these directly. */
  readonly apiUrl: string
  readonly fileUrl: string
  readonly egress: Egress
}

export const telegramApi: string = table["telegram.base_url"].default

export const telegramSpec = (resolution: Resolution): Either.Either<TelegramSpec | undefined, string> =>
  Either.gen(function* () {
    const { settings } = resolution
    const { "telegram.token": token, "telegram.proxy_url": address } = settings
    if (token === undefined) return undefined
    // Hermes Agent's value ends in /bot. The server's bare address is taken too.
    const root = settings["telegram.base_url"].replace(/(?<!\/)\/bot$/, "")
    return {
      token: yield* checkToken(token, "TELEGRAM_BOT_TOKEN"),
      apiUrl: `${root}/bot`,
      fileUrl: settings["telegram.base_file_url"] ?? `${root}/file/bot`,
      egress: egressOf(resolution, address === undefined ? undefined : { name: "TELEGRAM_PROXY", address, except: "" })
    }
  })
