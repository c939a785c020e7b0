import * as Effect from "effect/Effect"
import { WebFailed } from "../../domain/web/errors.js"
import type { Page } from "../../domain/web/WebRequest.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { WebClient } from "../../services/web/WebClient.js"
import type { WebError, WebServices } from "./guardedFetch.js"
import { guardedFetch } from "./guardedFetch.js"

const accept: string = "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5"

const longestWait: number = 600

const fixFor = (status: number): string => {
  if (status === 401 || status === 403) return "The page needs a login, or turns programs away. Use another source."
  return status === 429 || status >= 500 ? "Try again later." : "Check the URL."
}

/** The page as text, with the URL that its redirects ended at. */
export const fetchPage = Effect.fnUntraced(function* (
  url: string
): Effect.fn.Return<Page & { readonly url: string }, WebError, WebServices> {
  const client = yield* WebClient
  const { settings } = yield* (yield* ProfileConfig).resolution
  const seconds = Math.min(settings["web.extract_timeout"] || longestWait, longestWait)
  const response = yield* guardedFetch({ url, headers: { accept }, seconds })
  const { status } = response
  if (status < 200 || status >= 300) {
    return yield* new WebFailed({
      fault: "bad status",
      status,
      reason: `The server answered with status ${status}. ${fixFor(status)}`
    })
  }
  return { url: response.url, ...(yield* client.read(response)) }
})
