/**
 * The analysis holds every word, variable, stream and file as a string. What cannot be known before the command runs is
 * a mark in that string: a Unicode noncharacter that says where the missing text comes from. So its origin follows it
 * through quoting, pipes, files and nested shells.
 */
export const marks = {
  /** Any text at all. In shell code it could be a command. */
  anyText: "\uffff",
  /** A file's name, a number, a date: not known, and not code. */
  plainText: "\ufffe",
  secret: "\ufdd0",
  downloaded: "\ufdd1",
  decoded: "\ufdd2",
  /** The ids of processes that were picked by name. */
  processes: "\ufdd3",
  /** The id of `hermes` itself, or of its gateway. */
  ownProcess: "\ufdd4",
  /** A name that `mktemp` made in this command. */
  ownTemp: "\ufdd5",
  /** All of a file that this command did not write, as a program's input. */
  onDisk: "\ufdd6",
  /** The ids of all processes. Unlike the other origins, it does not last through a filter. */
  everyProcess: "\ufdda",
  /** Lines of a listing of the environment. */
  environment: "\ufddb",
  /** `*`, `?` and `[`, where they are not quoted. */
  star: "\ufdd7",
  question: "\ufdd8",
  bracket: "\ufdd9"
} as const

/** The values that something may have. There is always at least one. */
export type Texts = ReadonlyArray<string>

export const isUnknown = (text: string): boolean => /[\ufdd0-\ufdd6\ufffe\uffff]/.test(text)

export const isGlob = (text: string): boolean => /[\ufdd7-\ufdd9]/.test(text)

export const isExact = (text: string): boolean => !/[\ufdd0-\ufdd9\ufffe\uffff]/.test(text)

export const mayBeCode = (text: string): boolean => /[\ufdd6\uffff]/.test(text)

/** Text from outside, which must not pass for a mark. The length stays. */
export const unmarked = (text: string): string =>
  /[\ufdd0-\uffff]/.test(text) ? text.replace(/[\ufdd0-\ufdef\ufffe\uffff]/g, "\ufffd") : text

const origins: Texts = [
  marks.secret,
  marks.downloaded,
  marks.decoded,
  marks.processes,
  marks.ownProcess,
  marks.environment
]

const hasOrigin = (text: string): boolean => /[\ufdd0-\ufdd4\ufddb]/.test(text)

export const originsOf = (texts: Texts): string => {
  if (!texts.some(hasOrigin)) return ""
  let found = ""
  for (const mark of origins) if (texts.some((text) => text.includes(mark))) found += mark
  return found
}

/** Any text that could be made from these. */
export const blur = (texts: Texts): string => marks.anyText + originsOf(texts)

/** A piece of these, which is no more code than they are. */
export const excerpt = (texts: Texts): string =>
  texts.some((text) => /[\s;&|<>`$()\ufdd6\uffff]/.test(text)) ? blur(texts) : marks.plainText + originsOf(texts)

/** A bracket opens a set if another closes it, with something between. A set may hold brackets, as in `[[:digit:]]`. */
export const asGlob = (text: string): string => {
  if (!/[*?[]/.test(text)) return text
  if (text === "*") return marks.star
  const lastClose = text.lastIndexOf("]")
  return text
    .replaceAll("*", marks.star)
    .replaceAll("?", marks.question)
    .replace(/\[/g, (open, at: number) => (at + 1 < lastClose ? marks.bracket : open))
}

/** Globs as they were typed. */
export const asTyped = (text: string): string =>
  isGlob(text) ? text.replaceAll(marks.star, "*").replaceAll(marks.question, "?").replaceAll(marks.bracket, "[") : text

const mostTexts = 8

export const anyOf = (texts: Texts): Texts => {
  if (texts.length < 2) return texts
  const distinct: Array<string> = []
  for (const text of texts) {
    if (distinct.includes(text)) continue
    if (distinct.length === mostTexts) return distinct.with(-1, blur(texts))
    distinct.push(text)
  }
  return distinct
}

export const nothing: Texts = [""]

export const concat = (left: Texts, right: Texts): Texts => {
  if (left === nothing || right === nothing) return left === nothing ? right : left
  if (left.length * right.length > mostTexts) return [blur([...left, ...right])]
  const all: Array<string> = []
  for (const head of left) for (const tail of right) all.push(head + tail)
  return all
}
