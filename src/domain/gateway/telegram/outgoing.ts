/** Text is sent with no parse mode, so it needs no escapes. Lengths and offsets count UTF-16 units. */
import { exactParts } from "../bot/exactParts.js"
import { splitText } from "../splitText.js"

export interface TelegramText {
  readonly text: string
  readonly entities: Array<{ readonly type: "code" | "pre"; readonly offset: number; readonly length: number }>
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

export const questionPosts = (text: string): Array<TelegramText> => exactParts(text, maxLength).map(verbatim)

export const isPhoto = (name: string, size: number): boolean =>
  /\.(png|jpe?g|webp)$/i.test(name) && size <= 10 * 2 ** 20
