import { WebFailed } from "./errors.js"
import type { WebRequest } from "./WebRequest.js"

export const maxRedirects: number = 10

export const isRedirect = (status: number): boolean => [301, 302, 303, 307, 308].includes(status)

/** The request that a redirect asks for. What is dropped at another origin does not come back on a later hop. */
export const redirected = (
  request: WebRequest,
  from: URL,
  status: number,
  location: string
): WebRequest | WebFailed => {
  if (!URL.canParse(location, from.href))
    return new WebFailed({ fault: "bad redirect", reason: `${from.host} redirects to an invalid URL.` })
  const to = new URL(location, from)
  const sameOrigin = to.origin === from.origin
  const body = status >= 307 ? request.body : undefined
  if (body !== undefined && !sameOrigin) {
    return new WebFailed({
      fault: "bad redirect",
      reason: `${from.host} redirects the request's body to another origin, which is not done.`
    })
  }
  const stays = ([name]: readonly [string, string]): boolean =>
    name === "accept" || (sameOrigin && (name !== "content-type" || body !== undefined))
  const headers = Object.fromEntries(Object.entries(request.headers ?? {}).filter(stays))
  return body === undefined ? { url: to.href, headers } : { url: to.href, headers, body }
}
