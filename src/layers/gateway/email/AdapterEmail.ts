import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { SendMailOptions } from "nodemailer"
import { uploadName } from "../../../domain/gateway/bot/files.js"
import { plainAddress } from "../../../domain/gateway/email/address.js"
import type { EmailSpec } from "../../../domain/gateway/email/EmailSpec.js"
import { emailSpec, emailWarnings } from "../../../domain/gateway/email/EmailSpec.js"
import type { IncomingMail } from "../../../domain/gateway/email/IncomingMail.js"
import type { Thread } from "../../../domain/gateway/email/threading.js"
import { ownId, threadHeaders } from "../../../domain/gateway/email/threading.js"
import { toHtml } from "../../../domain/gateway/email/toHtml.js"
import type { Address, PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { Adapter, Connection } from "../../../services/gateway/Adapter.js"
import { randomHex } from "../../os/random.js"
import { readMarkdown } from "../bot/readMarkdown.js"
import { loadLibrary } from "../loadLibrary.js"
import { bookmarkFile } from "./Bookmark.js"
import { failed } from "./faults.js"
import type { InboxContext, Mime } from "./makeListen.js"
import { fetchAttachment, makeListen } from "./makeListen.js"
import type { Imap } from "./openInbox.js"
import type { MailSender, Smtp } from "./openMailSender.js"
import { openMailSender } from "./openMailSender.js"

const mostThreads = 1000

const mailboxOf = ({ address, imap }: EmailSpec): string => `${address.toLowerCase()} ${imap.host}`

const connect = (post: MailSender, room: Omit<InboxContext, "remember">): Connection => {
  const { spec } = room
  /** Each sender's latest mail, which is the one that a reply answers. */
  const threads = new Map<string, Thread>()
  const remember = (letter: IncomingMail): void => {
    // A slice of a string would keep all the mail's headers in memory.
    const { from, ...thread } = structuredClone(letter)
    threads.delete(from.address)
    threads.set(from.address, thread)
    for (const oldest of threads.keys()) if (threads.size <= mostThreads || !threads.delete(oldest)) break
  }
  const listen = makeListen({ ...room, remember })
  const warnings = emailWarnings(spec)

  const mail = ({ chat }: Address, content: SendMailOptions): Effect.Effect<void, PlatformFailed> =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => {
      const address = plainAddress(chat)
      if (address === undefined) return failed("the recipient must be one bare address, as in you@example.org.")
      return post.send({
        from: { name: "", address: spec.address },
        to: { name: "", address: chat },
        messageId: ownId(spec.address, now, randomHex(16)),
        ...threadHeaders(threads.get(address)),
        ...content
      })
    })

  return {
    listen: (receiver) =>
      Effect.gen(function* () {
        yield* Effect.forEach(warnings.splice(0), receiver.warn)
        // Mail that cannot be answered is better left in the inbox.
        yield* post.check
        return yield* listen(receiver)
      }),
    download: (file, maxBytes) => fetchAttachment(room, file, maxBytes),
    restore: ({ chat }, thread) => void threads.set(chat, thread as Thread),
    send: (to, text, options) =>
      options?.isMarkdown
        ? Effect.flatMap(readMarkdown(text), (spans) => mail(to, { text, html: toHtml(spans) }))
        : mail(to, { text }),
    sendFile: (to, { name, bytes }) => {
      const filename = uploadName(name)
      const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
      // Any other encoding may change the line ends of a text file.
      const file = { filename, content, contentDisposition: "attachment", contentTransferEncoding: "base64" } as const
      return mail(to, { text: `Attached: ${filename}`, attachments: [file] })
    }
  }
}

export const email: Adapter<EmailSpec> = {
  specOf: emailSpec,
  identityOf: mailboxOf,
  open: (spec, site) =>
    Effect.gen(function* () {
      const post = yield* openMailSender(yield* loadLibrary<Smtp>("email", "smtp", site), spec)
      const imap = yield* loadLibrary<Imap>("email", "imap", site)
      const mime = yield* loadLibrary<Mime>("email", "mime", site)
      return connect(post, { imap, mime, spec, bookmarks: bookmarkFile(site.profile, mailboxOf(spec)) })
    })
}
