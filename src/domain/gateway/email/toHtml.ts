import type { Span, SpanGroup } from "../markdown/Span.js"
import { groupsOf, textOf } from "../markdown/Span.js"

const escaped = (text: string): string => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`)

const tags = { code: "code", strike: "s", italic: "i", bold: "b" } as const

const styled = (span: Span): string =>
  Object.entries(tags).reduce(
    (html, [style, tag]) => (style in span ? `<${tag}>${html}</${tag}>` : html),
    escaped(span.text)
      .replace(/(?<=\n *) /g, "&nbsp;")
      .replaceAll("\n", "<br>")
  )

const written = ({ block, spans }: SpanGroup): string => {
  if (block === "code") return `<pre>${escaped(textOf(spans))}</pre>`
  // A block brings its own margin.
  const html = spans
    .map(styled)
    .join("")
    .replace(/^(<br>){1,2}|(<br>){1,2}$/g, "")
  return block === "quote" ? `<blockquote>${html}</blockquote>` : html
}

/** It has no link, picture or style, so opening the mail fetches nothing. */
export const toHtml = (spans: ReadonlyArray<Span>): string => `<div>${groupsOf(spans).map(written).join("")}</div>`
