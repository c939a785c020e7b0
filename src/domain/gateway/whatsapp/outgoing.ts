import type { Format } from "../markdown/layOut.js"
import type { Span, SpanGroup } from "../markdown/Span.js"
import { eachLine, groupsOf, textOf } from "../markdown/Span.js"
import { fenced, joiner, longestText } from "./question.js"

/** WhatsApp has no escapes. A mark formats only at the start of a word, so one that could gets a joiner on each side. */
const literal = (text: string): string => text.replace(/(?<=^|[\s("'])([*_~`])(?=\S.*\1)/g, `${joiner}$1${joiner}`)

const styled = ({ text, code, bold, italic, strike }: Span): string => {
  const marks = [bold && "*", italic && "_", strike && "~"].filter((mark) => mark !== undefined)
  const inner = (words: string): string =>
    !code ? literal(words) : words.includes("`") ? fenced(words) : `\`${words}\``
  return eachLine(text, (words) => marks.join("") + inner(words) + marks.toReversed().join(""))
}

const written = ({ block, spans }: SpanGroup): string => {
  if (block === "code") return fenced(textOf(spans))
  const text = spans.map(styled).join("")
  return block === "quote" ? text.replace(/^/gm, "> ") : text
}

export const whatsAppFormat: Format<string> = {
  limit: longestText,
  render: (spans) => {
    const body = groupsOf(spans).map(written).join("")
    return body.length <= longestText ? body : undefined
  }
}
