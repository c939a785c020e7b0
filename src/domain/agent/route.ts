/** Finds the server that a block's `provider` and `base_url` mean, and the key for it. */
import * as Either from "effect/Either"
import { referencesIn } from "../config/references.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { closest, didYouMean } from "../text/closest.js"
import { borrowedKey, checkKey, declaredKey, storedKey, vendorKey } from "./keys.js"
import type { Field, ModelBlock } from "./ModelBlock.js"
import { namedProviders, normalName, variableField } from "./ModelBlock.js"
import { ModelMisconfigured } from "./ModelSpec.js"
import type { Vendor } from "./vendors.js"
import { customNames, signInNames, vendorAt, vendorNamed, vendors } from "./vendors.js"

export interface ModelEndpoint {
  readonly address: URL
  /** The vendor that was named, or else the one that owns the address. */
  readonly vendor: Vendor | undefined
  readonly key: Field | undefined
  readonly keySource: string
  readonly apiMode: string | undefined
}

type Routed<A = ModelEndpoint> = Either.Either<A, ModelMisconfigured>

const refuse = (reason: string, fix: string): Routed<never> => Either.left(new ModelMisconfigured({ reason, fix }))

const providerSetting = ({ provider, path }: ModelBlock): string => provider?.name ?? `${path}.provider`

const parseAddress = ({ name, text, fromProject }: Field): Routed<URL> => {
  const [unset] = referencesIn(text)
  if (unset !== undefined) return refuse(`${name} refers to ${unset}, which is not set`, "Set it in the profile's .env")
  if (fromProject) return refuse(`${name} comes from a project's .env`, "Set its variable in the profile's .env")
  const address = URL.canParse(text) ? new URL(text) : undefined
  return address === undefined ||
    !/^https?:$/.test(address.protocol) ||
    address.username ||
    address.password ||
    address.search
    ? refuse(
        `${name} is not a plain http or https address`,
        "Write it like http://localhost:11434/v1, with no password or query"
      )
    : Either.right(address)
}

const sameAddress = (left: Field | undefined, right: Field | undefined): boolean =>
  left?.text.replace(/\/$/, "") === right?.text.replace(/\/$/, "")

/** The key is the one that the block names, else that of the vendor, else that of `fallback`. */
const routeTo = (resolution: Resolution, block: ModelBlock, url: Field, named?: Vendor, fallback?: Vendor): Routed =>
  Either.gen(function* () {
    const address = yield* parseAddress(url)
    const vendor = named ?? vendorAt(address)
    const keeper = vendor ?? fallback
    const key =
      (yield* declaredKey(resolution, block)) ??
      (keeper && vendorKey(resolution, keeper)) ??
      (vendor && storedKey(resolution, vendor, address)) ??
      borrowedKey(resolution, address)
    const keySource = key?.name ?? vendor?.keyVariables[0] ?? `${block.path}.api_key`
    if (key !== undefined) yield* checkKey(resolution, key, address)
    else if (vendorAt(address) !== undefined) {
      return yield* refuse(`There is no key for ${address.host}`, `Set ${keySource} in the profile's .env`)
    }
    return { address, vendor, key, keySource, apiMode: block.apiMode?.text }
  })

const toVendor = (resolution: Resolution, block: ModelBlock, vendor: Vendor): Routed => {
  const override = block.baseUrl ?? (vendor.urlVariable ? variableField(resolution, vendor.urlVariable) : undefined)
  return routeTo(resolution, block, override ?? { name: vendor.id, text: vendor.baseUrl, fromProject: false }, vendor)
}

const ownAddress = (resolution: Resolution, block: ModelBlock): Field | undefined =>
  block.baseUrl ?? variableField(resolution, "CUSTOM_BASE_URL")

const declaresKey = ({ apiKey, keyEnv }: ModelBlock): boolean => apiKey !== undefined || keyEnv !== undefined

/** The block's own key and protocol win over those of the entry that it points to. */
const withEntry = (block: ModelBlock, entry: ModelBlock | undefined): ModelBlock => ({
  ...(entry === undefined || declaresKey(block) ? block : entry),
  apiMode: block.apiMode ?? entry?.apiMode
})

const entryAt = (resolution: Resolution, url: Field): ModelBlock | undefined =>
  namedProviders(resolution).find(({ baseUrl }) => sameAddress(baseUrl, url))

const toCustom = (resolution: Resolution, block: ModelBlock): Routed => {
  const url = ownAddress(resolution, block) ?? variableField(resolution, "OPENAI_BASE_URL")
  if (url === undefined) return refuse("A custom provider needs an address", `Set ${block.path}.base_url`)
  return routeTo(resolution, withEntry(block, entryAt(resolution, url)), url, undefined, vendorNamed("openai"))
}

/** A `base_url` or key beside the provider's name may be left from another provider, so only a pinned one counts. */
const toEntry = (resolution: Resolution, block: ModelBlock, entry: ModelBlock, url: Field): Routed => {
  const same = sameAddress(block.baseUrl, url)
  if (block.baseUrl !== undefined && !same && isPinned(resolution, block.baseUrl.name)) {
    return refuse(
      `${url.name} differs from ${block.baseUrl.name}, which your administrator pins`,
      `Set ${providerSetting(block)} to custom`
    )
  }
  const ownKey = isPinned(resolution, `${block.path}.api_key`) || (same && !declaresKey(entry))
  return routeTo(resolution, ownKey ? withEntry(block, entry) : entry, url)
}

/** A project's key is used last, so that entering a directory does not move the profile to another provider. */
const toAuto = (resolution: Resolution, block: ModelBlock): Routed => {
  if (ownAddress(resolution, block) !== undefined) return toCustom(resolution, block)
  const keyed = vendors.filter((vendor) => vendor.onlyByName !== true && vendorKey(resolution, vendor) !== undefined)
  const vendor =
    keyed.find((candidate) => vendorKey(resolution, candidate)?.fromProject === false) ??
    vendors.find((candidate) => storedKey(resolution, candidate, new URL(candidate.baseUrl))) ??
    keyed[0]
  // A key in the block does not say whose it is, so it goes to no vendor that was only guessed.
  if (vendor !== undefined && !declaresKey(block)) return toVendor(resolution, block, vendor)
  if (variableField(resolution, "OPENAI_BASE_URL") !== undefined) return toCustom(resolution, block)
  return declaresKey(block)
    ? refuse(`${block.path} has a key but no provider`, `Set ${block.path}.provider or ${block.path}.base_url`)
    : refuse(
        "A model is set, but no provider and no provider's key",
        `Put a key such as OPENROUTER_API_KEY in the profile's .env, or set ${block.path}.base_url`
      )
}

export const providerName = ({ provider }: ModelBlock): string => normalName(provider?.text ?? "auto")

export const namedEntry = (resolution: Resolution, block: ModelBlock): ModelBlock | undefined => {
  const name = providerName(block)
  // `provider: custom` with an address means that address, whatever an entry is called.
  if (name === "auto" || (name === "custom" && block.baseUrl !== undefined)) return undefined
  return namedProviders(resolution).find(({ names }) => names.includes(name.replace(/^custom:/, "")))
}

export const route = (resolution: Resolution, block: ModelBlock): Routed => {
  const name = providerName(block)
  const entry = namedEntry(resolution, block)
  const vendor = vendorNamed(name)
  if (entry?.baseUrl !== undefined) return toEntry(resolution, block, entry, entry.baseUrl)
  if (vendor !== undefined) return toVendor(resolution, block, vendor)
  if (name === "auto") return toAuto(resolution, block)
  if (customNames.includes(name)) return toCustom(resolution, block)
  if (signInNames.includes(name)) {
    return refuse(
      `The provider '${name}' signs in with OAuth or cloud credentials, which is not supported`,
      `Set ${providerSetting(block)} to one that takes an API key, such as openrouter`
    )
  }
  const known = [
    ...vendors.map(({ id }) => id),
    ...customNames,
    ...namedProviders(resolution).flatMap(({ names }) => names)
  ]
  const meant = closest(name, known)
  // An address beside a misspelt name may be left from another provider. Nobody chose OpenAI's key for this server.
  if (block.baseUrl !== undefined && (block.apiMode !== undefined || meant === undefined))
    return routeTo(resolution, withEntry(block, entryAt(resolution, block.baseUrl)), block.baseUrl)
  return refuse(
    `${providerSetting(block)} names no provider that this version knows`,
    `${didYouMean(meant)} For any other server, set ${block.path}.base_url and ${block.path}.api_mode`.trim()
  )
}
