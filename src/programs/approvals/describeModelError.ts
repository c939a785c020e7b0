import type { AiError } from "@effect/ai/AiError"
import * as Predicate from "effect/Predicate"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Redactor } from "../../domain/config/secrets/redact.js"
import { printable } from "../../domain/text/printable.js"

const longestQuote: number = 200

/** `fetch` wraps the error that says what happened, such as ECONNREFUSED. */
const rootCause = (error: unknown): string => {
  if (Predicate.hasProperty(error, "cause") && error.cause !== undefined) return rootCause(error.cause)
  if (Predicate.hasProperty(error, "code") && typeof error.code === "string") return error.code
  return error instanceof Error ? error.message : String(error)
}

const fixFor = (status: number, { keySource }: ModelSpec): string => {
  if (status >= 300 && status < 400) return "Redirects are not followed: set base_url to the final address."
  if (status === 401 || status === 403) return `Check ${keySource}.`
  if (status === 402 || status === 429) return "Check the account's credit and rate limits."
  return status >= 500 ? "Try again later." : "Check the model's name and base_url."
}

/** The cause and the fix, on one line. A server may echo the key, so its words are redacted before they are cut. */
export const describeModelError = (error: AiError, spec: ModelSpec, redact: Redactor): string => {
  const quote = (text: string): string => printable(redact(text).replace(/\s+/g, " ").slice(0, longestQuote))
  const { host } = new URL(spec.baseUrl)
  if (error._tag === "HttpRequestError") {
    const cause = quote(rootCause(error))
    const fix = /CERT|SIGNATURE|ISSUER/.test(cause)
      ? "Add its CA to the system's store, or set the provider's ssl_ca_cert."
      : "Check base_url, and that the server is up."
    return `${host} cannot be reached (${cause}). ${fix}`
  }
  if (error._tag === "HttpResponseError" && error.reason === "StatusCode") {
    const { status } = error.response
    const said = error.body === undefined || error.body === "undefined" ? "" : ` (${quote(error.body)})`
    return `${host} answered with status ${status}${said}. ${fixFor(status, spec)}`
  }
  if (error._tag === "UnknownError") {
    return `${host} reported an error (${quote(error.description ?? "")}). Check the model's name, or try again later.`
  }
  if (error._tag === "MalformedInput") return `The request was not sent. ${quote(error.description ?? "")}`
  return `The reply of ${host} is not valid ${spec.protocol}. Check base_url and api_mode.`
}
