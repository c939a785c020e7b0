import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { UrlRefused, WebFailed } from "../../domain/web/errors.js"
import type { Page, WebRequest, WebResponse } from "../../domain/web/WebRequest.js"
import type { AuditLog } from "../audit/AuditLog.js"
import type { ProfileConfig } from "../config/ProfileConfig.js"
import type { Session } from "../terminal/Session.js"
import type { TerminalScope } from "../terminal/TerminalScope.js"

/** `CommandRefused` means that the audit log cannot be written, under `enforce`. */
export type WebError = UrlRefused | WebFailed | PolicyUnavailable | CommandRefused

export type WebServices = ProfileConfig | TerminalScope | AuditLog | Session

/** The only way to fetch a URL that a model or a remote party supplies. Each call acts as the profile that it is made in. */
export class WebClient extends Context.Tag("hermes/WebClient")<
  WebClient,
  {
    /** Judges and records the URL and each redirect, and connects only to addresses that it has judged. */
    readonly fetch: (request: WebRequest) => Effect.Effect<WebResponse, WebError, WebServices>
    /** A test for links that are only shown. It judges their text, with no lookup and no record. */
    readonly screen: Effect.Effect<(url: string) => boolean, never, ProfileConfig>
    /** Why another program may not fetch this URL, if it may not. It looks the name up, and neither connects nor records. */
    readonly judge: (url: string) => Effect.Effect<UrlRefused | undefined, never, ProfileConfig>
    /** The body as text, and HTML as Markdown. It fails on anything binary. */
    readonly read: (response: WebResponse) => Effect.Effect<Page, WebFailed>
  }
>() {}
