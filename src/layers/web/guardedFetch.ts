/** Follows a URL through its redirects. Each hop is judged, recorded, and dialled at the addresses that were judged. */
import { domainToUnicode } from "node:url"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Outcome } from "../../domain/audit/AuditEntry.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import { UrlRefused, WebFailed } from "../../domain/web/errors.js"
import { judgeAddresses, judgeUrl } from "../../domain/web/judgeUrl.js"
import type { Outbound } from "../../domain/web/Outbound.js"
import { proxyFor } from "../../domain/web/proxyFor.js"
import { isRedirect, maxRedirects, redirected } from "../../domain/web/redirect.js"
import type { WebPolicy } from "../../domain/web/WebPolicy.js"
import type { WebRequest, WebResponse } from "../../domain/web/WebRequest.js"
import { withoutSecrets } from "../../domain/web/withoutSecrets.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { Session } from "../../services/terminal/Session.js"
import { codeOf, messageOf } from "../os/systemError.js"
import { readBody } from "./body.js"
import { addressesOf, exchange, headersOf } from "./exchange.js"
import type { Network } from "./Network.js"

export interface FetchContext {
  readonly network: Network
  readonly policy: WebPolicy
  readonly outbound: Outbound
}

interface Admitted {
  readonly url: URL
  readonly addresses: ReadonlyArray<string>
}

type Guarded<A> = Effect.Effect<A, UrlRefused | WebFailed | CommandRefused, AuditLog | Session>

const methodOf = ({ body }: WebRequest): string => (body === undefined ? "GET" : "POST")

const admit = ({ network, policy, outbound }: FetchContext, request: WebRequest): Effect.Effect<Admitted, UrlRefused> =>
  Effect.gen(function* () {
    const hop = { text: request.url, configured: request.configured === true }
    const url = judgeUrl(policy, hop, domainToUnicode)
    if (url instanceof UrlRefused) return yield* url
    const addresses = yield* Effect.promise(() => addressesOf(network, url).catch(() => []))
    // On some networks only the proxy can resolve names. That will do for a server that the operator chose.
    const leftToProxy = addresses.length === 0 && hop.configured && proxyFor(outbound, url) !== undefined
    const refusal = leftToProxy ? undefined : judgeAddresses(policy, hop, url, addresses)
    return refusal === undefined ? { url, addresses } : yield* refusal
  })

const record = (
  { policy }: FetchContext,
  request: WebRequest,
  refusal?: UrlRefused
): Guarded<(outcome: Outcome) => Effect.Effect<void>> =>
  Effect.flatMap(Effect.all([Session, AuditLog]), ([{ id, user, surface }, audit]) =>
    audit.record({
      user,
      surface,
      session: typeof id === "string" ? id : null,
      backend: "local",
      command: `${methodOf(request)} ${withoutSecrets(request.url, policy.redact)}`,
      cwd: null,
      ...(refusal === undefined
        ? { verdict: "allow", allowed: true, rule: null, rules: [], decided_by: "rules" }
        : {
            verdict: "block",
            allowed: false,
            rule: refusal.rule,
            rules: [refusal.rule],
            decided_by: "web",
            rule_source: refusal.source
          })
    })
  )

const describeFailure = (error: unknown, { host }: URL): WebFailed => {
  if (error instanceof WebFailed) return error
  const cause = codeOf(error) ?? messageOf(error)
  const fix = /CERT|SIGNATURE|ISSUER/.test(cause)
    ? "Its certificate is not trusted here."
    : "Check the URL, or try again later."
  return new WebFailed({ reason: `The request to ${host} failed (${cause}). ${fix}` })
}

const perform = (guard: FetchContext, request: WebRequest, to: Admitted, maxBytes: number): Guarded<WebResponse> =>
  Effect.tryPromise({
    try: async (signal) => {
      const headers = { accept: "*/*", ...request.headers, "accept-encoding": "gzip, br" }
      const message = await exchange({
        ...guard,
        ...to,
        method: methodOf(request),
        headers,
        body: request.body,
        signal
      })
      try {
        const status = message.statusCode ?? 0
        const body = isRedirect(status) ? new Uint8Array() : await readBody(message, maxBytes)
        return { url: to.url.href, status, headers: headersOf(message), body }
      } finally {
        message.destroy()
      }
    },
    catch: (error) => describeFailure(error, to.url)
  })

const follow = (guard: FetchContext, request: WebRequest, maxBytes: number, redirects: number): Guarded<WebResponse> =>
  Effect.gen(function* () {
    const admitted = yield* admit(guard, request).pipe(
      Effect.tapError((refusal) => record(guard, request, refusal)),
      Effect.mapError((error) =>
        error instanceof UrlRefused && redirects > 0
          ? new UrlRefused({ rule: error.rule, source: error.source, reason: `after a redirect, ${error.reason}` })
          : error
      )
    )
    const close = yield* record(guard, request)
    const response = yield* Effect.onExit(perform(guard, request, admitted, maxBytes), (exit) =>
      close({
        status: Exit.isSuccess(exit) ? "ran" : Exit.isInterrupted(exit) ? "interrupted" : "failed",
        exit_code: null
      })
    )
    if (!isRedirect(response.status)) return response
    const { location } = response.headers
    if (location === undefined || redirects >= maxRedirects) {
      const how = location === undefined ? "without saying where" : `more than ${maxRedirects} times`
      return yield* new WebFailed({ reason: `${admitted.url.host} redirects ${how}. Use another source.` })
    }
    // Node reads a header as Latin-1, and servers write this one in UTF-8.
    const next = redirected(request, admitted.url, response.status, Buffer.from(location, "latin1").toString())
    return yield* next instanceof WebFailed ? next : follow(guard, next, maxBytes, redirects + 1)
  })

export const guardedFetch = (guard: FetchContext, request: WebRequest): Guarded<WebResponse> => {
  const { maxBytes = 5 * 1024 * 1024, seconds = 60 } = request
  return follow(guard, request, maxBytes, 0).pipe(
    Effect.timeoutFail({
      duration: seconds * 1000,
      onTimeout: () => new WebFailed({ reason: `There was no full answer in ${seconds} s. Try again later.` })
    }),
    // The server runs on real time, whatever clock the caller has.
    Effect.withClock(Clock.make())
  )
}
