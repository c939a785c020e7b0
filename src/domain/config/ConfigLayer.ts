/** Turns each source of settings into a flat list of leaves, with their types checked and their place kept. */
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { closest, didYouMean } from "../closest.js"
import { chatPlatforms, namesOf } from "../gateway/platformNames.js"
import type { ConfigNode, MapNode, Value } from "./files/ConfigNode.js"
import { guessValue, isNull, mapText, textNode } from "./files/ConfigNode.js"
import type { Problem } from "./files/Problem.js"
import { parseYamlValue } from "./files/parseYaml.js"
import { decode } from "./kinds.js"
import { makeExpander } from "./references.js"
import type { Variables } from "./secrets/variables.js"
import type { Setting } from "./sections/Setting.js"
import { canonicalKey, keysByVariable, owningKey, sections, settingsByKey, shorthands } from "./settings.js"
import { suggestKey, suggestVariable } from "./suggest.js"

export type Source = "default" | "shell" | "env" | "launch" | "config" | "managed"

/** One layer's word on one key. */
export interface Leaf {
  readonly key: string
  readonly source: Source
  /** `undefined` when the layer's value is invalid. */
  readonly value: Value | undefined
  readonly invalid?: Problem
  readonly file?: string | undefined
  readonly line?: number | undefined
  /** The variable, flag or older key that carried the value. */
  readonly via?: string
  /** The variables that were filled in. */
  readonly references?: ReadonlyArray<string>
}

export interface ConfigLayer {
  readonly leaves: ReadonlyArray<Leaf>
  /** Faults in the layer's structure, which no stronger value makes up for. */
  readonly problems: ReadonlyArray<Problem>
  readonly warnings: ReadonlyArray<Problem>
}

/** A value given at launch: `--set KEY=VALUE`, a flag of `exec`, or the library's option. */
export interface Override {
  readonly key: string
  readonly value: string
  readonly via: string
}

type Origin = Omit<Leaf, "key" | "value" | "invalid">

export const placeOf = ({ file, line, via, source }: Origin): Pick<Problem, "file" | "line"> => ({
  file: file ?? via ?? source,
  line
})

const whyInvalid = (key: string, setting: Setting, node: ConfigNode, origin: Origin): Problem => {
  const { choices, expected } = setting.kind
  const word = node.kind === "scalar" ? (node.text ?? "") : ""
  const name = origin.file !== undefined && origin.via !== undefined ? origin.via : key
  // Only a short word of a closed set is quoted back, and none that came from a variable.
  const quoted = choices !== undefined && /^[\w-]{1,20}$/.test(word) && (origin.references ?? []).length === 0
  const message = `${name} must be ${expected}${quoted ? `, not '${word}'` : ""}.`
  return { ...placeOf(origin), message: message + didYouMean(choices && closest(word, choices)) }
}

const setsNothing = (setting: Setting, node: ConfigNode): boolean =>
  isNull(node) || (node.kind === "scalar" && node.text?.trim() === "" && setting.kind.keepsBlank !== true)

const isPlaceholder = (setting: Setting | undefined, node: ConfigNode): boolean =>
  node.kind === "scalar" && setting?.placeholders?.includes(node.text?.trim() ?? "") === true

/** The leaves that one value of a declared setting gives: none, one, or one per entry of a map. */
const settingLeaves = (key: string, setting: Setting, node: ConfigNode, origin: Origin): Array<Leaf> => {
  if (setsNothing(setting, node)) return []
  const value = decode(setting.kind, node)
  if (value === undefined) return [{ ...origin, key, value, invalid: whyInvalid(key, setting, node, origin) }]
  if (node.kind !== "map") return [{ ...origin, key, value }]
  return Object.entries(value as Readonly<Record<string, string>>).map(([name, entry]) => ({
    ...origin,
    key: `${key}.${name}`,
    value: entry
  }))
}

/** Text from a variable or the command line, as the node that it means for `key`. */
export const nodeFromText = (key: string, text: string): ConfigNode => {
  const setting = settingsByKey.get(key)
  const undeclared = owningKey(key) === undefined
  const isBlockList = setting?.lenient === true && /^\s*- /.test(text)
  const structured =
    isBlockList || (/^\s*[[{]/.test(text) && (undeclared || (setting !== undefined && setting.kind.shape !== "scalar")))
  const scalar = { ...textNode(text), plain: undeclared }
  return structured ? Either.getOrElse(parseYamlValue("", text), () => scalar) : scalar
}

/** The leaves for `key`, which may be a setting, an entry of a map setting, or nothing that we declare. */
export const leavesOf = (key: string, node: ConfigNode, origin: Origin): Array<Leaf> => {
  const owner = owningKey(key)
  const setting = owner === undefined ? undefined : settingsByKey.get(owner)
  if (owner === undefined || setting === undefined)
    return isNull(node) ? [] : [{ ...origin, key, value: guessValue(node) }]
  const entry: MapNode = { kind: "map", line: node.line, entries: new Map([[key.slice(owner.length + 1), node]]) }
  return settingLeaves(owner, setting, key === owner ? node : entry, origin)
}

export const misspelling = (key: string): string | undefined => {
  const meant = owningKey(key) === undefined ? suggestKey(key) : undefined
  return meant === undefined ? undefined : `'${key}' is not a setting.${didYouMean(meant)}`
}

export interface References {
  /** What `${VAR}` sees in a policy setting. */
  readonly policy: Variables
  /** What it sees anywhere else. */
  readonly harmless: Variables
}

/** A platform's section holds its secrets and says whom it trusts, so it is policy too. */
const policySections: ReadonlySet<string> = new Set([
  ..."terminal approvals security hooks mcp_servers gateway platforms api_server webhook profile_routes".split(" "),
  ...chatPlatforms.flatMap(namesOf)
])

const isPolicy = (key: string): boolean => {
  const setting = settingsByKey.get(owningKey(key) ?? "")
  return setting === undefined
    ? policySections.has(key.replace(/\..*/s, "").toLowerCase()) || /allow|url|proxy/i.test(key)
    : !setting.harmless
}

export const yamlLayer = (source: Source, file: string, root: MapNode, references: References): ConfigLayer => {
  const leaves: Array<Leaf> = []
  const problems: Array<Problem> = []
  const warnings: Array<Problem> = []
  const seen = new Map<string, number>()
  const expand = makeExpander()

  const addValue = (key: string, written: ConfigNode): void => {
    const { line } = written
    const declared = owningKey(key) !== undefined
    const first = seen.get(key)
    if (declared && first !== undefined) {
      problems.push({ file, line, message: `duplicate key '${key}' (first on line ${first}). Keep one of them.` })
    }
    seen.set(key, line)
    const used: Array<string> = []
    const node = mapText(written, (text) =>
      expand(text, (name) => {
        const variable = (isPolicy(key) ? references.policy : references.harmless).get(name)
        if (variable !== undefined) used.push(name)
        else if (declared && isPolicy(key) && !text.includes(":-")) {
          const where = source === "managed" ? "the managed .env" : "the profile's .env"
          warnings.push({ file, line, message: `${key} refers to ${name}, which is not set. Set it in ${where}.` })
        }
        return variable && Redacted.value(variable.value)
      })
    )
    if (isPlaceholder(settingsByKey.get(key), node)) return
    // Older versions of the original saved a list given on the command line as the text of its JSON.
    const meant = declared && node.kind === "scalar" && node.text !== null ? nodeFromText(key, node.text) : node
    if (meant.kind === "list" && node.kind === "scalar" && settingsByKey.get(key)?.lenient === true)
      warnings.push({
        file,
        line,
        message: `${key} is a list inside a string. Write it as a list with \`hermes config edit\`.`
      })
    for (const leaf of leavesOf(key, meant, { source, file, line, references: used })) leaves.push(leaf)
    const message = misspelling(key)
    if (message !== undefined) warnings.push({ file, line, message })
  }

  const visit = (key: string, node: ConfigNode): void => {
    const owner = owningKey(key)
    if (
      node.kind === "map" &&
      (owner === undefined || (owner === key && settingsByKey.get(key)?.kind.shape === "map"))
    ) {
      for (const [name, child] of node.entries) visit(canonicalKey(`${key}.${name}`), child)
    } else if (!sections.has(key)) addValue(key, node)
    else if (node.kind === "scalar" && shorthands.has(key)) addValue(`${key}.${shorthands.get(key)}`, node)
    else if (!isNull(node)) {
      // Without its plugins a profile can do less, never more.
      const found = key === "plugins" ? warnings : problems
      found.push({ file, line: node.line, message: `${key} must be a map of indented \`key: value\` lines.` })
    }
  }

  for (const [name, child] of root.entries) visit(canonicalKey(name), child)
  for (const [key, { formerly }] of settingsByKey) {
    const old = formerly === undefined ? undefined : leaves.find((leaf) => leaf.key === formerly)
    if (old === undefined || leaves.some((leaf) => leaf.key === key)) continue
    const { key: via, value, ...origin } = old
    leaves.push(...leavesOf(key, textNode(String(value)), { ...origin, via }))
  }
  return { leaves, problems, warnings }
}

export const variableLayer = (source: Source, variables: Variables): ConfigLayer => {
  const leaves: Array<Leaf> = []
  const warnings: Array<Problem> = []
  for (const [via, { value, file, line }] of variables) {
    const key = keysByVariable.get(via.toUpperCase())
    if (key !== undefined) {
      const node = nodeFromText(key, Redacted.value(value))
      if (isPlaceholder(settingsByKey.get(key), node)) continue
      for (const leaf of leavesOf(key, node, { source, file, line, via })) leaves.push(leaf)
      continue
    }
    const meant = suggestVariable(via)
    if (meant !== undefined)
      warnings.push({ file: file ?? "shell", line, message: `${via} is not a setting.${didYouMean(meant)}` })
  }
  return { leaves, problems: [], warnings }
}

export const overrideLayer = (overrides: ReadonlyArray<Override>): ConfigLayer => {
  const named = overrides.map((override) => ({ ...override, key: canonicalKey(override.key) }))
  return {
    leaves: named.flatMap(({ key, value, via }) => leavesOf(key, nodeFromText(key, value), { source: "launch", via })),
    problems: [],
    warnings: named.flatMap(({ key, via }) => {
      const message =
        misspelling(key) ?? (sections.has(key) ? `'${key}' is a section. Name one of its keys.` : undefined)
      return message === undefined ? [] : [{ file: via, message }]
    })
  }
}

export const defaultLayer: ConfigLayer = {
  leaves: Array.from(settingsByKey).flatMap(
    ([key, setting]): Array<Leaf> =>
      setting.default === undefined || setting.kind.shape === "map"
        ? []
        : [{ key, source: "default", value: setting.default }]
  ),
  problems: [],
  warnings: []
}
