/** Reads the places in a config that describe a model's server: `model`, `auxiliary.*` and named providers. */
import type { Value } from "../config/files/ConfigNode.js"
import { isValueMap } from "../config/files/ConfigNode.js"
import type { Resolution } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"

export interface Field {
  /** The setting or variable, for messages. */
  readonly name: string
  readonly text: string
  /** A project's `.env` gave some of the text. */
  readonly fromProject: boolean
}

/** Blank fields are absent: Hermes Agent writes `base_url: ''` for "not set". */
export interface ModelBlock {
  /** Its key in the config. */
  readonly path: string
  readonly provider: Field | undefined
  readonly model: Field | undefined
  readonly baseUrl: Field | undefined
  readonly apiKey: Field | undefined
  readonly keyEnv: Field | undefined
  readonly apiMode: Field | undefined
  readonly caCert: Field | undefined
  readonly verify: Field | undefined
}

type Reader = (field: string) => Field | undefined

const toField = (
  { variables }: Resolution,
  name: string,
  value: Value | undefined,
  references: ReadonlyArray<string> = []
): Field | undefined => {
  const isFlag = typeof value === "boolean" && name.endsWith(".ssl_verify")
  const text = typeof value === "string" || typeof value === "number" || isFlag ? String(value).trim() : ""
  // A list has one set of references for all its entries, so the value says which of them reached this field.
  const fromProject = references.some(
    (reference) =>
      variables.get(reference)?.source === "project" && text.includes(variableText(variables, reference)?.trim() ?? "")
  )
  return text === "" ? undefined : { name, text, fromProject }
}

export const settingField = (resolution: Resolution, key: string): Field | undefined => {
  const leaf = resolution.leaves.get(key)
  return toField(resolution, key, leaf?.value, leaf?.winner.references)
}

export const variableField = (resolution: Resolution, name: string): Field | undefined =>
  toField(resolution, name, variableText(resolution.variables, name), [name])

const toBlock = (path: string, read: Reader): ModelBlock => ({
  path,
  provider: read("provider"),
  model: read("default") ?? read("default_model") ?? read("model"),
  // Under `model`, older files keep a key in `api`.
  baseUrl: (path === "model" ? undefined : (read("api") ?? read("url"))) ?? read("base_url"),
  apiKey: read("api_key"),
  keyEnv: read("key_env") ?? read("api_key_env"),
  apiMode: read("api_mode") ?? read("transport"),
  caCert: read("ssl_ca_cert"),
  verify: read("ssl_verify")
})

export const emptyBlock = (path: string): ModelBlock => toBlock(path, () => undefined)

export const blockAt = (resolution: Resolution, path: string): ModelBlock =>
  toBlock(path, (field) => settingField(resolution, `${path}.${field}`))

export interface NamedProvider extends ModelBlock {
  /** What `provider` may call it, with or without `custom:` in front. */
  readonly names: ReadonlyArray<string>
}

export const normalName = (name: string): string => name.toLowerCase().replaceAll(" ", "-")

const named = (block: ModelBlock, ...names: ReadonlyArray<string | undefined>): NamedProvider => ({
  ...block,
  names: names.flatMap((name) => (name === undefined ? [] : [normalName(name)]))
})

const keyedProviders = (resolution: Resolution): Array<NamedProvider> =>
  Array.from(resolution.leaves.keys())
    .flatMap((key) => /^providers\.(.+)\.(?:api|url|base_url)$/.exec(key)?.[1] ?? [])
    .filter((id) => resolution.leaves.get(`providers.${id}.enabled`)?.value !== false)
    .map((id) =>
      named(blockAt(resolution, `providers.${id}`), id, settingField(resolution, `providers.${id}.name`)?.text)
    )

const listedProviders = (resolution: Resolution): Array<NamedProvider> => {
  const list = resolution.leaves.get("custom_providers")
  const entries: ReadonlyArray<Value> = Array.isArray(list?.value) ? list.value : []
  return entries.flatMap((entry, index) => {
    if (!isValueMap(entry)) return []
    const path = `custom_providers[${index}]`
    const read: Reader = (field) => toField(resolution, `${path}.${field}`, entry[field], list?.winner.references)
    return [named(toBlock(path, read), read("name")?.text)]
  })
}

/** Those with an address. An entry without one only tunes a built-in provider. */
export const namedProviders = (resolution: Resolution): Array<NamedProvider> =>
  [...keyedProviders(resolution), ...listedProviders(resolution)].filter(({ baseUrl }) => baseUrl !== undefined)
