/** File names are bytes. One that is not UTF-8 is held in a string with each high byte as a lone surrogate. */
import { isUtf8 } from "node:buffer"

const escaped = /[\udc80-\udcff]/u

const partToText = (part: Buffer): string =>
  isUtf8(part)
    ? part.toString()
    : part.toString("latin1").replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)))

/** For a name, a path, or a program's list of paths. */
export const toText = (bytes: Buffer): string =>
  isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString("latin1").replace(/[^/\0]+/g, (part) => partToText(Buffer.from(part, "latin1")))

export const toBytes = (text: string): Buffer =>
  Buffer.concat(
    text
      .split(/([\udc80-\udcff])/u)
      .map((part, at) => (at % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - 0xdc00)))
  )

export const isOdd = (text: string): boolean => escaped.test(text)

/** As `node:fs` takes it. */
export const raw = (path: string): string | Buffer => (isOdd(path) ? toBytes(path) : path)
