import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { uploadName } from "../../../domain/gateway/bot/files.js"
import { exposure, isLoopbackUrl } from "../../../domain/gateway/http.js"
import type { Address, PlatformFailed } from "../../../domain/gateway/Platform.js"
import { splitText } from "../../../domain/gateway/splitText.js"
import { kindOf, megabytesOf } from "../../../domain/gateway/whatsapp/media.js"
import type { Note } from "../../../domain/gateway/whatsapp/notification.js"
import { whatsAppFormat } from "../../../domain/gateway/whatsapp/outgoing.js"
import { fewButtons, layOut } from "../../../domain/gateway/whatsapp/question.js"
import type { WhatsAppSpec } from "../../../domain/gateway/whatsapp/WhatsAppSpec.js"
import type { BotSite, Connection, Inbound } from "../../../services/gateway/Adapter.js"
import { Listeners } from "../../../services/gateway/Listeners.js"
import { Notices } from "../../../services/Notices.js"
import { briefly } from "../bot/askInParts.js"
import { openBotHttp } from "../bot/BotHttp.js"
import { makeSend } from "../bot/makeSend.js"
import type { NotificationSink } from "./answerMeta.js"
import { answerMeta } from "./answerMeta.js"
import { graphOf } from "./graph.js"

type Sent = Effect.Effect<void, PlatformFailed>

const mostChats = 1000
const longestLabel = 20

/** Meta would take the digits of an id such as `US.1349` in `to` for a phone number. */
const recipientOf = (chat: string): object =>
  /^[A-Z]{2}\./.test(chat) ? { recipient_type: "individual", recipient: chat } : { to: chat }

const toInbound = ({ pressed, media, ...note }: Note): Inbound => {
  if (pressed !== undefined) return { kind: "press", origin: note.origin, value: pressed }
  const files = media === undefined ? [] : [{ name: media.name, reference: media.id }]
  return { kind: "message", ...note, isAddressed: true, files }
}

export const openWhatsApp = (
  spec: WhatsAppSpec,
  { profile, prefix }: BotSite
): Effect.Effect<Connection, never, Notices | Scope.Scope> =>
  Effect.gen(function* () {
    const { inform, warn } = yield* Notices
    const http = yield* openBotHttp("whatsapp_cloud", spec.egress, [spec.accessToken])
    const graph = graphOf(spec, http)
    const product = { messaging_product: "whatsapp" }
    /** The typing indicator belongs to the message that is being answered. */
    const lastIds = new Map<string, string>()

    const post = ({ chat }: Address, type: string, content: object): Sent =>
      graph.call(`${spec.phoneNumberId}/messages`, { ...product, ...recipientOf(chat), type, [type]: content })

    const postTexts = (to: Address, texts: ReadonlyArray<string>): Sent =>
      Effect.forEach(texts, (body) => post(to, "text", { body, preview_url: false }), { discard: true })

    const listen: Connection["listen"] = ({ receive, connected }) =>
      Effect.gen(function* () {
        const hearing: NotificationSink = {
          take: (note) =>
            Effect.suspend(() => {
              lastIds.delete(note.origin.chat)
              lastIds.set(note.origin.chat, note.id)
              if (lastIds.size > mostChats) lastIds.delete(lastIds.keys().next().value as string)
              return receive(toInbound(note))
            }),
          undelivered: (reason) =>
            inform(`A WhatsApp message of the profile '${profile.name}' did not arrive. ${reason}`)
        }
        const url = yield* (yield* Listeners).mount(spec, prefix + spec.path, (request) =>
          answerMeta(spec, hearing, request)
        )
        if (!isLoopbackUrl(url)) yield* warn(exposure(url))
        // Only a bad token stops the bot. A token that may send need not be allowed to read the number.
        yield* Effect.catchIf(
          graph.call(`${spec.phoneNumberId}?fields=id`),
          ({ isLasting }) => isLasting !== true,
          () => Effect.void
        )
        yield* connected(url)
        return yield* Effect.never
      }).pipe(Effect.scoped)

    return {
      listen,
      download: ({ reference }, maxBytes) => graph.download(String(reference), maxBytes),
      send: makeSend({ format: whatsAppFormat, post: (to, body) => postTexts(to, [body]) }),
      sendFile: (to, { name, bytes }) =>
        Effect.gen(function* () {
          const { type, mime } = kindOf(name, bytes.length)
          if (bytes.length > megabytesOf[type] * 2 ** 20)
            return yield* http.failed(`WhatsApp takes no ${type} over ${megabytesOf[type]} MB. Make it smaller.`)
          const form = new FormData()
          form.set("messaging_product", product.messaging_product)
          form.set("type", mime)
          form.set("file", new Blob([bytes], { type: mime }), uploadName(name))
          const { id } = yield* graph.call(`${spec.phoneNumberId}/media`, form)
          yield* post(to, type, type === "document" ? { id, filename: name } : { id })
        }),
      ask: (to, text, choices) =>
        Effect.gen(function* () {
          const { before, body } = layOut(text)
          const buttons = fewButtons(choices).map(({ label, value }) => ({
            type: "reply",
            reply: { id: value, title: splitText(label, longestLabel)[0] }
          }))
          yield* postTexts(to, before)
          yield* post(to, "interactive", { type: "button", body: { text: body }, action: { buttons } })
          // The API cannot change a message once it is sent.
          return Effect.void
        }),
      typing: ({ chat }) =>
        Effect.suspend(() => {
          const read = { ...product, status: "read", message_id: lastIds.get(chat), typing_indicator: { type: "text" } }
          return lastIds.has(chat) ? briefly(graph.call(`${spec.phoneNumberId}/messages`, read)) : Effect.void
        })
    }
  })
