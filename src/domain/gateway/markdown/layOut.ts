import type { Span } from "./Span.js"
import { textOf } from "./Span.js"

/** How a platform writes spans as one message. */
export interface Format<Message> {
  /** The most characters of text, before any markup. */
  readonly limit: number
  /** `undefined` when it is too large for one message. */
  readonly render: (spans: ReadonlyArray<Span>) => Message | undefined
}

const breaks: ReadonlyArray<string> = ["\n\n", "\n", " "]

/** Where a message of at most `most` characters ends, and where the next one starts. */
const cutOf = (text: string, start: number, most: number): readonly [number, number] => {
  if (text.length - start <= most) return [text.length, text.length]
  const head = text.slice(start, start + most).replace(/(?<=.)[\ud800-\udbff]$/s, "")
  const gap = breaks.find((each) => head.lastIndexOf(each) >= head.length / 2)
  const end = start + (gap === undefined ? head.length : head.lastIndexOf(gap))
  return [end, end + (gap?.length ?? 0)]
}

/** Cuts spans into messages, at a paragraph, a line or a word. A style or a block that is cut goes on in the next one. */
export function* layOut<Message>(spans: ReadonlyArray<Span>, { limit, render }: Format<Message>): Generator<Message> {
  const text = textOf(spans)
  /** The first span that is not all laid out, and where it starts. */
  let [index, offset] = [0, 0]
  const slice = (start: number, end: number): Array<Span> => {
    const part: Array<Span> = []
    for (let [at, from] = [index, offset]; from < end; at++) {
      const span = spans[at] as Span
      if (from + span.text.length <= start) [index, offset] = [at + 1, from + span.text.length]
      else part.push({ ...span, text: span.text.slice(Math.max(0, start - from), end - from) })
      from += span.text.length
    }
    return part
  }
  for (let [start, most] = [0, limit]; start < text.length; ) {
    const [end, next] = cutOf(text, start, most)
    const isBlank = text.slice(start, end).trim() === ""
    const message = isBlank ? undefined : render(slice(start, end))
    if (message !== undefined) yield message
    if (message !== undefined || isBlank) [start, most] = [next, Math.min(limit, 2 * most)]
    else if (most > 2) most = Math.max(2, Math.floor(0.8 * Math.min(most, end - start)))
    else throw new Error("a single character does not fit in a message")
  }
}

/** One message: as much of a reply as fits, and under it a line of ours. */
export const layOutDraft = <Message>(spans: ReadonlyArray<Span>, status: string, format: Format<Message>): Message => {
  const whole = textOf(spans).length
  const render = (part: ReadonlyArray<Span>): Message | undefined => {
    const line = status || (textOf(part).length < whole ? `Writing… ${whole} characters so far` : "…")
    return format.render(
      [...part, { text: part.length === 0 ? "" : "\n\n" }, { text: line, italic: true as const }].filter(
        ({ text }) => text !== ""
      )
    )
  }
  const [first = render([])] = layOut(spans, { limit: format.limit, render })
  return first as Message
}
