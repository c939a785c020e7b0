import type { Problem } from "./Problem.js"
import { lineFinder } from "./Problem.js"

export interface DotenvEntry {
  readonly name: string
  readonly value: string
  /** Single-quoted, so `${VAR}` in it is not a reference. */
  readonly literal: boolean
  readonly line: number
  /** Offsets of the value as written, quotes included. */
  readonly valueSpan: readonly [number, number]
  /** Offsets of the whole entry, its line ending included. */
  readonly span: readonly [number, number]
}

/** A line that was skipped, with the first word on it. */
export interface SkippedLine extends Problem {
  readonly word: string
}

export interface Dotenv {
  /** In file order. The last entry of a name wins. */
  readonly entries: ReadonlyArray<DotenvEntry>
  readonly skipped: ReadonlyArray<SkippedLine>
}

export const emptyDotenv: Dotenv = { entries: [], skipped: [] }

interface Read {
  readonly value: string
  readonly end: number
}

const ignorable = /(?:\s|#[^\r\n]*)/y
const assignment = /(?:export[^\S\r\n]+)?(?:'([^'\r\n]+)'|([^=#\s]+))[^\S\r\n]*(=[^\S\r\n]*)?/y
const lineEnd = /[^\S\r\n]*(?:#[^\r\n]*)?(?:\r\n|\n|\r|$)/y
const restOfLine = /[^\r\n]*/y

const matchAt = (pattern: RegExp, text: string, at: number): RegExpExecArray | null => {
  pattern.lastIndex = at
  return pattern.exec(text)
}

const escapes: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }

const unquote = (body: string, quote: string): string =>
  body
    .replace(/\r\n?/g, "\n")
    .replace(quote === '"' ? /\\([\\'"abfnrtv])/g : /\\([\\'])/g, (_, escaped: string) => escapes[escaped] ?? escaped)

const closingQuote = (text: string, open: number): number | undefined => {
  for (let at = open + 1; at < text.length; at += text[at] === "\\" ? 2 : 1) if (text[at] === text[open]) return at
  return undefined
}

/** A shell's way to put a single quote between single quotes: `'it'\''s'` or `'it'"'"'s'`. */
const nextPiece = /\\(')|"((?:\\[\\"r]|['])+)"|'([^']*)'/y

const withLaterPieces = (text: string, first: Read): Read => {
  let { value, end } = first
  for (let piece = matchAt(nextPiece, text, end); piece !== null; piece = matchAt(nextPiece, text, end)) {
    value += piece[1] ?? piece[3]?.replace(/\r\n?/g, "\n") ?? unquote(piece[2] ?? "", '"')
    end += piece[0].length
  }
  return { value, end }
}

/** Reads the value that starts at `start`. `undefined` means an unclosed quote. */
const readValue = (text: string, start: number): Read | undefined => {
  const first = text[start]
  if (first === '"' || first === "'") {
    const close = closingQuote(text, start)
    if (close === undefined) return undefined
    const read = { value: unquote(text.slice(start + 1, close), first), end: close + 1 }
    return first === "'" ? withLaterPieces(text, read) : read
  }
  const rest = matchAt(restOfLine, text, start)?.[0] ?? ""
  // A `#` starts a comment only after white space, which may be the space after `=`.
  const comment = `${text[start - 1]}${rest}`.search(/\s#/)
  const value = (comment === -1 ? rest : rest.slice(0, comment)).trimEnd()
  return { value, end: start + value.length }
}

/** Parses a `.env` file. As in Hermes Agent, a line that does not parse is skipped and the rest still loads. */
export const parseDotenv = (file: string, text: string): Dotenv => {
  const lineAt = lineFinder(text)
  const entries: Array<DotenvEntry> = []
  const skipped: Array<SkippedLine> = []
  let at = 0
  while (at < text.length) {
    const blank = matchAt(ignorable, text, at)
    if (blank !== null) {
      at += blank[0].length
      continue
    }
    const line = lineAt(at)
    const head = matchAt(assignment, text, at)
    const name = head?.[1] ?? head?.[2] ?? ""
    const start = at + (head?.[0].length ?? 0)
    const assigns = head?.[3] !== undefined
    const read = assigns ? readValue(text, start) : { value: "", end: start }
    const ending = read === undefined ? null : matchAt(lineEnd, text, read.end)
    if (head === null || read === undefined || ending === null) {
      const message = assigns ? "a quote is not closed, or text follows it. Fix the quotes." : "expected `NAME=value`."
      skipped.push({ file, line, message, word: name.replace(/:.*/, "") })
      at += matchAt(restOfLine, text, at)?.[0].length ?? 1
      continue
    }
    const end = read.end + ending[0].length
    if (assigns) {
      const value = read.value.replaceAll("\0", "")
      entries.push({ name, value, literal: text[start] === "'", line, valueSpan: [start, read.end], span: [at, end] })
    }
    at = end
  }
  return { entries, skipped }
}
