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

const namesApiKey = (key: string): boolean => key.endsWith("api_key") && /^(?!terminal\.)(.*\.)?api_key$/.test(key)

/** A list is one leaf, but each entry of `custom_providers` has a key of its own. */
const withListedProviders = (leaves: ReadonlyArray<Leaf>): ReadonlyArray<Leaf> =>
  leaves.concat(
    leaves
      .filter(({ key }) => key === "custom_providers")
      .flatMap(({ key, source, value: list }) =>
        (Array.isArray(list) ? (list as ReadonlyArray<Value>) : [])
          .filter(isValueMap)
          .flatMap((entry) => Object.entries(entry))
          .map(([field, value]) => ({ key: `${key}.${field}`, source, value }))
      )
  )

/** No child gets these, or a copy of one. */
export const keepHome = (variables: Variables, names: ReadonlyArray<string>): Variables =>
  names.length === 0
    ? variables
    : new Map(Array.from(variables, ([name, each]) => [name, names.includes(name) ? asProviderKey(each) : each]))

/** A variable that the config names as a model's key is a provider key, whatever it is called. */
export const markProviderKeys = (variables: Variables, leaves: ReadonlyArray<Leaf>): Variables => {
  const marked = new Map(variables)
  for (const { key, value, references = [] } of withListedProviders(leaves).filter(({ key }) =>
    /key(_env)?$/.test(key)
  )) {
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
    .filter((variable) => variable.hides !== undefined || counts(variable))
    .flatMap(historyOf)
    .filter(counts)
    .map(({ value }) => Redacted.value(value))

/** Text that the config spells out, and does not just refer to. */
interface Literal {
  readonly key: string
  readonly value: string
}

/** Those that are long or odd enough to be told from ordinary text. */
export const literalsOf = (leaves: ReadonlyArray<Leaf>): ReadonlyArray<Literal> =>
  withListedProviders(leaves).filter(
    (leaf): leaf is Leaf & Literal =>
      typeof leaf.value === "string" &&
      isDistinctive(leaf.value) &&
      !isVaultReference(leaf.value) &&
      referencesIn(leaf.value).length === 0
  )

const valuesWhere = (literals: ReadonlyArray<Literal>, counts: (key: string) => boolean): Array<string> =>
  literals.filter(({ key }) => counts(key)).map(({ value }) => value)

/** What an MCP server is given to sign in with, without a scheme such as `Bearer`. */
const serverCredentials = (literals: ReadonlyArray<Literal>): Array<string> =>
  valuesWhere(
    literals,
    (key) =>
      /^mcp_servers\..+\.(env|headers)\./.test(key) && (holdsSecret(key) || /\.(authorization|cookie)$/i.test(key))
  ).map((value) => value.replace(/^(bearer|basic|token) +/i, ""))

const ofAPlatform = new RegExp(`^(gateway\\.)?(platforms|${anyPlatformSection})\\.`)

const isOfAPlatform = (key: string): boolean => ofAPlatform.test(key)

export const knownSecrets = (variables: Variables, literals: ReadonlyArray<Literal>): Array<string> => [
  ...valuesOf(variables, ({ secrecy }) => secrecy !== "plain"),
  ...serverCredentials(literals),
  ...valuesWhere(
    literals,
    (key) => namesApiKey(key) || ((owningKey(key) !== undefined || isOfAPlatform(key)) && holdsSecret(key))
  )
]

/** Returns a test for text that holds a provider key or a bot token. A copy under another name is still that key. */
export const providerKeyFinder = (
  variables: Variables,
  literals: ReadonlyArray<Literal>
): ((text: string) => boolean) => {
  const keys = [
    ...valuesOf(variables, ({ secrecy }) => secrecy === "infrastructure"),
    ...valuesWhere(literals, namesApiKey)
  ].filter(isDistinctive)
  return (text) => keys.some((key) => text.includes(key))
}
