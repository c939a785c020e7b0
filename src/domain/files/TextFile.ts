/** A text file as a model sees it, and the way back to the file's own encoding and line endings. */
import * as Either from "effect/Either"
import { maxModelCharacters } from "../terminal/forModel.js"
import type { Encoding } from "../text/encoding.js"
import { decodeText, encodeText, plainUtf8 } from "../text/encoding.js"
import type { FileFailed } from "./errors.js"
import { failedWith } from "./errors.js"

/** A tool holds such a file in memory several times over. */
export const maxTextBytes: number = 16 * 1024 * 1024

export interface TextFile {
  /** Without its BOM. Line endings are `\n` where all were CRLF, and as they are in a file that mixes them. */
  readonly text: string
  readonly encoding: Encoding
  readonly crlf: boolean
}

export const newFile: TextFile = { text: "", encoding: plainUtf8, crlf: false }

/** There is none for binary data. */
export const toTextFile = (bytes: Uint8Array): TextFile | undefined => {
  const decoded = decodeText(bytes)
  if (decoded === undefined || decoded.text.includes("\0")) return undefined
  const { text, encoding } = decoded
  const sample = text.slice(0, 8192)
  const controls = sample.match(/[^\P{Cc}\t-\r\u0080-\u009f]/gu)?.filter((control) => control !== "\x1b").length ?? 0
  // Any bytes are Latin-1 or UTF-16 of a kind, so there the evidence must be better.
  if (
    encoding.charset !== "utf-8" &&
    (controls > 0 || (encoding.charset !== "latin-1" && !encoding.bom && !sample.includes("\n")))
  )
    return undefined
  const crlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text)
  return { text: crlf ? text.replaceAll("\r\n", "\n") : text, encoding, crlf }
}

/** `text` as the bytes of a file like `old`. */
export const toBytes = (path: string, text: string, old: TextFile): Either.Either<Uint8Array, FileFailed> => {
  const plain = old.encoding.bom ? text.replace(/^\ufeff/, "") : text
  const bytes = encodeText(old.crlf ? plain.replace(/\r?\n/g, "\r\n") : plain, old.encoding)
  return bytes === undefined
    ? Either.left(
        failedWith(
          path,
          "is in Latin-1, which cannot hold this text. Nothing was written. Convert the file with iconv first."
        )
      )
    : Either.right(bytes)
}

export interface Excerpt {
  readonly content: string
  readonly total_lines: number
  /** Absent when `content` runs to the end of the file. */
  readonly next_offset?: number
  readonly note?: string
}

const notUtf8 =
  "The file is not UTF-8, and is shown as Latin-1, one character for each byte. If letters look wrong, convert it with iconv before you edit them."

/** Lines from `offset`, counted from 1, as far as a model's share of text reaches. */
export const excerpt = ({ text, encoding }: TextFile, offset: number, limit: number): Excerpt => {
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
    ...(encoding.charset === "latin-1" ? [notUtf8] : [])
  ]
  return {
    content,
    total_lines: total,
    ...(last > 0 && last < total && { next_offset: last + 1 }),
    ...(notes.length > 0 && { note: notes.join(" ") })
  }
}
