import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import { exposure, isLoopbackUrl } from "../../domain/gateway/http.js"
import type { Running } from "../../layers/mcp/Handlers.js"
import { causeOf, codeOf } from "../../layers/os/systemError.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"
import { warnOfLostOverlay } from "../config/overlay.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { makeHandlers } from "./handlers.js"

const tokenName = "HERMES_MCP_TOKEN"
const shortestToken = 16

const configuredToken = SecretScope.pipe(
  Effect.flatMap(({ get }) => get(tokenName)),
  Effect.map((token) => Option.getOrUndefined(Option.map(token, Redacted.value)) || undefined),
  withProfile()
)

const failed = (message: string): Explained => ({ _tag: "ServerFailed", message })

/** With no `http`, it serves stdio. It runs until its client leaves or it is interrupted. */
export const serve = (
  http: { readonly host: string; readonly port: number } | undefined
): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const { inform, warn } = yield* Notices
    const handlers = yield* makeHandlers
    const { serveHttp, serveStdio } = yield* Effect.promise(() => import("../../layers/mcp/servers.js"))
    // A profile that is missing is reported by each call, where the model can pass it on.
    yield* ProfileConfig.pipe(
      Effect.flatMap(({ resolution }) => resolution),
      Effect.flatMap(warnOfLostOverlay),
      withProfile(),
      Effect.ignore
    )
    const run = yield* FiberSet.makeRuntimePromise<CliServices>()

    const listen = ({ host, port }: NonNullable<typeof http>): Effect.Effect<Running, Explained, CliServices> =>
      Effect.gen(function* () {
        const configured = yield* configuredToken
        if (configured !== undefined && configured.length < shortestToken)
          return yield* Effect.fail(
            failed(
              `${tokenName} must have at least ${shortestToken} characters. Make one with \`openssl rand -hex 24\`.`
            )
          )
        const made = configured === undefined ? crypto.randomUUID() : undefined
        const current = Effect.map(configuredToken, (text) =>
          text !== undefined && text.length >= shortestToken ? text : made
        )
        const running = yield* Effect.tryPromise({
          try: () =>
            serveHttp(handlers, { host, port, token: () => run(Effect.orElseSucceed(current, () => undefined)) }),
          catch: (error) =>
            failed(
              `Cannot listen on ${host} port ${port} (${codeOf(error) ?? causeOf(error)}). Choose another with --host or --port.`
            )
        })
        if (!isLoopbackUrl(running.url)) yield* warn(exposure(running.url))
        if (made !== undefined)
          yield* inform(
            `The bearer token for this run is ${made}. To keep one, set ${tokenName} in the profile's .env.`
          )
        yield* inform(`Serving MCP at ${running.url}`)
        return running
      })

    const { done } = yield* Effect.acquireRelease(
      http === undefined ? Effect.promise(() => serveStdio(handlers)) : listen(http),
      ({ stop }) => Effect.promise(stop)
    )
    return yield* Effect.as(
      Effect.promise(() => done),
      0
    )
  }).pipe(Effect.scoped)
