/** A mail as far as its headers tell, and whether it may be answered at all. */
import * as Either from "effect/Either"
import type { Mailbox } from "./address.js"
import { mailboxIn } from "./address.js"
import { whyUnauthenticated } from "./authentication.js"
import type { EmailSpec } from "./EmailSpec.js"
import type { Thread } from "./threading.js"
import { idsIn, oneLine, timeInOwnId } from "./threading.js"

type Headers = ReadonlyArray<{ readonly key: string; readonly value: string }>

export interface IncomingMail extends Thread {
  readonly from: Mailbox
  readonly isReply: boolean
  readonly sentAt: number
  /** When we sent the mail that it replies to. */
  readonly parentSentAt: number | undefined
}

export interface Delivery {
  /** All its header lines. */
  readonly head: string
  /** When the server says that it arrived. */
  readonly arrivedAt: number
  readonly now: number
  /** Undoes the encoded words of a header. */
  readonly decode: (text: string) => string
  /** NaN for what is no date. */
  readonly timeOf: (text: string) => number
}

/** In the mail's order, unfolded, with names in lower case. */
const headersIn = (head: string): Headers =>
  head
    .replace(/\r?\n(?=[ \t])/g, "")
    .split(/\r?\n/)
    .flatMap((line) => {
      const [, name, value = ""] = /^([!-9;-~]+)[ \t]*:(.*)$/s.exec(line) ?? []
      return name === undefined ? [] : [{ key: name.toLowerCase(), value: value.trim() }]
    })

const longestAgeMillis = 24 * 3600 * 1000

const robot =
  /(^|[._+=-])(no[._-]?reply|do[._-]?not[._-]?reply|mailer-daemon|postmaster|bounces?|auto-?(confirm|reply|mailer))($|[._+=\d-])|(^|[._+-])(notifications|automated)$/

const automatic: ReadonlyArray<readonly [name: RegExp, value: RegExp]> = [
  [/^auto-submitted$/, /^(?!no($|[\s;(]))/i],
  [/^(x-)?precedence$/, /^(bulk|list|junk|auto[_-]reply)/i],
  [/^list-(id|unsubscribe|subscribe|post|help|owner|archive)$/, /^/],
  [/^x-(autoreply|autorespond|loop|failed-recipients)$/, /^/],
  [/^x-auto-response-suppress$/, /^(?!none$)/i],
  [/^return-path$/, /^<\s*>/],
  [/^content-type$/, /^multipart\/report/i]
]

const whyAutomatic = (headers: Headers, address: string, own: string): string | undefined => {
  if (address === own.toLowerCase()) return "that is the bot's own address"
  if (robot.test(address.slice(0, address.indexOf("@")))) return "that address takes no replies"
  const sign = headers.find(({ key, value }) =>
    automatic.some(([name, pattern]) => name.test(key) && pattern.test(value))
  )
  return sign && `its ${sign.key} header marks it as automatic`
}

/**
 * DKIM signs the lowest of several headers with one name (RFC 6376, 5.4.2), and we and the IMAP server read the topmost.
 * So whoever passes on a signed mail could put a subject or a date of their own above the real one.
 */
const single = [
  "subject",
  "date",
  "message-id",
  "in-reply-to",
  "references",
  "content-type",
  "content-transfer-encoding"
]

const whyAmbiguous = (headers: Headers): string | undefined => {
  const repeated = single.find((name) => headers.filter(({ key }) => key === name).length > 1)
  return repeated && `it has more than one ${repeated} header`
}

/** The left side is a line for the log. It holds nothing that the sender wrote but a checked address. */
export const readMail = (
  { head, arrivedAt, now, decode, timeOf }: Delivery,
  { address: own, serverId }: Pick<EmailSpec, "address" | "serverId">
): Either.Either<IncomingMail, string> => {
  const headers = headersIn(head)
  const all = (name: string): Array<string> => headers.filter(({ key }) => key === name).map(({ value }) => value)
  const first = (name: string): string => all(name)[0] ?? ""
  const from = all("from").length === 1 ? mailboxIn(first("from")) : undefined
  if (from === undefined) return Either.left("A mail was ignored: its From is not one plain address.")
  const writtenAt = Math.min(arrivedAt, timeOf(first("date")) || arrivedAt)
  const refusal =
    whyAutomatic(headers, from.address, own) ??
    whyUnauthenticated(all("authentication-results"), from.address, serverId) ??
    whyAmbiguous(headers) ??
    (now - writtenAt > longestAgeMillis ? "it is over a day old" : undefined)
  if (refusal !== undefined) return Either.left(`A mail from ${from.address} was ignored: ${refusal}.`)

  const subject = oneLine(decode(first("subject")))
  const [parent] = idsIn(first("in-reply-to"))
  const references = idsIn(first("references"))
  return Either.right({
    from: { address: from.address, name: oneLine(decode(from.name)) || from.address },
    subject,
    id: idsIn(first("message-id"))[0],
    references: references.length === 0 && parent !== undefined ? [parent] : references,
    isReply: parent !== undefined || /^re:/i.test(subject),
    sentAt: writtenAt,
    parentSentAt: timeInOwnId(parent ?? "")
  })
}
