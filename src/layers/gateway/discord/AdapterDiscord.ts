import type { RouteLike } from "discord.js"
import * as Effect from "effect/Effect"
import { tooLarge, uploadName } from "../../../domain/gateway/bot/files.js"
import type { DiscordSpec } from "../../../domain/gateway/discord/DiscordSpec.js"
import { discordSpec } from "../../../domain/gateway/discord/DiscordSpec.js"
import { buttonId, discordFormat, questionContents, replyContents } from "../../../domain/gateway/discord/outgoing.js"
import type { Address, PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { Adapter, Button, Connection } from "../../../services/gateway/Adapter.js"
import { askInParts, briefly } from "../bot/askInParts.js"
import { makeBacklog } from "../bot/Backlog.js"
import { openBotHttp } from "../bot/BotHttp.js"
import type { Hosted } from "../bot/download.js"
import { download } from "../bot/download.js"
import type { Editing } from "../bot/makeSend.js"
import { makeDrafts, makeSend } from "../bot/makeSend.js"
import { loadLibrary } from "../loadLibrary.js"
import { openGatewaySession } from "./GatewaySession.js"
import type { DiscordBot } from "./makeListen.js"
import { makeListen } from "./makeListen.js"
import type { DiscordJs } from "./openRest.js"
import { openRest } from "./openRest.js"

/** The most that any server takes. Discord itself refuses what is too large for a given one. */
const maxUpload = 100 * 2 ** 20

const perRow = 5

const fileHosts: ReadonlyArray<string> = ["https://cdn.discordapp.com", "https://media.discordapp.net"]

const connect = (bot: DiscordBot): Connection => {
  const { discord, spec, http, call } = bot
  const quiet = { allowed_mentions: { parse: [] }, flags: discord.MessageFlags.SuppressEmbeds }

  /** An id becomes part of a URL, and a cron job's target is a model's text. */
  const inChannel = <A>(
    { chat, thread: id = chat }: Address,
    use: (route: RouteLike) => Effect.Effect<A, PlatformFailed>
  ): Effect.Effect<A, PlatformFailed> =>
    /^\d+$/.test(id)
      ? use(`/channels/${id}`)
      : Effect.fail(http.failed("a channel's id is a number. Copy it in Discord."))

  const rowsOf = (to: Address, buttons: ReadonlyArray<Button>): Array<object> => {
    const all = buttons.map(({ label, value }) => ({
      type: discord.ComponentType.Button,
      style: discord.ButtonStyle.Secondary,
      label,
      custom_id: buttonId(to, value)
    }))
    return all.flatMap((_, at) =>
      at % perRow === 0 ? [{ type: discord.ComponentType.ActionRow, components: all.slice(at, at + perRow) }] : []
    )
  }

  const post = (
    to: Address,
    content: string,
    buttons: ReadonlyArray<Button> = []
  ): Effect.Effect<{ readonly id: string }, PlatformFailed> =>
    inChannel(to, (route) =>
      call("POST", `${route}/messages`, { body: { ...quiet, content, components: rowsOf(to, buttons) } })
    )

  const editing: Editing<string> = {
    format: discordFormat,
    plain: replyContents,
    // Discord allows about five messages in five seconds in a channel, and 50 requests a second in all.
    pace: { inChat: () => 1500, inAll: 100 },
    post: (to, content) => Effect.map(post(to, content), ({ id }) => id),
    edit: (to, id, content) =>
      inChannel(to, (route) => call("PATCH", `${route}/messages/${id}`, { body: { ...quiet, content } })),
    remove: (to, id) => inChannel(to, (route) => call("DELETE", `${route}/messages/${id}`))
  }

  return {
    listen: makeListen(bot),
    // Its address is signed, so it needs no token.
    download: ({ reference }, maxBytes) =>
      download(http, { ...(reference as Hosted), hosts: [...fileHosts, spec.apiUrl], maxBytes }),
    send: makeSend(editing),
    drafts: makeDrafts(editing),
    sendFile: (to, { name, bytes }) =>
      bytes.length > maxUpload
        ? Effect.fail(http.failed(tooLarge(maxUpload)))
        : inChannel(to, (route) =>
            call<void>("POST", `${route}/messages`, { body: quiet, files: [{ name: uploadName(name), data: bytes }] })
          ),
    ask: (to, text, buttons) =>
      askInParts(
        questionContents(text),
        (content, hasButtons) => post(to, content, hasButtons ? buttons : []),
        ({ id }) =>
          inChannel(to, (route) => call("PATCH", `${route}/messages/${id}`, { body: { ...quiet, components: [] } }))
      ),
    typing: (to) => briefly(inChannel(to, (route) => call("POST", `${route}/typing`)))
  }
}

export const discord: Adapter<DiscordSpec> = {
  specOf: discordSpec,
  identityOf: ({ token }) => token,
  open: (spec, site) =>
    Effect.gen(function* () {
      const library = yield* loadLibrary<DiscordJs>("discord", "discord", site)
      const http = yield* openBotHttp("discord", spec.egress, [spec.token])
      const backlog = yield* makeBacklog("discord")
      const resumable = openGatewaySession(site.profile, spec)
      return connect({ discord: library, spec, http, backlog, resumable, call: openRest(library, spec, http) })
    })
}
