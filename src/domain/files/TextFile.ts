/** A text file as a model sees it, and the way back to the file's own encoding and line endings. */
import * as Either from "effect/Either"
import { maxModelCharacters } from "../terminal/forModel.js"
import type { DecodedText } from "../text/encoding.js"
import { decodeText, encodeText, plainUtf8, undecodedLine } from "../text/encoding.js"
import type { FileFailed } from "./errors.js"
import { failedWith } from "./errors.js"

/** A tool holds such a file in memory several times over. */
export const maxTextBytes: number = 16 * 1024 * 1024

/** In its `text`, line endings are `\n` where all were CRLF, and as they are in a file that mixes them. */
export interface TextFile extends DecodedText {
  readonly crlf: boolean
}

export const newFile: TextFile = { text: "", encoding: plainUtf8, isLossy: false, crlf: false }

/** There is none for binary data: it has a NUL, or control characters as well as bytes that do not decode. */
export const toTextFile = (bytes: Uint8Array): TextFile | undefined => {
  const decoded = decodeText(bytes)
  const { text, isLossy } = decoded
  const hasControls = (): boolean => /[^\P{Cc}\t-\r\u0080-\u009f]/u.test(text.slice(0, 8192).replaceAll("\x1b", ""))
  if (text.includes("\0") || (isLossy && hasControls())) return undefined
  const crlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text)
  return { ...decoded, text: crlf ? text.replaceAll("\r\n", "\n") : text, crlf }
}

/** What is wrong with a file that `isLossy`, to follow its name. */
export const describeLoss = (file: TextFile): string =>
  `has bytes that are not UTF-8 on line ${undecodedLine(file)}. Save the file as UTF-8, for example with iconv.`

/** `text` as the bytes of a file like `old`. */
export const toBytes = (path: string, text: string, old: TextFile): Either.Either<Uint8Array, FileFailed> => {
  if (old.isLossy) return Either.left(failedWith(path, `${describeLoss(old)} Nothing was written.`))
  const plain = old.encoding.bom ? text.replace(/^\ufeff/, "") : text
  return Either.right(encodeText(old.crlf ? plain.replace(/\r?\n/g, "\r\n") : plain, old.encoding))
}

export interface Excerpt {
  readonly content: string
  readonly total_lines: number
  /** Absent when `content` runs to the end of the file. */
  readonly next_offset?: number
  readonly note?: string
}

/** Lines from `offset`, counted from 1, as far as a model's share of text reaches. */
export const excerpt = (file: TextFile, offset: number, limit: number): Excerpt => {
  const { text } = file
  let total = 0
  let [from, to, last] = [text.length, text.length, 0]
  for (let at = 0; at < text.length; ) {
    const end = text.indexOf("\n", at) + 1 || text.length
    if (++total === offset) from = at
    if (total === offset || (total > offset && total < offset + limit && end - from <= maxModelCharacters))
      [to, last] = [end, total]
    at = end
  }
  const content = text.slice(from, Math.min(to, from + maxModelCharacters)).replace(/[\ud800-\udbff]$/, "")
  const notes = [
    ...(from + content.length < to ? [`Line ${offset} is cut at ${maxModelCharacters} characters.`] : []),
    ...(last > 0 && last < total ? [`The file goes on at line ${last + 1}.`] : []),
    ...(last === 0 && offset > 1 ? [`The file has only ${total} lines.`] : []),
    ...(file.isLossy ? [`The file cannot be edited, and shows U+FFFD, because it ${describeLoss(file)}`] : [])
  ]
  return {
    content,
    total_lines: total,
    ...(last > 0 && last < total && { next_offset: last + 1 }),
    ...(notes.length > 0 && { note: notes.join(" ") })
  }
}
