import { isUtf8 } from "node:buffer"
import { basename, extname } from "node:path"
import { pathToFileURL } from "node:url"
import type { BlobResourceContents, ContentBlock, TextResourceContents } from "@modelcontextprotocol/sdk/types.js"
import { maxPictureBytes, pictureType } from "../../domain/media/Picture.js"

const byExtension: Readonly<Record<string, string>> = {
  ".csv": "text/csv",
  ".html": "text/html",
  ".json": "application/json",
  ".md": "text/markdown",
  ".pdf": "application/pdf",
  ".svg": "image/svg+xml",
  ".zip": "application/zip"
}

export const resourceContents = (path: string, content: Uint8Array): TextResourceContents | BlobResourceContents => {
  const bytes = Buffer.from(content)
  // JSON writes a control character as six, and a client drops a connection whose message is too long.
  const isText = bytes.length <= maxPictureBytes && isUtf8(bytes) && !/[^\P{Cc}\t\n\r]/u.test(bytes.toString())
  const mimeType =
    pictureType(bytes) ??
    byExtension[extname(path).toLowerCase()] ??
    (isText ? "text/plain" : "application/octet-stream")
  return {
    uri: pathToFileURL(path).href,
    mimeType,
    ...(isText ? { text: bytes.toString() } : { blob: bytes.toString("base64") })
  }
}

/** An image, an embedded resource, or without `content` a link to one. */
export const fileContent = (path: string, content: Uint8Array | undefined): ContentBlock => {
  if (content === undefined) return { type: "resource_link", uri: pathToFileURL(path).href, name: basename(path) }
  const bytes = Buffer.from(content)
  const mimeType = pictureType(bytes)
  return mimeType === undefined
    ? { type: "resource", resource: resourceContents(path, bytes) }
    : { type: "image", mimeType, data: bytes.toString("base64") }
}
