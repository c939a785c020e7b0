/** A response as text for a model. Nothing in a page is run or fetched. */
import { runInNewContext } from "node:vm"
import * as Effect from "effect/Effect"
import type { FormatCallback, HtmlToTextOptions } from "html-to-text"
import { convert } from "html-to-text"
import { decodeBody, mediaTypeOf } from "../../domain/web/decodeBody.js"
import { WebFailed } from "../../domain/web/errors.js"
import type { Page, WebResponse } from "../../domain/web/WebRequest.js"

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 })
  walk(element.children, builder)
  const marks = "#".repeat(Number(element.name?.slice(1)))
  builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `${marks} ${text}` })
}

const fenced: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ isPre: true, leadingLineBreaks: 2 })
  walk(element.children, builder)
  builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `\`\`\`\n${text.replace(/\n$/, "")}\n\`\`\`` })
}

const cell: FormatCallback = (element, walk, builder) => {
  builder.addInline(" | ")
  walk(element.children, builder)
}

const image: FormatCallback = ({ attribs }, _, builder) => {
  if (attribs?.alt) builder.addInline(`[IMAGE: ${attribs.alt}]`)
}

const linkFrom =
  (base: string): FormatCallback =>
  ({ attribs, children }, walk, builder) => {
    const href: string = attribs?.href ?? "#"
    const target = !href.startsWith("#") && URL.canParse(href, base) ? new URL(href, base).href : ""
    const isShown = /^(https?|mailto):/.test(target) && children.length > 0
    if (isShown) builder.addInline("[")
    walk(children, builder)
    if (isShown) builder.addInline(`](${target})`)
  }

const selecting = (
  format: string,
  selectors: string,
  options: object = {}
): NonNullable<HtmlToTextOptions["selectors"]> =>
  selectors.split(" ").map((selector) => ({ selector, format, options }))

const optionsFor = (url: string): HtmlToTextOptions => ({
  wordwrap: false,
  // The whole document, as `body` may be left out or closed early.
  baseElements: { selectors: [] },
  limits: { maxDepth: 300 },
  formatters: { heading, fenced, cell, image, link: linkFrom(url) },
  selectors: [
    ...selecting("skip", "title script style template svg iframe select nav [hidden]"),
    ...selecting("heading", "h1 h2 h3 h4 h5 h6"),
    ...selecting("block", "tr dt dd caption figure figcaption details summary", {
      leadingLineBreaks: 1,
      trailingLineBreaks: 1
    }),
    ...selecting("block", "table"),
    ...selecting("cell", "td th"),
    ...selecting("fenced", "pre"),
    ...selecting("image", "img"),
    ...selecting("link", "a"),
    ...selecting("unorderedList", "ul", { itemPrefix: "- " })
  ]
})

const fromHtml = (html: string, url: string): Page => ({
  title: convert(/<title[^>]{0,200}>([^<]{0,1000})/i.exec(html)?.[1] ?? "", { wordwrap: false }).trim(),
  text: convert(html, optionsFor(url)).trim()
})

/** Parsing is quadratic in a page's depth, and holds up the whole process. Only `vm` can stop it. */
const withinSeconds = <A>(seconds: number, work: () => A): A =>
  runInNewContext("work()", { work }, { timeout: seconds * 1000 })

export const readPage = ({ url, headers, body }: WebResponse, seconds: number = 5): Effect.Effect<Page, WebFailed> =>
  Effect.suspend(() => {
    const decoded = decodeBody(body, headers["content-type"])
    if (decoded === undefined) {
      const type = mediaTypeOf(headers["content-type"]).slice(0, 100) || "no type"
      const reason = `The content is not text (${type}, ${body.length} bytes). Look for an HTML or text version.`
      return new WebFailed({ fault: "unreadable", reason })
    }
    if (!decoded.isHtml) return Effect.succeed({ title: "", text: decoded.text })
    return Effect.try({
      try: () => withinSeconds(seconds, () => fromHtml(decoded.text, url)),
      catch: () =>
        new WebFailed({ fault: "unreadable", reason: "The page's HTML is too tangled to read. Use another source." })
    })
  })
