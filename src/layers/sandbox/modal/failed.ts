import * as Redacted from "effect/Redacted"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { ModalSpec } from "../../../domain/sandbox/modal/ModalSpec.js"
import { messageOf } from "../../os/systemError.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "modal", reason })

const statuses: Readonly<Record<number, string>> = {
  4: "unreachable",
  5: "missing",
  7: "denied",
  8: "limited",
  14: "unreachable",
  16: "denied"
}

/** What an error of the SDK means. It throws some as gRPC statuses and others as its own classes. */
const kindOf = (error: unknown): string | undefined => {
  const { code, name } = (error ?? {}) as { code?: unknown; name?: unknown }
  if (name === "NotFoundError") return "missing"
  return typeof code === "number" ? statuses[code] : undefined
}

/** Whether the call failed on its way, and so says nothing of the thing that it was about. */
export const isUndelivered = (error: unknown): boolean => ![undefined, "missing"].includes(kindOf(error))

/** For `catch`: what does not exist becomes `undefined`. */
export const unlessMissing = (error: unknown): undefined => {
  if (kindOf(error) === "missing") return undefined
  throw error
}

export const unreachable = ({ serverUrl }: ModalSpec, action: string, cause: string): BackendFailed =>
  failed(
    `cannot reach Modal${serverUrl === undefined ? "" : ` at ${serverUrl}`} to ${action} (${cause}). Check the network${serverUrl === undefined ? "" : " and MODAL_SERVER_URL"}.`
  )

/** The service's own words on one line. It may quote the token. */
const wordsOf = (spec: ModalSpec, error: unknown): string => {
  const { details } = (error ?? {}) as { details?: unknown }
  const { tokenId, tokenSecret } = Redacted.value(spec.credentials)
  return (typeof details === "string" && details !== "" ? details : messageOf(error))
    .replaceAll(tokenSecret, "***")
    .replaceAll(tokenId, "***")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .replace(/ Resolution note:.*/, "")
    .slice(0, 400)
    .replace(/[. ]+$/, "")
}

/** `fix` is for a cause that is particular to the action. */
export const explain = (spec: ModalSpec, action: string, error: unknown, fix: string): BackendFailed => {
  const words = wordsOf(spec, error)
  const kind = kindOf(error)
  if (kind === "unreachable") return unreachable(spec, action, words)
  if (kind === "denied")
    return failed(`Modal refused the token (${words}). Check MODAL_TOKEN_ID and MODAL_TOKEN_SECRET.`)
  if (kind === "limited")
    return failed(
      `Modal's rate limit or quota is reached (${words}). Try again later, or raise the workspace's limits.`
    )
  return failed(`cannot ${action} (${words}). ${fix}`)
}
