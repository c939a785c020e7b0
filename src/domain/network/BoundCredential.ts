/** The secrets that the proxy sends for a sandbox. `resolve` has made sure that no child gets their values. */
import * as Redacted from "effect/Redacted"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { isDistinctive } from "../config/secrets/redact.js"
import { historyOf } from "../config/secrets/variables.js"
import { providerHosts, tenantHosts, usualHosts } from "../config/usualHosts.js"
import { placeholderFor } from "./placeholder.js"

export interface BoundCredential {
  /** The variable that holds the placeholder. */
  readonly name: string
  readonly value: Redacted.Redacted<string>
  readonly placeholder: string
  /** Spelled as in `network.allow`. Being listed here allows no connection. */
  readonly hosts: ReadonlyArray<string>
}

export const boundCredential = (
  name: string,
  value: Redacted.Redacted<string>,
  hosts: ReadonlyArray<string>
): BoundCredential => ({ name, value, hosts, placeholder: placeholderFor(name, Redacted.value(value)) })

/** Google's libraries read either. */
const aliases: Readonly<Record<string, string>> = { GEMINI_API_KEY: "GOOGLE_API_KEY", GOOGLE_API_KEY: "GEMINI_API_KEY" }

/** Never a project's, which could make commands act as someone else. */
const textOf = ({ variables }: Resolution, name: string | undefined): string | undefined => {
  const variable = historyOf(variables.get(name ?? "")).findLast(({ source }) => source !== "project")
  return (variable && Redacted.value(variable.value).trim()) || undefined
}

/** A placeholder lets commands use a secret, which a pinned list of grants decides on. */
const isPermitted = (resolution: Resolution, name: string, key: string): boolean =>
  !isPinned(resolution, "terminal.env_passthrough") ||
  isPinned(resolution, key) ||
  resolution.settings["terminal.env_passthrough"].includes(name)

const whyUnfit = (text: string): string | undefined => {
  if (/\p{Cc}/u.test(text)) return "a header cannot hold its line breaks or control characters. Check its value."
  return isDistinctive(text) ? undefined : "it is too short or plain to be found in replies. Use a longer secret."
}

export interface Bindings {
  readonly credentials: ReadonlyArray<BoundCredential>
  /** One for each name in `network.credentials` that commands do not get. */
  readonly warnings: ReadonlyArray<string>
}

/** `whyNoProxy` is absent where the sandbox has the proxy. */
export const bindingsOf = (resolution: Resolution, whyNoProxy: string | undefined): Bindings => {
  const listed = resolution.settings["network.credentials"]
  const credentials: Array<BoundCredential> = []
  const warnings: Array<string> = []
  for (const [name, hosts] of Object.entries(listed)) {
    const text = textOf(resolution, name)
    const fault =
      whyNoProxy ??
      (isPermitted(resolution, name, `network.credentials.${name}`)
        ? undefined
        : "terminal.env_passthrough is managed by the administrator, and does not list it.") ??
      (text === undefined ? "it has no value. Set it in the profile's .env." : whyUnfit(text))
    if (fault !== undefined) warnings.push(`${name} is in network.credentials, and commands do not get it: ${fault}`)
    else if (text !== undefined)
      credentials.push(
        boundCredential(name, Redacted.make(text), hosts.length > 0 ? hosts : (usualHosts.get(name) ?? []))
      )
  }
  const implied = resolution.settings["proxy.enabled"] && !whyNoProxy ? [...providerHosts, ...tenantHosts] : []
  for (const [name, hosts] of implied) {
    const text = textOf(resolution, name) ?? textOf(resolution, aliases[name])
    if (text === undefined || whyUnfit(text) !== undefined || Object.hasOwn(listed, name)) continue
    if (isPermitted(resolution, name, "proxy.enabled"))
      credentials.push(boundCredential(name, Redacted.make(text), hosts))
  }
  return { credentials, warnings }
}
