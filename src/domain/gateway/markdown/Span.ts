/** Formatted text, as much as every platform can show. It holds no markup, so each platform escapes it in its own way. */

export interface Style {
  readonly bold?: true
  readonly italic?: true
  readonly strike?: true
  readonly code?: true
  /** Absent in an ordinary paragraph. A block has lines of its own. */
  readonly block?: "quote" | "code"
  readonly language?: string
}

export interface Span extends Style {
  readonly text: string
}

export const textOf = (spans: ReadonlyArray<Span>): string => spans.map(({ text }) => text).join("")

export interface SpanGroup {
  readonly block: Style["block"]
  readonly spans: Array<Span>
}

/** Neighbours of one block together. */
export const groupsOf = (spans: ReadonlyArray<Span>): Array<SpanGroup> => {
  const groups: Array<SpanGroup> = []
  for (const span of spans) {
    const last = groups.at(-1)
    if (last !== undefined && last.block === span.block) last.spans.push(span)
    else groups.push({ block: span.block, spans: [span] })
  }
  return groups
}

/** For platforms whose marks must touch a word: changes each line's text, without the space around it. */
export const eachLine = (text: string, change: (words: string) => string): string =>
  text.replace(/\S(?:.*\S)?/g, change)

/** Text that Markdown shows as it is, in the middle of a line. */
export const asMarkdown = (text: string): string => text.replace(/[\\`*_~[\]<>&|]/g, "\\$&")
