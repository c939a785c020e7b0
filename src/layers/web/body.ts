import type { IncomingMessage } from "node:http"
import type { Readable, Transform } from "node:stream"
import { pipeline } from "node:stream"
import { promisify } from "node:util"
import * as zlib from "node:zlib"
import { WebFailed } from "../../domain/web/errors.js"
import { codeOf } from "../os/systemError.js"

type Inflate = (bytes: Buffer, options: { readonly maxOutputLength: number }) => Promise<Buffer>

const inflaters: ReadonlyMap<string, Inflate> = new Map<string, Inflate>([
  ["gzip", promisify(zlib.gunzip)],
  ["x-gzip", promisify(zlib.gunzip)],
  ["br", promisify(zlib.brotliDecompress)],
  // Some servers leave out zlib's header, whose first byte ends in 8.
  [
    "deflate",
    (bytes, options) => promisify((bytes[0] ?? 0) % 16 === 8 ? zlib.inflate : zlib.inflateRaw)(bytes, options)
  ]
])

const encodingsOf = ({ headers }: IncomingMessage): Array<string> =>
  (headers["content-encoding"]?.toLowerCase().match(/[\w-]+/g) ?? []).filter(
    (name) => !/^(identity|none|utf-?8)$/.test(name)
  )

/** The whole body, decompressed. Neither form ever takes more than `maxBytes` of memory. */
export const readBody = async (message: IncomingMessage, maxBytes: number): Promise<Uint8Array> => {
  const tooLarge = new WebFailed({ reason: `The response is larger than the limit of ${maxBytes} bytes.` })
  if (Number(message.headers["content-length"]) > maxBytes) throw tooLarge
  const chunks: Array<Buffer> = []
  let size = 0
  for await (const chunk of message as AsyncIterable<Buffer>) {
    size += chunk.length
    if (size > maxBytes) throw tooLarge
    chunks.push(chunk)
  }
  const bytes = Buffer.concat(chunks)
  const [encoding, ...more] = encodingsOf(message)
  if (encoding === undefined || size === 0) return bytes
  const inflate = more.length === 0 ? inflaters.get(encoding) : undefined
  const unreadable = new WebFailed({ reason: "The response is compressed in a way that cannot be read." })
  if (inflate === undefined) throw unreadable
  return inflate(bytes, { maxOutputLength: maxBytes }).catch((error) => {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge : unreadable
  })
}

/** The body as it arrives. Some gateways compress although nobody asked. */
export const streamBody = (message: IncomingMessage): Readable => {
  const [encoding] = encodingsOf(message)
  if (encoding === undefined) return message
  const inflater: Transform = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip()
  // The pipeline hands an error on to the reader of its last stream.
  return pipeline(message, inflater, () => {})
}
