import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { WebFailed } from "../../domain/web/errors.js"
import type { WebPolicy } from "../../domain/web/WebPolicy.js"
import type { Page, WebRequest, WebResponse } from "../../domain/web/WebRequest.js"
import type { ProfileConfig } from "../config/ProfileConfig.js"

/** The web policy's files, the resolver and the network. It decides nothing: `guardedFetch` does, and is how to fetch. */
export class WebClient extends Context.Tag("hermes/WebClient")<
  WebClient,
  {
    /** The current profile's, with its blocklists as they are now. */
    readonly policy: Effect.Effect<WebPolicy, never, ProfileConfig>
    /** The addresses of a URL's host. None means that the lookup failed. */
    readonly resolve: (url: string) => Effect.Effect<ReadonlyArray<string>>
    readonly usesProxy: (url: string) => Effect.Effect<boolean, never, ProfileConfig>
    /** One exchange, at these addresses only. It follows no redirect. */
    readonly send: (
      request: WebRequest,
      addresses: ReadonlyArray<string>
    ) => Effect.Effect<WebResponse, WebFailed, ProfileConfig>
    /** The body as text, and HTML as Markdown. It fails on anything binary. */
    readonly read: (response: WebResponse) => Effect.Effect<Page, WebFailed>
  }
>() {}
