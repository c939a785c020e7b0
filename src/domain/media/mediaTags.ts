/** Finds the `MEDIA:` tags in a reply. One inside code is an example, and stays text. */

export interface Reading {
  readonly path: string
  /** Where the tag ends, if this is its path. */
  readonly end: number
}

export interface MediaTag {
  readonly start: number
  /** A path without quotes may hold spaces, so only the disk can tell where it ends. The likeliest comes first. */
  readonly readings: readonly [Reading, ...Array<Reading>]
}

const mostWords = 12
const longestPath = 4096

/** Each tag that is taken out of a reply costs a pass over it. */
export const mostTags = 200

const longestSpan = 2000

/** Inline code, in order: from a run of backticks to the next as long. Those that follow `MEDIA:` quote a path. */
const codeSpans = (line: string): Array<readonly [start: number, end: number]> => {
  const runs = Array.from(line.matchAll(/`+/g), ({ 0: { length }, index }) => ({ index, length, closer: -1 }))
  const latest = new Map<number, (typeof runs)[number]>()
  for (const run of runs) {
    const opener = latest.get(run.length)
    if (opener !== undefined && run.index - opener.index <= longestSpan) opener.closer = run.index
    latest.set(run.length, run)
  }
  const spans: Array<readonly [number, number]> = []
  let done = 0
  for (const { index, length, closer } of runs) {
    if (index < done || closer === -1) continue
    done = closer + length
    if (!/MEDIA: ?$/.test(line.slice(Math.max(0, index - 7), index))) spans.push([index, done])
  }
  return spans
}

/** The label may be in emphasis of its own, with its colon or without, and so may the path. */
const tagStart =
  /(?:([*_]{1,3})MEDIA(?::\1|\1:)|MEDIA:)[ \t]{0,4}(\*{0,3})(?=["'`<]?(?:file:\/\/)?(?:\/|~\/|\.\.?\/)|["'`]|[^\s:*]{1,200}\.\w{1,8}(?![\w:]))/g

const closers: Readonly<Record<string, string>> = { '"': '"', "'": "'", "`": "`", "<": ">" }

const punctuation = /[.,;:!?)\]}"'`*_>]{1,8}$/
const extension = /\.[\p{L}\d]{1,8}$/u
/** Full-width punctuation needs no space before the next word. */
const fullWidth = /(?<=\.[a-z\d]{1,8})[（），。：；！？、“”【】《》]/i

/** No other extension starts with one of these, so any letter that follows starts a word. */
const finalExtensions = "png|jpe?g|gif|webp|bmp|pdf|docx|xlsx|pptx|csv|txt|mp[34]|wav|ogg|mov|webm"
const otherExtensions = "svg|md|html?|jsonl?|xml|ya?ml|zip|gz|tar|log|py|js|ts"

/** A word that follows an extension with no space: `a.pngHere`, `a.png.Here`, `a.png,and`. */
const gluedWord = String.raw`(?:[.,;!?]?[\p{Lu}\p{Lo}]|[,;!?]\p{L})[^./]*$`
const surelyGlued = new RegExp(String.raw`^.*\.(?:${finalExtensions}|${otherExtensions})(?=${gluedWord})`, "u")
const maybeGlued = new RegExp(String.raw`^.*\.(?:[a-z\d]{1,8}(?=${gluedWord})|(?:${finalExtensions})(?=\p{L}+$))`, "u")

/** The paths that this text may stand for, the likeliest first. */
const pathsIn = (text: string): Array<string> => {
  const trimmed = text.replace(punctuation, "")
  const wordStart = trimmed.lastIndexOf(" ") + 1
  const before = (glued: RegExp): Array<string> =>
    (glued.exec(trimmed.slice(wordStart)) ?? []).map((word) => trimmed.slice(0, wordStart) + word)
  return [...new Set([...before(surelyGlued), trimmed, text, ...before(maybeGlued)])]
}

const bareReadings = (line: string, from: number): Array<Reading> => {
  const rest =
    line
      .slice(from, from + longestPath)
      .split(/[*_]{0,3}MEDIA[*_]{0,3}:/, 1)[0]
      ?.split(fullWidth, 1)[0] ?? ""
  const ends = Array.from(rest.matchAll(/\S+/g), ({ 0: word, index }) => index + word.length).slice(0, mostWords)
  const readings = ends.flatMap((end) =>
    pathsIn(rest.slice(0, end)).map((path) => ({
      path,
      end: from + path.length
    }))
  )
  // A later absolute path is another file's.
  const isLikely = ({ path }: Reading): boolean => extension.test(path) && !/\s[~/]/.test(path)
  const [first, ...others] = readings.filter(isLikely)
  const [shortest] = readings
  if (first === undefined || shortest === undefined) return readings
  return [...new Set([first, ...others, ...readings])]
}

function* tagsIn(line: string, offset: number): Generator<MediaTag> {
  // A tag that is a line of its own in backticks is one that a model has dressed up, and no example.
  const code = /^`MEDIA:[^`]*`$/.test(line.trim()) ? [] : codeSpans(line)
  let span = 0
  const isInCode = (index: number): boolean => {
    for (let each = code[span]; each !== undefined && each[0] < index; each = code[++span])
      if (index < each[1]) return true
    return false
  }
  for (const { 0: lead, 2: stars = "", index } of line.matchAll(tagStart)) {
    const before = line.slice(Math.max(0, index - 3), index)
    if (isInCode(index) || /(^|[^.\w])[A-Z]{1,3}$|[A-Z]{3}$|[A-Z]_$/.test(before)) continue
    const from = index + lead.length
    const closer = closers[line.charAt(from)]
    const close = closer === undefined ? from : from + line.slice(from + 1, from + longestPath).indexOf(closer) + 1
    const found = close === from ? bareReadings(line, from) : [{ path: line.slice(from + 1, close), end: close + 1 }]
    const wrapper = /[*_`"']{0,3}$/.exec(before)?.[0] ?? ""
    const closing = stars || [...wrapper].reverse().join("")
    const [first, ...rest] = found
      .filter(({ path }) => path !== "")
      .map(({ path, end }) => ({
        path: path.replace(/^file:\/\//, ""),
        end: offset + end + (line.startsWith(closing, end) ? closing.length : 0)
      }))
    const isWrapped = stars === "" && found.some(({ end }) => line.startsWith(closing, end))
    if (first !== undefined)
      yield { start: offset + index - (isWrapped ? wrapper.length : 0), readings: [first, ...rest] }
  }
}

/** It stops at one more than `mostTags`. */
export const findMediaTags = (text: string): Array<MediaTag> => {
  const tags: Array<MediaTag> = []
  let fence: string | undefined
  let offset = 0
  /** Whether an indented line here would be code: after a blank line, and outside a list. */
  let [mayIndent, inList] = [false, false]
  for (const line of text.split("\n")) {
    const [, marks, info = ""] = /^[\s>]{0,16}(?:[-*+] |\d+\. )?(`{3,}|~{3,})([^\n]*)/.exec(line) ?? []
    const isIndented = /^( {4}|\t)/.test(line)
    if (fence !== undefined) fence = marks?.startsWith(fence) && info.trim() === "" ? undefined : fence
    else if (marks !== undefined && !(marks.startsWith("`") && info.includes("`"))) fence = marks
    else if (line.includes("MEDIA") && !(isIndented && mayIndent && !inList))
      for (const tag of tagsIn(line, offset)) if (tags.push(tag) > mostTags) return tags
    if (/^\S/.test(line)) inList = /^([-*+]|\d+[.)])\s/.test(line)
    mayIndent = line.trim() === "" || (mayIndent && isIndented)
    offset += line.length + 1
  }
  return tags
}

/** The text without these spans, and without the blank lines and the doubled spaces that they leave. */
export const withoutSpans = (
  text: string,
  spans: ReadonlyArray<{ readonly start: number; readonly end: number }>
): string => {
  if (spans.length === 0) return text
  let kept = ""
  let done = 0
  for (const { start, end } of spans) {
    kept += text.slice(done, Math.max(start, done))
    const lineStart = kept.lastIndexOf("\n") + 1
    const [after = ""] = /^[ \t]*(\r?\n|$)?/.exec(text.slice(end, end + 80)) ?? []
    const endsLine = after.endsWith("\n") || end + after.length === text.length
    if (endsLine && /^\s*([-*+] *|\d+\. *)?$/.test(kept.slice(lineStart))) {
      kept = kept.slice(0, lineStart)
      done = end + after.length
      if (/\n\r?\n$/.test(kept.slice(-3))) done += /^\r?\n/.exec(text.slice(done, done + 2))?.[0].length ?? 0
    } else if (kept.length === lineStart) done = end + after.length
    else {
      if (!/^[\p{L}\d]/u.test(text.slice(end, end + 2))) kept = kept.endsWith(" ") ? kept.slice(0, -1) : kept
      done = end
    }
  }
  return (kept + text.slice(done)).trim()
}
