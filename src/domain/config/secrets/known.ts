/** The secrets that a profile knows of, from its variables and from its config. */

import * as Redacted from "effect/Redacted"
import type { Leaf } from "../ConfigLayer.js"
import type { Value } from "../files/ConfigNode.js"
import { isValueMap } from "../files/ConfigNode.js"
import { referencesIn } from "../references.js"
import { anyPlatformSection } from "../sections/platforms.js"
import { owningKey } from "../settings.js"
import { isSecretName } from "./classify.js"
import { isDistinctive } from "./redact.js"
import type { Variable, Variables } from "./variables.js"
import { historyOf } from "./variables.js"

/** Whether a key's own name says that its value is a secret. `ssh_key` is a path, and other `*_key` settings are names. */
export const holdsSecret = (key: string): boolean =>
  !(key.startsWith("terminal.") && owningKey(key) === key) &&
  owningKey(key) !== "network.credentials" &&
  isSecretName(key.slice(key.lastIndexOf(".") + 1))

/** Where 1Password keeps a secret. */
export const isVaultReference = (value: Value | undefined): boolean =>
  typeof value === "string" && value.startsWith("op://")

const asProviderKey = (variable: Variable): Variable => ({
  ...variable,
  secrecy: "infrastructure",
  hides: variable.hides && asProviderKey(variable.hides)
})

const namesApiKey = (key: string): boolean => /^(?!terminal\.)(.*\.)?api_key$/.test(key)

/** A list is one leaf, but each entry of `custom_providers` has a key of its own. */
const withListedProviders = (leaves: ReadonlyArray<Leaf>): Array<Leaf> =>
  leaves.flatMap((leaf) => {
    if (leaf.key !== "custom_providers" || !Array.isArray(leaf.value)) return [leaf]
    return (leaf.value as ReadonlyArray<Value>)
      .filter(isValueMap)
      .flatMap((entry) => Object.entries(entry))
      .map(([field, value]) => ({ key: `${leaf.key}.${field}`, source: leaf.source, value }))
  })

/** No child gets these, or a copy of one. */
export const keepHome = (variables: Variables, names: ReadonlyArray<string>): Variables =>
  names.length === 0
    ? variables
    : new Map(Array.from(variables, ([name, each]) => [name, names.includes(name) ? asProviderKey(each) : each]))

/** A variable that the config names as a model's key is a provider key, whatever it is called. */
export const markProviderKeys = (variables: Variables, leaves: ReadonlyArray<Leaf>): Variables => {
  const marked = new Map(variables)
  for (const { key, value, references = [] } of withListedProviders(leaves)) {
    for (const name of /(^|\.)(api_)?key_env$/.test(key) ? [String(value)] : namesApiKey(key) ? references : []) {
      const variable = variables.get(name)
      if (variable !== undefined) marked.set(name, asProviderKey(variable))
    }
  }
  return marked
}

/** Hidden values count too: a stale key in the shell is still a key. */
const valuesOf = (variables: Variables, counts: (variable: Variable) => boolean): Array<string> =>
  Array.from(variables.values())
    .flatMap(historyOf)
    .filter(counts)
    .map(({ value }) => Redacted.value(value))

const literalsOf = (leaves: ReadonlyArray<Leaf>, counts: (key: string) => boolean): Array<string> =>
  withListedProviders(leaves).flatMap(({ key, value }) =>
    typeof value === "string" && counts(key) && !isVaultReference(value) && referencesIn(value).length === 0
      ? [value]
      : []
  )

/** What an MCP server is given to sign in with, without a scheme such as `Bearer`. */
const serverCredentials = (leaves: ReadonlyArray<Leaf>): Array<string> =>
  literalsOf(
    leaves,
    (key) =>
      /^mcp_servers\..+\.(env|headers)\./.test(key) && (holdsSecret(key) || /\.(authorization|cookie)$/i.test(key))
  ).map((value) => value.replace(/^(bearer|basic|token) +/i, ""))

const ofAPlatform = new RegExp(`^(gateway\\.)?(platforms|${anyPlatformSection})\\.`)

const isOfAPlatform = (key: string): boolean => ofAPlatform.test(key)

export const knownSecrets = (variables: Variables, leaves: ReadonlyArray<Leaf>): Array<string> => [
  ...valuesOf(variables, ({ secrecy }) => secrecy !== "plain"),
  ...serverCredentials(leaves),
  ...literalsOf(
    leaves,
    (key) => namesApiKey(key) || ((owningKey(key) !== undefined || isOfAPlatform(key)) && holdsSecret(key))
  )
]

/** Returns a test for text that holds a provider key or a bot token. A copy under another name is still that key. */
export const providerKeyFinder = (variables: Variables, leaves: ReadonlyArray<Leaf>): ((text: string) => boolean) => {
  const keys = [
    ...valuesOf(variables, ({ secrecy }) => secrecy === "infrastructure"),
    ...literalsOf(leaves, namesApiKey)
  ].filter(isDistinctive)
  return (text) => keys.some((key) => text.includes(key))
}
