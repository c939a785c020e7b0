/** One action of the session's browser, under the network policy, with its downloads under the file policy. */

import * as Effect from "effect/Effect"
import type { BrowserAction, BrowserOutcome, Download } from "../../domain/browser/BrowserAction.js"
import { BrowserFailed, noBrowser } from "../../domain/browser/BrowserAction.js"
import { browserPolicy, pageUrl } from "../../domain/browser/browserPolicy.js"
import { toDestination } from "../../domain/network/Destination.js"
import { blocked } from "../../domain/policy/judge.js"
import { portOf } from "../../domain/web/proxyFor.js"
import { withoutSecrets } from "../../domain/web/withoutSecrets.js"
import type { BrowserOrder } from "../../services/browser/Browsers.js"
import { Browsers } from "../../services/browser/Browsers.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { recordJudgement } from "../approvals/makeGate.js"
import type { FileError, FileServices } from "../files/FileSystem.js"
import { placeDownload } from "../media/placeAttachment.js"
import { chromiumPath } from "./chromiumPath.js"

export type BrowserServices = Browsers | FileServices

type Browsed<A> = Effect.Effect<A, BrowserFailed | FileError, BrowserServices>

export type Placed = { readonly name: string } & ({ readonly path: string } | { readonly error: string })

export type Seen = Omit<BrowserOutcome, "downloads"> & { readonly downloads: ReadonlyArray<Placed> }

const aboutBrowser = (reason: string): string => reason.replace(/^the sandbox/, "The browser")

const refuse = (command: string, rule: string, reason: string): Browsed<never> =>
  Effect.zipRight(
    recordJudgement(blocked({ command, backend: "local", cwd: null }, "web", { rule, reason })),
    new BrowserFailed({ reason })
  )

const withNoSecret = (verb: string, text: string): Browsed<void> =>
  Effect.gen(function* () {
    const shown = withoutSecrets(text, (yield* (yield* ProfileConfig).resolution).redact)
    if (shown !== text)
      yield* refuse(
        `${verb} ${shown}`,
        "web.secret",
        "That holds one of the user's secrets, and the browser gets none."
      )
  })

/** Only the page's own host can become a question. One for each host that a page loads from would be no choice. */
const prepare = (text: string): Browsed<Pick<BrowserOrder, "action" | "start">> =>
  Effect.gen(function* () {
    yield* withNoSecret("GET", text)
    const url = pageUrl(text.trim())
    const to = url && toDestination(url.hostname, portOf(url))
    if (url === undefined || to === undefined)
      return yield* refuse(`GET ${text}`, "web.scheme", "The browser opens only http and https URLs.")
    const [executable, scope] = [yield* chromiumPath, yield* TerminalScope]
    if (executable === undefined) return yield* new BrowserFailed({ reason: noBrowser })
    const { connectionGate } = yield* Effect.promise(() => import("../network/connectionGate.js"))
    const gate = yield* connectionGate(yield* (yield* Browsers).lookups, { asksInBackground: false }).pipe(
      Effect.provideService(TerminalScope, { ...scope, policy: Effect.map(scope.policy, browserPolicy) })
    )
    const answer = yield* gate.admit(to, Effect.never)
    if (answer._tag === "Refusal") return yield* new BrowserFailed({ reason: aboutBrowser(answer.reason) })
    const start = { executable, gate, installs: answer.policy.sdkInstalls }
    return { action: { kind: "navigate", url: url.href }, start }
  })

const place = (download: Download): Browsed<Placed> =>
  "error" in download
    ? Effect.succeed(download)
    : Effect.match(placeDownload(download.name, download.bytes), {
        onSuccess: (path) => ({ name: download.name, path }),
        onFailure: ({ message }) => ({ name: download.name, error: message })
      })

export const useBrowser = (action: BrowserAction): Browsed<Seen> =>
  Effect.gen(function* () {
    const { profile, resolution } = yield* ProfileConfig
    const { settings } = yield* resolution
    if (action.kind === "type") yield* withNoSecret("browser_type", action.text)
    if (action.kind === "console") yield* withNoSecret("browser_console", action.expression ?? "")
    const outcome = yield* (yield* Browsers).act({
      ...{ session: (yield* Session).id, profile: profile.name },
      ...{ seconds: settings["browser.command_timeout"], idleSeconds: settings["browser.inactivity_timeout"] },
      ...(action.kind === "navigate" ? yield* prepare(action.url) : { action })
    })
    const downloads = yield* Effect.forEach(outcome.downloads, place)
    return { ...outcome, refused: outcome.refused.map(aboutBrowser), downloads }
  })
