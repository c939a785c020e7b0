/** A client that knows one profile's account and nothing else. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import type { ModalClient, ModalClientParams } from "modal"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { ModalSpec } from "../../../domain/sandbox/modal/ModalSpec.js"
import { randomHex } from "../../os/random.js"
import { within } from "../../os/within.js"
import { loadSdk } from "../loadSdk.js"
import { explain, failed, unreachable } from "./failed.js"

type Sdk = typeof import("modal")

export interface Account {
  readonly spec: ModalSpec
  /** Tells apart the workspaces and environments that the same settings may lead to. */
  readonly environmentId: string
  /** Every call has a deadline, because the SDK waits for ever. `action` completes "cannot …". */
  readonly call: <A>(
    action: string,
    request: (client: ModalClient) => Promise<A>,
    options?: { readonly seconds?: number; readonly fix?: string }
  ) => Effect.Effect<A, BackendFailed>
}

const firstContactSeconds = 10
const throttleSeconds = 5

const isSafeAddress = (text: string): boolean => {
  if (!URL.canParse(text)) return false
  const { protocol, hostname, username, password } = new URL(text)
  const isLoopback = hostname === "127.0.0.1" || hostname === "localhost"
  return username + password === "" && (protocol === "https:" || (protocol === "http:" && isLoopback))
}

const problemWith = ({ credentials, serverUrl }: ModalSpec): string | undefined => {
  const { tokenId, tokenSecret } = Redacted.value(credentials)
  const parts = Object.entries({ MODAL_TOKEN_ID: tokenId, MODAL_TOKEN_SECRET: tokenSecret })
  const missing = parts.filter(([, value]) => value === "").map(([name]) => name)
  const garbled = parts.find(([, value]) => /[^!-~]/.test(value))?.[0]
  if (missing.length > 0)
    return `this profile has no ${missing.join(" and no ")}. Make a token at modal.com/settings and put both parts in the profile's .env. ~/.modal.toml is not used.`
  if (garbled !== undefined) return `${garbled} holds a space or another character that no token has. Copy it again.`
  if (serverUrl?.split(",").every((address) => isSafeAddress(address.trim())) === false)
    return "MODAL_SERVER_URL must be an https:// address with no user or password, or http:// on 127.0.0.1. Fix or remove it."
  return undefined
}

/**
 * The constructor takes the server's address only from `process.env`, and fills every gap from there and from
 * ~/.modal.toml. So it is shown a copy with our values, which names a profile that the file cannot have. Nothing else
 * runs meanwhile, and the real environment never changes.
 */
const isolatedClient = (sdk: Sdk, { serverUrl, environment }: ModalSpec, params: ModalClientParams): ModalClient => {
  const ambient = process.env
  process.env = {
    ...Object.fromEntries(Object.entries(ambient).filter(([name]) => !name.startsWith("MODAL_"))),
    MODAL_PROFILE: randomHex(32),
    MODAL_SERVER_URL: serverUrl,
    MODAL_ENVIRONMENT: environment
  }
  try {
    return new sdk.ModalClient(params)
  } finally {
    process.env = ambient
  }
}

const ignore = (): void => {}

/** Closing the scope cancels the calls that are still under way, which would keep the process alive. */
export const connect = (spec: ModalSpec): Effect.Effect<Account, BackendFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const problem = problemWith(spec)
    if (problem !== undefined) return yield* failed(problem)
    const sdk = yield* loadSdk<Sdk>("modal")
    const closed = new AbortController()
    yield* Effect.addFinalizer(() => Effect.sync(() => closed.abort()))
    const client = yield* Effect.try({
      try: () =>
        isolatedClient(sdk, spec, {
          ...Redacted.value(spec.credentials),
          maxThrottleWaitSecs: throttleSeconds,
          // The SDK's own logger writes to our stdout and stderr, which are the command's.
          logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
          grpcMiddleware: [
            (call, options) => {
              const signal = AbortSignal.any([closed.signal, ...(options.signal ? [options.signal] : [])])
              return call.next(call.request as never, { ...options, signal })
            }
          ]
        }),
      catch: (error) => explain(spec, "set up its SDK", error, "Check the profile's MODAL_ variables.")
    })
    const call: Account["call"] = (action, request, { seconds = 30, fix = "Try again." } = {}) =>
      Effect.gen(function* () {
        const answer = yield* within(
          Promise.resolve(client).then(request).then(Either.right, Either.left),
          seconds * 1000
        )
        if (Option.isNone(answer)) return yield* unreachable(spec, action, `no answer in ${seconds} s`)
        return yield* Either.mapLeft(answer.value, (error) => explain(spec, action, error, fix))
      })
    const { environmentId } = yield* call("log in", ({ environments }) => environments.fromContext(), {
      seconds: firstContactSeconds,
      fix: "Check MODAL_ENVIRONMENT and MODAL_SERVER_URL."
    })
    return { spec, environmentId, call }
  })
