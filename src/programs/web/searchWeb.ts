import * as Effect from "effect/Effect"
import { WebFailed } from "../../domain/web/errors.js"
import type { Hit, SearchProvider } from "../../domain/web/searchProviders.js"
import { ownVariable, searchProvider } from "../../domain/web/searchProviders.js"
import { withoutSecrets } from "../../domain/web/withoutSecrets.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { WebClient } from "../../services/web/WebClient.js"
import type { WebError, WebServices } from "./guardedFetch.js"
import { guardedFetch } from "./guardedFetch.js"

export interface Found {
  readonly hits: ReadonlyArray<Hit>
  /** How many of the provider's results the policy forbids. */
  readonly blocked: number
}

const fixFor = (status: number, { variable, whenForbidden }: SearchProvider): string => {
  if (status === 401 || status === 403) return whenForbidden ?? `Ask the user to check ${variable}.`
  if ([402, 429, 432, 433].includes(status)) return "Its rate limit or quota is used up. Try again later."
  return status >= 500 ? "Try again later." : `Try a shorter query, or ask the user to check ${variable}.`
}

export const searchWeb = Effect.fnUntraced(function* (
  query: string,
  limit: number
): Effect.fn.Return<Found, WebError, WebServices> {
  const resolution = yield* (yield* ProfileConfig).resolution
  const provider = yield* searchProvider(resolution)
  if (withoutSecrets(query, resolution.redact) !== query) {
    return yield* new WebFailed({
      fault: "invalid",
      reason: "The query holds one of this profile's secrets. Leave it out."
    })
  }
  const client = yield* WebClient
  // A few more than wanted, to make up for those that are left out.
  const request = provider.request(query, limit + 5, ownVariable(resolution))
  const headers = { accept: "application/json", ...request.headers }
  const { status, body } = yield* guardedFetch({ ...request, headers, configured: true, seconds: 30 })
  if (status !== 200) {
    return yield* new WebFailed({
      fault: "bad status",
      status,
      reason: `${provider.name} answered with status ${status}. ${fixFor(status, provider)}`
    })
  }
  const all = yield* Effect.try(() => provider.hits(JSON.parse(new TextDecoder().decode(body)))).pipe(
    Effect.flatMap(Effect.fromNullable),
    Effect.mapError(
      () =>
        new WebFailed({
          fault: "unreadable",
          reason: `The answer of ${provider.name} is no list of results. Ask the user to check its address.`
        })
    )
  )
  // Links that are only shown are judged by their text, with no lookup and no record.
  const { refusalOf } = yield* client.policy
  const allowed = all.filter(({ url }) => refusalOf({ text: url }) === undefined)
  return { hits: allowed.slice(0, limit), blocked: all.length - allowed.length }
})
