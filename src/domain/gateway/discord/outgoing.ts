/** Discord has no plain mode. A backslash before a sign shows the sign, except in a code block or an address. */
import { exactParts } from "../bot/exactParts.js"
import type { Format } from "../markdown/layOut.js"
import type { Span, SpanGroup } from "../markdown/Span.js"
import { eachLine, groupsOf, textOf } from "../markdown/Span.js"
import type { Address } from "../Platform.js"
import { splitText } from "../splitText.js"

const maxLength = 2000

const sign: RegExp = /[\\*_~|`<>[\]#@:-]/

/** It holds no bracket, so it cannot be half of a masked link. */
const address: RegExp = /https?:\/\/[\w.~:/?#=&%+@,;!-]*[\w/=#-]/

const listDot: RegExp = /(?<=^ *\d+)\./

const markup: RegExp = new RegExp(`(${address.source})|${sign.source}|${listDot.source}`, "gm")

/** Angle brackets end an address where we say, and are not shown. */
const escaped = (text: string): string =>
  text.replace(markup, (found, url: string | undefined) => (url === undefined ? `\\${found}` : `<${url}>`))

/** At least the size after escaping. An address's colon pays for its brackets. */
const sizeOf = (character: string): number =>
  character === ":" ? 3 : character === "." || sign.test(character) ? 2 : character.length

export const replyContents = (text: string): Array<string> => splitText(text, maxLength, sizeOf).map(escaped)

/** A zero-width space between backticks keeps them from closing the block. The question's own were spelled out. */
const fenced = (part: string): string => `\`\`\`\n${part.replace(/`(?=`)/g, "`\u200b")}\n\`\`\``

export const questionContents = (text: string): Array<string> =>
  exactParts(text, maxLength - fenced("").length, (each) => (each === "`" ? 2 : each.length)).map(fenced)

const inlineCode = (text: string): string =>
  text.includes("`") ? `\`\` ${text.replace(/`(?=`)/g, "`\u200b")} \`\`` : `\`${text}\``

const styled = ({ text, code, bold, italic, strike }: Span): string => {
  const [stars, tildes] = ["*".repeat((bold ? 2 : 0) + (italic ? 1 : 0)), strike ? "~~" : ""]
  return eachLine(text, (words) => tildes + stars + (code ? inlineCode(words) : escaped(words)) + stars + tildes)
}

/** Marks that touch would be read as one. */
const inline = (spans: ReadonlyArray<Span>): string =>
  spans
    .map(styled)
    .reduce((text, next) => text + (/[*~`]/.test(text.at(-1) ?? "") && /^[*~`]/.test(next) ? "\u200b" : "") + next, "")

const written = ({ block, spans }: SpanGroup): string => {
  if (block === "code")
    return `\`\`\`${spans[0]?.language ?? ""}\n${textOf(spans).replace(/`(?=``)/g, "`\u200b")}\n\`\`\``
  return block === "quote" ? inline(spans).replace(/^/gm, "> ") : inline(spans)
}

export const discordFormat: Format<string> = {
  limit: maxLength,
  render: (spans) => {
    const content = groupsOf(spans).map(written).join("")
    return content.length <= maxLength ? content : undefined
  }
}

/** A press names only the channel that it is in, so a question to a thread carries its chat along. */
export const buttonId = ({ chat, thread }: Address, value: string): string =>
  `${thread === undefined ? "" : chat}:${value}`
