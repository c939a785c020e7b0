import MarkdownIt from "markdown-it"
import type { Span } from "../../../domain/gateway/markdown/Span.js"
import { toSpans } from "../../../domain/gateway/markdown/toSpans.js"

// HTML stays text. A bare address is a link, so its underscores stay. A link's definition would vanish, so it is text.
const parser = new MarkdownIt({ html: false, linkify: true }).disable("reference")
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false })
// No address is followed or hidden, so each is shown as it was written.
Object.assign(parser, { normalizeLink: String, normalizeLinkText: String, validateLink: () => true })

export const parseMarkdown = (text: string): Array<Span> => toSpans(text, parser.parse(text, {}))
