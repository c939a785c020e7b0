import * as Effect from "effect/Effect"
import { tooLarge, uploadName } from "../../../domain/gateway/bot/files.js"
import type { Address, PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { TelegramFile } from "../../../domain/gateway/telegram/incoming.js"
import type { TelegramText } from "../../../domain/gateway/telegram/outgoing.js"
import { isPhoto, questionPosts, replyPosts, telegramFormat } from "../../../domain/gateway/telegram/outgoing.js"
import type { TelegramSpec } from "../../../domain/gateway/telegram/TelegramSpec.js"
import { telegramApi, telegramSpec } from "../../../domain/gateway/telegram/TelegramSpec.js"
import type { Adapter, Button, Connection } from "../../../services/gateway/Adapter.js"
import { askInParts } from "../bot/askInParts.js"
import type { BotHttp } from "../bot/BotHttp.js"
import { openBotHttp, transferSeconds } from "../bot/BotHttp.js"
import { download } from "../bot/download.js"
import type { Editing } from "../bot/makeSend.js"
import { makeDrafts, makeSend } from "../bot/makeSend.js"
import { loadLibrary } from "../loadLibrary.js"
import type { Grammy } from "./openApi.js"
import { openApi } from "./openApi.js"
import { makeListen } from "./poll.js"

/** Topic 1 is a forum's General, which takes a message only without its id. */
const topicOf = ({ thread }: Address): { message_thread_id?: number } =>
  thread === undefined || thread === "1" ? {} : { message_thread_id: Number(thread) }

const connect = (grammy: Grammy, spec: TelegramSpec, http: BotHttp): Connection => {
  const call = openApi(grammy, spec, http)
  const [maxDownload, maxUpload] =
    spec.apiUrl === telegramApi ? [20 * 2 ** 20, 50 * 2 ** 20] : [Number.POSITIVE_INFINITY, 2000 * 2 ** 20]

  const fetchFile: Connection["download"] = ({ reference }, asked) =>
    Effect.gen(function* () {
      const { id, size } = reference as TelegramFile
      const maxBytes = Math.min(asked, maxDownload)
      if ((size ?? 0) > maxBytes) return yield* http.failed(tooLarge(maxBytes))
      const { file_path: path = "", file_size } = yield* call((api) => api.getFile(id), transferSeconds)
      if (path.startsWith("/")) {
        return yield* http.failed("the Bot API server names a file on its own disk. Start it without --local.")
      }
      const url = `${spec.fileUrl}${spec.token}/${path}`
      return yield* download(http, { url, hosts: [url], size: file_size, maxBytes })
    })

  const post = (
    to: Address,
    { text, entities }: TelegramText,
    buttons: ReadonlyArray<Button> = []
  ): Effect.Effect<{ readonly message_id: number }, PlatformFailed> => {
    const keys = buttons.map(({ label, value }) => ({ text: label, callback_data: value }))
    // A label is cut short where more than two share a row.
    const rows = keys.flatMap((_, at) => (at % 2 === 0 ? [keys.slice(at, at + 2)] : []))
    return call((api) =>
      api.sendMessage(to.chat, text, {
        ...topicOf(to),
        ...(rows.length === 0 ? {} : { reply_markup: { inline_keyboard: rows } }),
        entities,
        link_preview_options: { is_disabled: true }
      })
    )
  }

  const sendFile: Connection["sendFile"] = (to, { name, bytes }) => {
    if (bytes.length > maxUpload) return Effect.fail(http.failed(tooLarge(maxUpload)))
    const upload = (method: "sendPhoto" | "sendDocument"): Effect.Effect<void, PlatformFailed> =>
      call<unknown>(
        (api) => api[method](to.chat, new grammy.InputFile(bytes, uploadName(name)), topicOf(to)),
        transferSeconds
      )
    // Telegram refuses a photo that is very long, very wide or no picture at all.
    const isRefused = ({ reason }: PlatformFailed): boolean => reason.includes("(400:")
    return isPhoto(name, bytes.length)
      ? Effect.catchIf(upload("sendPhoto"), isRefused, () => upload("sendDocument"))
      : upload("sendDocument")
  }

  const editing: Editing<TelegramText> = {
    format: telegramFormat,
    plain: replyPosts,
    // Telegram allows a message a second in a chat, 20 a minute in a group, and 30 a second in all.
    pace: { inChat: ({ chat }) => (chat.startsWith("-") ? 4000 : 1500), inAll: 100 },
    post: (to, message) => Effect.map(post(to, message), ({ message_id }) => String(message_id)),
    edit: ({ chat }, id, { text, entities }) =>
      call((api) =>
        api.editMessageText(chat, Number(id), text, { entities, link_preview_options: { is_disabled: true } })
      ).pipe(
        Effect.catchIf(
          ({ reason }) => reason.includes("message is not modified"),
          () => Effect.void
        )
      ),
    remove: ({ chat }, id) => call((api) => api.deleteMessage(chat, Number(id)))
  }

  return {
    listen: makeListen(call),
    download: fetchFile,
    send: makeSend(editing),
    drafts: makeDrafts(editing),
    sendFile,
    ask: (to, text, buttons) =>
      askInParts(
        questionPosts(text),
        (part, hasButtons) => post(to, part, hasButtons ? buttons : []),
        ({ message_id }) =>
          call((api) => api.editMessageReplyMarkup(to.chat, message_id, { reply_markup: { inline_keyboard: [] } }))
      ),
    typing: (to) => Effect.ignore(call((api) => api.sendChatAction(to.chat, "typing", topicOf(to)), 5))
  }
}

export const telegram: Adapter<TelegramSpec> = {
  specOf: telegramSpec,
  identityOf: ({ token }) => token,
  open: (spec, site) =>
    Effect.zipWith(
      loadLibrary<Grammy>("telegram", "telegram", site),
      openBotHttp("telegram", spec.egress, [spec.token]),
      (grammy, http) => connect(grammy, spec, http)
    )
}
