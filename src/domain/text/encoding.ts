/** Bytes to text and back. A byte-order mark or a declared charset picks the encoding. Without either it is UTF-8. */
import { toLatin1 } from "./bytes.js"

export interface Encoding {
  readonly charset: string
  readonly bom: boolean
}

export interface DecodedText {
  /** Without its byte-order mark. U+FFFD stands for bytes that do not decode. */
  readonly text: string
  readonly encoding: Encoding
  /** Whether any bytes did not decode. */
  readonly isLossy: boolean
}

export const plainUtf8: Encoding = { charset: "utf-8", bom: false }

export const notUtf8 = "is not text in UTF-8. Save the file as UTF-8."

const marks: ReadonlyArray<readonly [mark: string, charset: string]> = [
  ["\xef\xbb\xbf", "utf-8"],
  ["\xff\xfe", "utf-16le"],
  ["\xfe\xff", "utf-16be"]
]

export const encodingOf = (bytes: Uint8Array, declared = "utf-8"): Encoding => {
  const marked = marks.find(([mark]) => toLatin1(bytes.subarray(0, 3)).startsWith(mark))?.[1]
  return { charset: marked ?? declared, bom: marked !== undefined }
}

/** Only for the charsets that a byte-order mark can name. */
export const encodeText = (text: string, { charset, bom }: Encoding): Uint8Array => {
  const whole = bom ? `\ufeff${text}` : text
  if (charset === "utf-8") return new TextEncoder().encode(whole)
  const view = new DataView(new ArrayBuffer(whole.length * 2))
  for (let at = 0; at < whole.length; at++) view.setUint16(at * 2, whole.charCodeAt(at), charset === "utf-16le")
  return new Uint8Array(view.buffer)
}

export const decodeText = (bytes: Uint8Array): DecodedText => {
  const encoding = encodingOf(bytes)
  const text = new TextDecoder(encoding.charset).decode(bytes)
  // A file may hold U+FFFD itself.
  const again = text.includes("\ufffd") ? encodeText(text, encoding) : bytes
  const isLossy = again !== bytes && (again.length !== bytes.length || again.some((byte, at) => byte !== bytes[at]))
  return { text, encoding, isLossy }
}

/** Whether a part of the file did not decode. A NUL counts: UTF-16 with no byte-order mark is full of them. */
export const isUndecoded = ({ isLossy }: DecodedText, part: string): boolean =>
  part.includes("\0") || (isLossy && part.includes("\ufffd"))

/** The first line that did not decode, apart from what `comment` matches. */
export const undecodedLine = (decoded: DecodedText, comment = /$/): number | undefined =>
  isUndecoded(decoded, decoded.text)
    ? decoded.text.split(/\r\n?|\n/).findIndex((line) => isUndecoded(decoded, line.replace(comment, ""))) + 1 ||
      undefined
    : undefined

/** The line ending that a file already uses. */
export const lineEndingOf = (text: string): string => /\r\n|\n|\r/.exec(text)?.[0] ?? "\n"
