import { exactParts } from "../bot/exactParts.js"
import type { Format } from "../markdown/layOut.js"
import type { Span } from "../markdown/Span.js"
import { groupsOf, textOf } from "../markdown/Span.js"
import { splitText } from "../splitText.js"

/** Every mention and masked link starts with `<`. */
const entities: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" }

const sizeOf = (character: string): number => (entities[character] ?? character).length

const escaped = (text: string): string => text.replace(/[&<>]/g, (sign) => entities[sign] ?? sign)

export const replyTexts = (text: string): Array<string> => splitText(text, 4000, sizeOf).map(escaped)

export interface Block {
  readonly type: string
  readonly elements: ReadonlyArray<object>
}

/** Slack parses nothing in a text element of rich text, so it needs no escapes. */
export const questionBlocks = (text: string): Array<Block> =>
  exactParts(text, 3000).map((part) => ({
    type: "rich_text",
    elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text: part }] }]
  }))

export interface SlackMessage {
  /** Beside blocks, it is only what a notification shows. */
  readonly text: string
  readonly blocks?: Array<Block>
}

const address: RegExp = /(https?:\/\/[\w.~:/?#=&%+@,;!-]*[\w/=#-])/

const elementsOf = ({ text, bold, italic, strike, code, block }: Span): Array<object> => {
  const style = (bold ?? italic ?? strike ?? code) && { style: { bold, italic, strike, code } }
  const pieces = code || block === "code" ? [text] : text.split(address)
  return pieces.flatMap((piece, at) =>
    piece === "" ? [] : [{ ...(at % 2 === 1 ? { type: "link", url: piece } : { type: "text", text: piece }), ...style }]
  )
}

const containers = { code: "rich_text_preformatted", quote: "rich_text_quote" } as const

/** A block brings its own line breaks, so those beside it go. */
const trimmed = (spans: ReadonlyArray<Span>): Array<Span> =>
  spans.map((span, at) => {
    const text = at === 0 ? span.text.replace(/^\n+/, "") : span.text
    return { ...span, text: at === spans.length - 1 ? text.replace(/\n{1,2}$/, "") : text }
  })

export const slackFormat: Format<SlackMessage> = {
  limit: 3000,
  render: (all) => {
    const parts = groupsOf(all).map(({ block, spans }) => ({
      type: block === undefined ? "rich_text_section" : containers[block],
      elements: trimmed(spans).flatMap(elementsOf)
    }))
    const blocks = [{ type: "rich_text", elements: parts.filter(({ elements }) => elements.length > 0) }]
    const text = escaped(textOf(all))
    return text.length <= 4000 && all.length <= 200 ? { text, blocks } : undefined
  }
}

export const buttonBlock = (buttons: ReadonlyArray<{ readonly label: string; readonly value: string }>): Block => ({
  type: "actions",
  elements: buttons.map(({ label, value }, index) => ({
    type: "button",
    action_id: `hermes_${index}`,
    text: { type: "plain_text", text: label, emoji: false },
    value
  }))
})
