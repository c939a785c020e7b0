/** Text files as people save them. Writing back with the detected encoding reproduces the original bytes. */

export interface Encoding {
  readonly charset: "utf-8" | "utf-16le" | "utf-16be" | "utf-32le" | "utf-32be" | "latin-1"
  readonly bom: boolean
}

export interface DecodedText {
  readonly text: string
  readonly encoding: Encoding
}

export const plainUtf8: Encoding = { charset: "utf-8", bom: false }

// UTF-32LE's mark starts with UTF-16LE's, so it comes first.
const marks: ReadonlyArray<readonly [Encoding["charset"], ReadonlyArray<number>]> = [
  ["utf-32le", [0xff, 0xfe, 0, 0]],
  ["utf-32be", [0, 0, 0xfe, 0xff]],
  ["utf-16le", [0xff, 0xfe]],
  ["utf-16be", [0xfe, 0xff]],
  ["utf-8", [0xef, 0xbb, 0xbf]]
]

/** Without a mark, the zero bytes around the first character (always ASCII in our formats) tell the width. */
const sniff = (bytes: Uint8Array): Encoding["charset"] => {
  const zeros = Array.from(bytes.subarray(0, 4), (byte) => (byte === 0 ? "0" : "x")).join("")
  if (zeros === "x000") return "utf-32le"
  if (zeros === "000x") return "utf-32be"
  if (zeros.startsWith("x0")) return "utf-16le"
  if (zeros.startsWith("0x")) return "utf-16be"
  return "utf-8"
}

const unitWidth = (charset: Encoding["charset"]): number =>
  charset.startsWith("utf-32") ? 4 : charset.startsWith("utf-16") ? 2 : 1

const decodeUnits = (bytes: Uint8Array, charset: Encoding["charset"]): string | undefined => {
  const width = unitWidth(charset)
  if (bytes.length % width !== 0) return undefined
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  const little = charset.endsWith("le")
  let text = ""
  for (let at = 0; at < bytes.length; at += width) {
    const unit = width === 4 ? view.getUint32(at, little) : width === 2 ? view.getUint16(at, little) : view.getUint8(at)
    if (unit > 0x10ffff) return undefined
    text += String.fromCodePoint(unit)
  }
  return text
}

const decodeUtf8 = (bytes: Uint8Array): string | undefined => {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** `undefined` means that the bytes are not text in any encoding we read. */
export const decodeText = (bytes: Uint8Array): DecodedText | undefined => {
  const mark = marks.find(([, prefix]) => prefix.every((byte, at) => bytes[at] === byte))
  const body = bytes.subarray(mark?.[1].length ?? 0)
  const declared = mark?.[0] ?? sniff(bytes)
  const utf8 = declared === "utf-8" ? decodeUtf8(body) : undefined
  const charset = declared === "utf-8" && utf8 === undefined ? "latin-1" : declared
  const text = utf8 ?? decodeUnits(body, charset)
  return text === undefined ? undefined : { text, encoding: { charset, bom: mark !== undefined } }
}

const encodeUnits = (text: string, charset: Encoding["charset"]): Uint8Array | undefined => {
  const width = unitWidth(charset)
  const units = (width === 2 ? text.split("") : Array.from(text)).map((unit) => unit.codePointAt(0) ?? 0)
  if (width === 1) return units.every((unit) => unit <= 0xff) ? Uint8Array.from(units) : undefined
  const view = new DataView(new ArrayBuffer(units.length * width))
  const little = charset.endsWith("le")
  for (const [index, unit] of units.entries()) {
    if (width === 4) view.setUint32(index * 4, unit, little)
    else view.setUint16(index * 2, unit, little)
  }
  return new Uint8Array(view.buffer)
}

/** `undefined` means that the text has a character that the encoding lacks. */
export const encodeText = (text: string, { charset, bom }: Encoding): Uint8Array | undefined => {
  const body = charset === "utf-8" ? new TextEncoder().encode(text) : encodeUnits(text, charset)
  if (body === undefined || !bom) return body
  const markOf = charset === "latin-1" ? "utf-8" : charset
  const mark = marks.find(([name]) => name === markOf)?.[1] ?? []
  const bytes = new Uint8Array(mark.length + body.length)
  bytes.set(mark)
  bytes.set(body, mark.length)
  return bytes
}

/** The line ending that a file already uses. */
export const lineEndingOf = (text: string): string => /\r\n|\n|\r/.exec(text)?.[0] ?? "\n"
