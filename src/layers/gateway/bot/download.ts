import * as Effect from "effect/Effect"
import { tooLarge } from "../../../domain/gateway/bot/files.js"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { joinChunks } from "../../../domain/text/bytes.js"
import type { BotHttp, Fetch } from "./BotHttp.js"
import { Throttled, transferSeconds } from "./BotHttp.js"

/** The `reference` of a file that has an address. */
export type Hosted = Pick<Download, "url" | "size">

export interface Download {
  readonly url: string
  /** The first request goes only to the origin of one of these. */
  readonly hosts: ReadonlyArray<string>
  readonly headers?: Readonly<Record<string, string>>
  /** As the platform announced it. */
  readonly size: number | undefined
  readonly maxBytes: number
  /** What to try when the file is refused. */
  readonly fix?: string
}

const maxRedirects = 3

const originOf = (url: string): string | undefined => (URL.canParse(url) ? new URL(url).origin : undefined)

/** No request leaves the first one's origin, since a token may be in its path or its headers. */
export const download = (
  { attempt, failed }: BotHttp,
  { url, hosts, headers, size = 0, maxBytes, fix = "Send it again." }: Download
): Effect.Effect<Uint8Array, PlatformFailed> => {
  const origin = originOf(url)
  if (origin === undefined || !hosts.map(originOf).includes(origin)) {
    return Effect.fail(failed("the file is kept on another service, so it is not fetched. Upload it to the chat."))
  }
  if (size > maxBytes) return Effect.fail(failed(tooLarge(maxBytes)))

  const get = async (fetch: Fetch, address: URL, redirects: number): Promise<Response> => {
    const response = await fetch(address, { headers })
    if (response.status === 200) return response
    if (response.status === 429) throw new Throttled(Number(response.headers.get("retry-after") ?? 1))
    const location = response.headers.get("location")
    if (location === null) throw failed(`the file was refused with status ${response.status}. ${fix}`)
    const next = new URL(location, address)
    if (next.origin === origin && redirects < maxRedirects) return get(fetch, next, redirects + 1)
    throw failed(`the file's address redirects elsewhere, which is not followed. ${fix}`)
  }

  const run = async (fetch: Fetch): Promise<Uint8Array> => {
    const response = await get(fetch, new URL(url), 0)
    if (Number(response.headers.get("content-length")) > maxBytes) throw failed(tooLarge(maxBytes))
    const chunks: Array<Uint8Array> = []
    let length = 0
    for await (const chunk of response.body ?? []) {
      length += chunk.length
      if (length > maxBytes) throw failed(tooLarge(maxBytes))
      chunks.push(chunk)
    }
    return joinChunks(chunks)
  }
  return attempt({ run, seconds: transferSeconds })
}
