/** What the `daytona` and `vercel_sandbox` specs read alike. */
import * as Either from "effect/Either"
import { variableText } from "../config/secrets/variables.js"
import { settings } from "../config/settings.js"
import type { Built, PolicyInput } from "../terminal/PolicyInput.js"
import { problemWith } from "../terminal/PolicyInput.js"

export type Limit = `terminal.container_${"cpu" | "memory" | "disk"}`

/** One of the profile's variables. Empty means unset. */
export const textOf = ({ resolution }: PolicyInput, name: string): string | undefined =>
  variableText(resolution.variables, name)?.trim() || undefined

/** Hermes Agent writes its defaults into `config.yaml`, so only another value is a choice. */
export const isChosen = ({ resolution }: PolicyInput, key: Limit): boolean =>
  resolution.settings[key] !== settings[key].default

/** A warning, if a chosen limit is not what the sandbox gets. `given` is in the setting's unit. */
export const unmet = (input: PolicyInput, key: Limit, given: number | undefined, rule: string): Array<string> => {
  const asked = input.resolution.settings[key]
  if (!isChosen(input, key) || asked === given) return []
  return [`${key} is ${asked}, but the sandbox gets ${given ?? "the vendor's default"}: ${rule}.`]
}

/** An API's address, from the first of the variables that is set. A wrong one never falls back to the default. */
export const addressOf = (input: PolicyInput, names: ReadonlyArray<string>, fallback: string): Built<string> => {
  const name = names.find((candidate) => textOf(input, candidate) !== undefined)
  const address = (name && textOf(input, name)) ?? fallback
  return /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(address) && URL.canParse(address)
    ? Either.right(address.replace(/\/+$/, ""))
    : problemWith(input, "terminal.backend", `${name} must be an address like ${fallback}, with no password or query.`)
}
