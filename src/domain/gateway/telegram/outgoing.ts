/** Text is sent with no parse mode, so it needs no escapes. Lengths and offsets count UTF-16 units. */
import { exactParts } from "../bot/exactParts.js"
import type { Format } from "../markdown/layOut.js"
import type { Span } from "../markdown/Span.js"
import { groupsOf, textOf } from "../markdown/Span.js"
import { splitText } from "../splitText.js"

type Entity = { readonly offset: number; readonly length: number } & (
  | { readonly type: "bold" | "italic" | "strikethrough" | "code" | "blockquote" }
  | { readonly type: "pre"; readonly language?: string }
)

export interface TelegramText {
  readonly text: string
  readonly entities: Array<Entity>
}

const maxLength = 4096

/** Telegram ignores a message's further entities. */
const maxEntities = 100

const verbatim = (text: string): TelegramText => ({ text, entities: [{ type: "pre", offset: 0, length: text.length }] })

/** Telegram finds `@name` in plain text and notifies that user, except inside code. */
const withoutMentions = (text: string): TelegramText => {
  const names = Array.from(text.matchAll(/(?<![A-Za-z0-9])@\w+/g))
  return names.length > maxEntities
    ? verbatim(text)
    : { text, entities: names.map((name) => ({ type: "code", offset: name.index, length: name[0].length })) }
}

export const replyPosts = (text: string): Array<TelegramText> => splitText(text, maxLength).map(withoutMentions)

/** An `@` that ends a span counts too, since the name may follow in another style. */
const mention: RegExp = /((?<![A-Za-z0-9])@(?:\w+|$))/

/** Code can have no other style. */
const typesOf = ({ code, bold, italic, strike }: Span): Array<"bold" | "italic" | "strikethrough" | "code"> =>
  code
    ? ["code"]
    : [bold && ("bold" as const), italic && ("italic" as const), strike && ("strikethrough" as const)].filter(
        (type) => type !== undefined
      )

const namesAsCode = (span: Span): Array<Span> =>
  span.code
    ? [span]
    : span.text
        .split(mention)
        .flatMap((text, at) => (text === "" ? [] : [{ ...span, text, ...(at % 2 === 1 && { code: true as const }) }]))

export const telegramFormat: Format<TelegramText> = {
  limit: maxLength,
  render: (all) => {
    const entities: Array<Entity> = []
    let offset = 0
    for (const { block, spans } of groupsOf(all)) {
      const [{ length }, language] = [textOf(spans), spans[0]?.language]
      if (block === "quote") entities.push({ type: "blockquote", offset, length })
      if (block === "code") {
        entities.push({ type: "pre", offset, length, ...(language && { language }) })
        offset += length
        continue
      }
      for (const span of spans.flatMap(namesAsCode)) {
        for (const type of typesOf(span)) entities.push({ type, offset, length: span.text.length })
        offset += span.text.length
      }
    }
    return offset <= maxLength && entities.length <= maxEntities ? { text: textOf(all), entities } : undefined
  }
}

export const questionPosts = (text: string): Array<TelegramText> => exactParts(text, maxLength).map(verbatim)

export const isPhoto = (name: string, size: number): boolean =>
  /\.(png|jpe?g|webp)$/i.test(name) && size <= 10 * 2 ** 20
