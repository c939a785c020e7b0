/** Which key goes to which server. A vendor's key never goes to another vendor's address. */
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { referencesIn } from "../config/references.js"
import type { Resolution } from "../config/resolve.js"
import { claudeLoginFile, claudeLoginOrigin } from "./borrowedLogin.js"
import type { Field, ModelBlock } from "./ModelBlock.js"
import { variableField } from "./ModelBlock.js"
import { ModelMisconfigured } from "./ModelSpec.js"
import type { Vendor } from "./vendors.js"
import { serves, vendorAt, vendors } from "./vendors.js"

export type KeyOrProblem = Either.Either<Field | undefined, ModelMisconfigured>

const vendorByPrefix = ({ text }: Field): Vendor | undefined =>
  vendors.find(({ keyPrefix }) => keyPrefix !== undefined && text.startsWith(keyPrefix))

/** Older files keep OpenRouter's key in `OPENAI_API_KEY`, so a key's prefix counts for more than its variable. */
export const vendorKey = (resolution: Resolution, vendor: Vendor): Field | undefined =>
  [...vendor.keyVariables, "OPENAI_API_KEY"]
    .flatMap((name) => variableField(resolution, name) ?? [])
    .find((key) => {
      const owner = vendorByPrefix(key)
      return owner === undefined ? vendor.keyVariables.includes(key.name) : owner === vendor
    })

/** The vendor's first key in `auth.json`. One that was saved with an address goes to no other. */
export const storedKey = ({ credentials }: Resolution, vendor: Vendor, address: URL): Field | undefined =>
  credentials
    .filter(({ provider }) => provider === vendor.id)
    .filter(({ baseUrl }) => baseUrl === "" || (URL.canParse(baseUrl) && new URL(baseUrl).origin === address.origin))
    .sort((left, right) => left.priority - right.priority)
    .flatMap(({ key, index }) =>
      key ? [{ name: `${vendor.id} #${index} in auth.json`, text: Redacted.value(key), fromProject: false }] : []
    )[0]

export const borrowedKey = ({ borrowedLogin }: Resolution, address: URL): Field | undefined =>
  borrowedLogin !== undefined && address.origin === claudeLoginOrigin
    ? { name: `Claude Code's login in ~/${claudeLoginFile}`, text: Redacted.value(borrowedLogin), fromProject: false }
    : undefined

/** The key that a block names. One that is named and missing is a problem, so that no other key stands in for it. */
export const declaredKey = (resolution: Resolution, { apiKey, keyEnv }: ModelBlock): KeyOrProblem => {
  const fromVariable = keyEnv && variableField(resolution, keyEnv.text)
  const pinned = apiKey !== undefined && resolution.leaves.get(apiKey.name)?.winner.source === "managed"
  const key = pinned ? apiKey : (fromVariable ?? apiKey)
  const unset = key === undefined ? keyEnv?.text : referencesIn(key.text)[0]
  if (unset === undefined) return Either.right(key)
  // People paste the key itself where its variable's name belongs.
  const variable = /^[A-Z_][A-Z0-9_]*$/.test(unset) ? unset : "a variable"
  return Either.left(
    new ModelMisconfigured({
      reason: `${(key ?? keyEnv)?.name} refers to ${variable}, which is not set`,
      fix: "Set it in the profile's .env"
    })
  )
}

const ownersOf = (resolution: Resolution, key: Field): Array<Vendor> => {
  const owner = vendorByPrefix(key)
  return owner === undefined
    ? vendors.filter(
        ({ id, keyVariables }) =>
          keyVariables.some((name) => variableField(resolution, name)?.text === key.text) ||
          resolution.credentials.some(
            (each) => each.provider === id && each.key && Redacted.value(each.key) === key.text
          )
      )
    : [owner]
}

/** An address that no vendor owns is the user's own server or proxy, and gets the key that the user chose for it. */
export const checkKey = (resolution: Resolution, key: Field, address: URL): KeyOrProblem => {
  if (!/^[!-~]+$/.test(key.text)) {
    const reason = `${key.name} holds a space or a character that no key has`
    return Either.left(new ModelMisconfigured({ reason, fix: "Copy the key again" }))
  }
  const host = vendorAt(address)
  const owners = ownersOf(resolution, key)
  if (host === undefined || owners[0] === undefined || owners.some((owner) => serves(owner, address))) {
    return Either.right(key)
  }
  return Either.left(
    new ModelMisconfigured({
      reason: `${key.name} holds the key for ${owners[0].id}, and is not sent to ${address.host}`,
      fix: `Correct the provider and its base_url, or use ${host.keyVariables[0]}`
    })
  )
}
