/** From markdown-it's tokens to spans. A link shows its address, and no picture is fetched. */
import type { Span, Style } from "./Span.js"
import { textOf } from "./Span.js"

/** What we read of a token. */
export interface Token {
  readonly type: string
  readonly tag: string
  readonly nesting: number
  readonly level: number
  readonly content: string
  readonly info: string
  readonly children: ReadonlyArray<Token> | null
  readonly attrGet: (name: string) => unknown
}

const emphases: Readonly<Record<string, keyof Style>> = { strong: "bold", em: "italic", s: "strike" }

const afterLabel = (label: string, address: string): string =>
  [label, `mailto:${label}`, ""].includes(address) ? "" : label === "" ? address : ` (${address})`

const inlineSpans = (tokens: ReadonlyArray<Token>, base: Style): Array<Span> => {
  const spans: Array<Span> = []
  const styles = [base]
  let link = { address: "", start: 0 }
  for (const token of tokens) {
    const [style, emphasis] = [styles.at(-1), emphases[token.tag]]
    const add = (text: string): unknown => spans.push({ ...style, text })
    if (emphasis !== undefined && token.nesting > 0) styles.push({ ...style, [emphasis]: true })
    else if (emphasis !== undefined) styles.pop()
    else if (token.type === "link_open") link = { address: String(token.attrGet("href")), start: spans.length }
    else if (token.type === "link_close") add(afterLabel(textOf(spans.slice(link.start)), link.address))
    else if (token.type === "image") add(token.content + afterLabel(token.content, String(token.attrGet("src"))))
    else if (token.type === "code_inline") spans.push({ ...style, code: true, text: token.content })
    else add(token.tag === "br" ? "\n" : token.content)
  }
  return spans
}

/** A longer cell does not push the other rows apart. */
const widestPadded = 40

const tableText = (rows: ReadonlyArray<ReadonlyArray<string>>): string => {
  const widths = (rows[0] ?? []).map((_, at) =>
    rows
      .map((row) => [...(row[at] ?? "")].length)
      .reduce((most, each) => (each > widestPadded ? most : Math.max(most, each)), 1)
  )
  const padded = (cell: string, at: number): string =>
    cell + " ".repeat(Math.max(0, (widths[at] ?? 0) - [...cell].length))
  return rows
    .toSpliced(
      1,
      0,
      widths.map((width) => "-".repeat(width))
    )
    .map((row) => row.map(padded).join("  ").trimEnd())
    .join("\n")
}

const isAlike = (left: Span, right: Span): boolean =>
  (["bold", "italic", "strike", "code", "block", "language"] as const).every((key) => left[key] === right[key])

const joined = (spans: ReadonlyArray<Span>): Array<Span> => {
  const whole: Array<Span> = []
  for (const span of spans) {
    const last = whole.at(-1)
    if (last !== undefined && isAlike(last, span)) whole[whole.length - 1] = { ...last, text: last.text + span.text }
    else if (span.text !== "") whole.push(span)
  }
  return whole
}

/** The parser drops what is nested much deeper than this. */
const deepest = 50
/** More would be slow to lay out, and fill hundreds of messages. */
const mostSpans = 10_000

/** Headings become bold lines, lists lines with a bullet or a number, and tables aligned columns in a code block. */
export const toSpans = (source: string, tokens: ReadonlyArray<Token>): Array<Span> => {
  if (tokens.some(({ level }) => level > deepest)) return [{ text: source }]
  const spans: Array<Span> = []
  /** The next number of each open list. One with bullets has none. */
  const lists: Array<number | undefined> = []
  let [quotes, isHeading, gap, marker] = [0, false, "", ""]
  let rows: Array<Array<string>> | undefined
  const place = (): Style => (quotes > 0 ? { block: "quote" } : {})

  const addBlock = (content: ReadonlyArray<Span>): void => {
    const [last, isCode] = [spans.at(-1), content[0]?.block === "code"]
    const staysQuoted = quotes > 0 && last?.block === "quote" && !isCode
    if (last !== undefined) spans.push({ ...(staysQuoted && place()), text: gap })
    if (marker !== "") spans.push({ ...place(), text: marker }, { text: isCode ? "\n" : "" })
    for (const span of content) spans.push(span)
    ;[gap, marker] = [lists.length > 0 ? "\n" : "\n\n", ""]
  }
  const addCode = (text: string, info = ""): void => {
    const language = /^[\w+#-]{1,20}(?!\S)/.exec(info.trim())?.[0]
    if (text.trim() !== "") addBlock([{ block: "code", text: text.replace(/\n$/, ""), ...(language && { language }) }])
  }
  const closeList = (): void => {
    lists.pop()
    if (lists.length === 0) gap = "\n\n"
  }

  const steps: Readonly<Record<string, (token: Token) => unknown>> = {
    inline: ({ children }) => {
      const content = inlineSpans(children ?? [], { ...place(), ...(isHeading && { bold: true }) })
      isHeading = false
      return rows === undefined ? addBlock(content) : rows.at(-1)?.push(textOf(content))
    },
    heading_open: () => {
      isHeading = true
    },
    fence: ({ content, info }) => addCode(content, info),
    code_block: ({ content }) => addCode(content),
    hr: () => addBlock([{ ...place(), text: "———" }]),
    blockquote_open: () => quotes++,
    blockquote_close: () => quotes--,
    bullet_list_open: () => lists.push(undefined),
    ordered_list_open: (token) => lists.push(Number(token.attrGet("start") ?? 1)),
    bullet_list_close: closeList,
    ordered_list_close: closeList,
    list_item_open: () => {
      if (marker !== "") addBlock([])
      const number = lists.pop()
      marker = `${"    ".repeat(lists.length)}${number === undefined ? "•" : `${number}.`} `
      lists.push(number === undefined ? undefined : number + 1)
    },
    // A reply such as "42." is a list with an empty item.
    list_item_close: () => marker !== "" && addBlock([]),
    table_open: () => {
      rows = []
    },
    tr_open: () => rows?.push([]),
    table_close: () => {
      addCode(tableText(rows ?? []))
      rows = undefined
    }
  }
  for (const token of tokens) steps[token.type]?.(token)
  return textOf(spans).trim() === "" || spans.length > mostSpans ? [{ text: source }] : joined(spans)
}
