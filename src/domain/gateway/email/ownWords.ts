/**
 * What the sender wrote, without what a mail program added. Whatever is not recognised stays, and since an approval must
 * be the whole message, that errs towards approving nothing.
 */
import { answerIn } from "../questions.js"
import type { IncomingMail } from "./IncomingMail.js"

type Lines = ReadonlyArray<string>

const isQuoted = (line: string): boolean => /^ {0,4}>/.test(line)
const isBlank = (line: string): boolean => line.trim() === ""

const date = /(?<!\d)20\d\d(?!\d)|\d[./-]\d\d?[./-]\d/
const address = /[^\s@]@[^\s@]/
const wrote = /wrote|schrieb|écrit|escribió|escreveu|ha scritto|schreef|skrev|napisał|писал|пишет|写道|書きました|작성/i

/** How many lines from `at` say "On a date, somebody wrote:". Mail programs wrap that. */
const attributionAt = (lines: Lines, at: number): number => {
  const first = lines[at] ?? ""
  for (let count = 1; count <= 3; count++) {
    const last = lines[at + count - 1] ?? ""
    if (isBlank(last) || isQuoted(last) || last.length > 400 || (count > 1 && date.test(last))) return 0
    if (!/[:：]$/.test(last.trimEnd())) continue
    const text = lines.slice(at, at + count).join(" ")
    const signs = [date.test(first), address.test(text), wrote.test(text)].filter(Boolean).length
    return signs >= 2 && (count === 1 || date.test(first)) ? count : 0
  }
  return 0
}

const fromField = /^\*{0,2}(from|von|de|da|van|från|fra|od|от|发件人|差出人) ?[:：]/i
const dateField =
  /^\*{0,2}(sent|date|gesendet|datum|envoyé|enviado( el)?|enviada em|fecha|inviato|verzonden|skickat|sendt|wysłano|отправлено|дата|发送时间|送信日時) ?[:：]/i

/** Outlook and its like put the earlier mail below a copy of its headers, and mark none of its lines. */
const startsCopy = (lines: Lines, at: number): boolean =>
  /^-{2,20} ?original message ?-{2,20}$/i.test(lines[at]?.trim() ?? "") ||
  (fromField.test(lines[at] ?? "") && lines.slice(at + 1, at + 4).some((line) => dateField.test(line)))

const startsForward = (line: string): boolean =>
  /^(-{2,20} ?forwarded message ?-{2,20}|begin forwarded message:)$/i.test(line.trim())

const withoutEnd = (lines: Lines, isDropped: (line: string) => boolean): Lines =>
  lines.slice(0, lines.findLastIndex((line) => !isBlank(line) && !isDropped(line.trim())) + 1)

const withoutQuotes = (lines: Lines): Lines => {
  const kept: Array<string> = []
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? ""
    if (startsForward(line)) return [...kept, ...lines.slice(at)]
    if (startsCopy(lines, at)) return withoutEnd(kept, (each) => /^(_{5,}|-{5}(.*-{5})?)$/.test(each))
    const count = attributionAt(lines, at)
    const following = count === 0 ? [] : lines.slice(at + count, at + count + 5)
    if (isQuoted(following.find((each) => !isBlank(each)) ?? "")) at += count - 1
    else if (count > 0 && date.test(line) && address.test(lines.slice(at, at + count).join(" "))) return kept
    else if (!isQuoted(line)) kept.push(line)
  }
  return kept
}

const appFooter =
  /^(sent from (my|outlook|mail for|yahoo mail|proton mail)( \S+){0,3}|sent with \[?proton mail.*|get \[?outlook for .*|von meinem \S+ gesendet|envoyé de mon \S+|enviado desde mi \S+)$/i

const withoutSignature = (lines: Lines): Lines => {
  // The mark loses its space in HTML. Two bare dashes may be part of pasted output, unless little follows them.
  const at = lines.findLastIndex((line, index) => line === "-- " || (line === "--" && lines.length - index <= 8))
  return withoutEnd(at < 0 ? lines : lines.slice(0, at), (line) => appFooter.test(line))
}

/** What the gateway gets. A forward stays whole, since what it quotes is what it is about. */
export const ownWords = (body: string, { subject, isReply }: Pick<IncomingMail, "subject" | "isReply">): string => {
  const lines = body.replaceAll("\u00a0", " ").split(/\r\n|[\r\n]/)
  const heading = subject === "" ? "" : `[Subject: ${subject}]\n\n`
  if (/^(fwd?|wg|tr):/i.test(subject)) return `${heading}${lines.join("\n").trim()}`.trim()
  const unquoted = withoutEnd(isReply ? withoutQuotes(lines) : lines, () => false)
  const own = unquoted.some(startsForward) ? unquoted : withoutSignature(unquoted)
  const text = own.join("\n").trim()
  const standsAlone = isReply || /^[/!][\w-]+(\s|$)/.test(text) || answerIn(text) !== undefined
  return standsAlone ? text : `${heading}${text}`.trim()
}
