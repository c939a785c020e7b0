/** From a response's bytes to text. */
import { encodingOf } from "../text/encoding.js"

export interface Decoded {
  readonly isHtml: boolean
  readonly text: string
}

const isCharset = (label: string | undefined): boolean => {
  try {
    return label !== undefined && new TextDecoder(label) !== undefined
  } catch {
    return false
  }
}

export const mediaTypeOf = (contentType: string = ""): string =>
  /^\s*([\w.+-]+\/[\w.+-]+)/.exec(contentType)?.[1]?.toLowerCase() ?? ""

const declaration: RegExp = /<(?:meta[^>]{0,200}charset|\?xml[^>]{0,200}encoding)\s*=\s*["']?([\w:-]+)/i

/** `undefined` means that the body is not text. Servers call much text `octet-stream`, so the bytes decide. */
export const decodeBody = (bytes: Uint8Array, contentType: string = ""): Decoded | undefined => {
  const type = mediaTypeOf(contentType)
  const head = String.fromCharCode(...bytes.subarray(0, 4096))
  if (/^(image\/(?!svg)|audio\/|video\/|font\/|application\/pdf)/.test(type) || head.startsWith("%PDF-"))
    return undefined
  const isHtml = /\/x?html/.test(type) || (type === "" && /^\W*<(!doctype html|html|head|body)/i.test(head))
  const declared = isHtml || type.includes("xml") ? declaration.exec(head)?.[1] : undefined
  // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
  const labels = [/charset\s*=\s*["']?([\w:-]+)/i.exec(contentType)?.[1], declared?.replace(/^utf-16.*/i, "utf-8")]
  // Unless it streams, Node 20 reads windows-1252 as Latin-1.
  const text = new TextDecoder(encodingOf(bytes, labels.find(isCharset)).charset).decode(bytes, { stream: true })
  return text.slice(0, 4096).includes("\0") ? undefined : { isHtml, text }
}
