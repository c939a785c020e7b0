import * as Effect from "effect/Effect"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import { hasStatus, Refusal } from "../relay/Link.js"
import type { Service } from "./Account.js"

/** A service's own words, on one short line. */
export const quoted = ({ secret }: Service, text: string): string =>
  text
    .replaceAll(secret, "***")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .replace(/\.$/, "")
    .slice(0, 300)

/** `fetch` keeps the reason in its error's cause. */
const detailOf = (error: unknown): string =>
  error instanceof Error && error.cause !== undefined
    ? detailOf(error.cause)
    : messageOf(error) || (codeOf(error) ?? "")

/** The cause, then the fix. `action` follows "could not". */
export const explain = (service: Service, action: string, error: unknown): string => {
  const { vendor, address, addressVariable, credentialVariables, shapeSettings } = service
  const said = quoted(service, detailOf(error))
  if (!(error instanceof Refusal))
    return `no usable answer from ${vendor} at ${address} (${said}). Check the network and ${addressVariable}.`
  if (hasStatus(error, 401, 403))
    return `${vendor} refused access (${said}). Check ${credentialVariables} in the profile's .env.`
  if (hasStatus(error, 429)) return `${vendor}'s rate limit is reached (${said}). Wait, then retry.`
  const fix = error.status >= 500 ? "Retry later." : action.startsWith("create") ? `Check ${shapeSettings}.` : "Retry."
  return `${vendor} could not ${action} (${said}). ${fix}`
}

export const failed = ({ backend }: Pick<Service, "backend">, reason: string): BackendFailed =>
  new BackendFailed({ backend, reason })

export const ask = <A>(service: Service, action: string, request: () => Promise<A>): Effect.Effect<A, BackendFailed> =>
  Effect.tryPromise({ try: request, catch: (error) => failed(service, explain(service, action, error)) })
