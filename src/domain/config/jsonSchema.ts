import { ownRules } from "./ownRules.js"
import type { Setting } from "./sections/Setting.js"
import { settingsByKey, shorthands } from "./settings.js"

type JsonObject = Readonly<Record<string, unknown>>

const describe = ({ kind, help, default: fallback }: Setting): JsonObject => ({
  description: help,
  ...(fallback === undefined ? {} : { default: fallback }),
  anyOf: [kind.schema.json, { type: "null" }, { type: "string", pattern: "\\$\\{" }]
})

const propertiesBelow = (prefix: string): JsonObject => {
  const keys = Array.from(settingsByKey.keys()).filter((key) => key.startsWith(prefix))
  const names = new Set(keys.map((key) => key.slice(prefix.length).split(".")[0] ?? ""))
  return Object.fromEntries(
    Array.from(names, (name) => {
      const setting = settingsByKey.get(prefix + name)
      if (setting !== undefined) return [name, describe(setting)]
      const type = shorthands.has(name) ? ["object", "string", "null"] : ["object", "null"]
      return [name, { type, properties: propertiesBelow(`${prefix}${name}.`) }]
    })
  )
}

/** The schema of `config.yaml`, for editors. It describes the usual spellings, and allows keys that we do not know. */
export const jsonSchema = (): JsonObject => ({
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "hermes config.yaml",
  type: "object",
  properties: propertiesBelow("")
})

export const projectRulesSchema = (): JsonObject => ({
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "hermes .hermes/rules.yaml",
  type: "object",
  additionalProperties: false,
  properties: { rules: { anyOf: [ownRules.schema.json, { type: "null" }] } }
})
