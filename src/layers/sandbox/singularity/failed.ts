import { stripVTControlCharacters } from "node:util"
import * as Effect from "effect/Effect"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { causeOf } from "../../os/systemError.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "singularity", reason })

/** The cause in what Apptainer printed: its first fatal line, since later ones only pass that on. */
export const causeIn = (said: string): string => {
  const lines = stripVTControlCharacters(said)
    .split("\n")
    .filter((line) => line.trim() !== "" && !line.startsWith("INFO"))
  const line = lines.find((one) => /FATAL|^Error/.test(one)) ?? lines.at(-1) ?? "it gave no reason"
  return line
    .replace(/^(FATAL|ERROR)\s*:/, "")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .slice(0, 500)
}

const fixFor = (cause: string): string => {
  if (/unknown (long )?flag/.test(cause)) return "Install a newer version: Apptainer 1.4 is known to work."
  if (/namespace/i.test(cause))
    return "It needs user namespaces or a setuid installation: set the sysctl user.max_user_namespaces above 0, or ask the administrator."
  if (/image|doesn't exist in container/i.test(cause))
    return "Set terminal.singularity_image to an image that `apptainer build` made."
  return "Correct that and retry, or choose another backend."
}

export const didNotStart = (said: string): BackendFailed =>
  failed(`the sandbox did not start (${causeIn(said)}). ${fixFor(causeIn(said))}`)

/** A step on the files in `directory`. */
export const inStorage = <A>(directory: string, action: () => A): Effect.Effect<A, BackendFailed> =>
  Effect.try({
    try: action,
    catch: (error) =>
      failed(`cannot use ${directory} (${causeOf(error)}). Make it writable, or set terminal.sandbox_dir.`)
  })
