/** The only way to fetch a URL that a model or a remote party supplies. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Judgement, Rules } from "../../domain/policy/judge.js"
import { judge, noApprovals } from "../../domain/policy/judge.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { UrlRefused, WebFailed } from "../../domain/web/errors.js"
import { isRedirect, maxRedirects, redirected } from "../../domain/web/redirect.js"
import type { WebRequest, WebResponse } from "../../domain/web/WebRequest.js"
import { methodOf } from "../../domain/web/WebRequest.js"
import { withoutSecrets } from "../../domain/web/withoutSecrets.js"
import type { AuditLog } from "../../services/audit/AuditLog.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { WebClient } from "../../services/web/WebClient.js"
import { outcomeOf, recordJudgement } from "../approvals/makeGate.js"

/** `CommandRefused` means that the audit log cannot be written, under `enforce`. */
export type WebError = UrlRefused | WebFailed | PolicyUnavailable | CommandRefused

export type WebServices = WebClient | ProfileConfig | TerminalScope | AuditLog | Session

type Fetched = Effect.Effect<WebResponse, WebError, WebServices>

const follow = (rules: Rules, request: WebRequest, redirects: number): Fetched =>
  Effect.gen(function* () {
    const client = yield* WebClient
    const { url: text, configured = false } = request
    const command = `${methodOf(request)} ${withoutSecrets(text, (yield* (yield* ProfileConfig).resolution).redact)}`
    const judged = (addresses?: ReadonlyArray<string>): Judgement =>
      judge({ kind: "connection", command, to: { text, configured, addresses } }, rules, { on: "host" }, noApprovals)
    // A name alone can carry data out, so it is judged before it is looked up.
    const byName = judged()
    const addresses = byName.verdict === "block" ? undefined : yield* client.resolve(text)
    // On some networks only the proxy can resolve names. That will do for a server that the operator chose.
    const isLeftToProxy = addresses?.length === 0 && configured && (yield* client.usesProxy(text))
    const judgement = addresses === undefined || isLeftToProxy ? byName : judged(addresses)
    const close = yield* recordJudgement(judgement)
    const [refusal] = judgement.open
    if (refusal !== undefined)
      return yield* new UrlRefused({
        ...refusal,
        reason: `${redirects > 0 ? "after a redirect, " : ""}${refusal.reason}`
      })

    const response = yield* Effect.onExit(client.send(request, addresses ?? []), (exit) => close(outcomeOf(exit)))
    if (!isRedirect(response.status)) return response
    const [url, { location }] = [new URL(text), response.headers]
    if (location === undefined || redirects >= maxRedirects) {
      const how = location === undefined ? "without saying where" : `more than ${maxRedirects} times`
      return yield* new WebFailed({
        fault: "bad redirect",
        reason: `${url.host} redirects ${how}. Use another source.`
      })
    }
    const next = redirected(request, url, response.status, location)
    return yield* next instanceof WebFailed ? next : follow(rules, next, redirects + 1)
  })

/** Follows a URL through its redirects. Each is judged, recorded, and dialled at the addresses that were judged. */
export const guardedFetch = (request: WebRequest): Fetched =>
  Effect.gen(function* () {
    const rules = { ...(yield* (yield* TerminalScope).policy), web: yield* (yield* WebClient).policy }
    const { seconds = 60 } = request
    return yield* follow(rules, request, 0).pipe(
      Effect.timeoutFail({
        duration: seconds * 1000,
        onTimeout: () =>
          new WebFailed({ fault: "no answer", reason: `There was no full answer in ${seconds} s. Try again later.` })
      }),
      // The server runs on real time, whatever clock the caller has.
      Effect.withClock(Clock.make())
    )
  })
