/** A resolution as people see it: by key, with provenance, and with secrets masked. */

import * as Redacted from "effect/Redacted"
import type { Leaf, Source } from "./ConfigLayer.js"
import type { Closure } from "./closedKeys.js"
import { closureOf, keyNamed } from "./closedKeys.js"
import type { Value, ValueMap } from "./files/ConfigNode.js"
import { isValueMap } from "./files/ConfigNode.js"
import type { Resolution, Resolved } from "./resolve.js"
import { isSecretName } from "./secrets/classify.js"
import { holdsSecret, isVaultReference } from "./secrets/known.js"
import { mask, redactShapes } from "./secrets/redact.js"
import type { Variable } from "./secrets/variables.js"
import { historyOf } from "./secrets/variables.js"
import { canonicalKey, isVariableKey, isWithin, keysByVariable, sections, settingsByKey } from "./settings.js"
import { platformSpelling } from "./spellings.js"

export interface ExplainedLayer {
  readonly key: string
  /** `project` occurs for variables only. */
  readonly source: Source | "project"
  /** `null` when the layer's value is invalid. */
  readonly value: Value
  readonly file: string | null
  readonly line: number | null
  /** The variable or flag that carried the value. */
  readonly via: string | null
  readonly won: boolean
}

export interface Explanation {
  readonly key: string
  /** `null` when the key is unset. */
  readonly value: Value
  readonly source: ExplainedLayer["source"]
  /** For a section or a map: whether any key below it is pinned. */
  readonly pinned: boolean
  /** The pin that keeps the key at its default, if one does. */
  readonly closed_by?: { readonly key: string; readonly file: string; readonly line: number | null }
  /** Weakest first. */
  readonly layers: ReadonlyArray<ExplainedLayer>
}

const strength: ReadonlyArray<Source> = ["default", "shell", "env", "launch", "config", "managed"]

/**
 * The key that a user's word stands for: `TERMINAL_ENV` and `Terminal.Backend` both mean `terminal.backend`. A variable
 * that beats `config.yaml` stays a variable, and a key keeps its spelling.
 */
export const keyFor = (word: string): string => {
  const key = keysByVariable.get(word)
  if (key !== undefined && settingsByKey.get(key)?.variableWins !== true) return key
  return isVariableKey(word) ? word : canonicalKey(word)
}

/** In a list of arguments, the one after `--token` is the token. */
const isSecretFlag = (word: Value | undefined): boolean =>
  typeof word === "string" && /^--[\w-]+$/.test(word) && isSecretName(word.slice(2))

const masked = (resolution: Resolution, key: string, value: Value): Value => {
  if (value === null || value === "" || typeof value === "boolean") return value
  if (isValueMap(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, masked(resolution, `${key}.${name}`, item)])
    )
  }
  if (holdsSecret(key) && !isVaultReference(value)) return mask
  if (typeof value === "string") return redactShapes(resolution.redact(value))
  if (typeof value === "number") return value
  return value.map((item, index) => (isSecretFlag(value[index - 1]) ? mask : masked(resolution, key, item)))
}

const shown = (resolution: Resolution, leaf: Leaf, value: Value | undefined): Value => {
  const safe = masked(resolution, leaf.key, value ?? null)
  const filledWithSecret = leaf.references?.some((name) => resolution.variables.get(name)?.secrecy !== "plain") === true
  // A secret too short to find by value is hidden with the whole text.
  return filledWithSecret && !JSON.stringify(safe).includes(mask) ? mask : safe
}

/** Builds nested maps from dotted keys. Where a scalar and a map collide, the later entry wins. */
const nest = (entries: ReadonlyArray<readonly [string, Value]>): ValueMap => {
  type Branch = Map<string, Value | Branch>
  const root: Branch = new Map()
  for (const [key, value] of entries) {
    const path = key.split(".")
    let branch = root
    for (const name of path.slice(0, -1)) {
      const next = branch.get(name)
      const child: Branch = next instanceof Map ? next : new Map()
      branch.set(name, child)
      branch = child
    }
    branch.set(path.at(-1) ?? "", value)
  }
  const plain = (branch: Branch): ValueMap =>
    Object.fromEntries(Array.from(branch, ([name, item]) => [name, item instanceof Map ? plain(item) : item]))
  return plain(root)
}

const layersOf = (
  resolution: Resolution,
  { layers, counted }: Pick<Resolved, "layers" | "counted">
): Array<ExplainedLayer> =>
  layers.map((leaf) => ({
    key: leaf.key,
    source: leaf.source,
    value: shown(resolution, leaf, leaf.value),
    file: leaf.file ?? null,
    line: leaf.line ?? null,
    via: leaf.via ?? null,
    won: counted.includes(leaf)
  }))

const explainVariable = (
  resolution: Resolution,
  key: string,
  variable: Variable | undefined
): Explanation | undefined => {
  const history = historyOf(variable)
  const secret = history.some(({ secrecy }) => secrecy !== "plain")
  const layers = history.map(
    ({ source, value, file, line }, index): ExplainedLayer => ({
      key,
      source,
      value: secret ? mask : masked(resolution, key, Redacted.value(value)),
      file: file ?? null,
      line: line ?? null,
      via: null,
      won: index === history.length - 1
    })
  )
  const winner = layers.at(-1)
  return winner && { key, value: winner.value, source: winner.source, pinned: winner.source === "managed", layers }
}

export const explainLeaf = (resolution: Resolution, resolved: Resolved): Explanation => ({
  key: resolved.winner.key,
  value: shown(resolution, resolved.winner, resolved.value),
  source: resolved.winner.source,
  pinned: resolved.winner.source === "managed",
  layers: layersOf(resolution, resolved)
})

const explainKey = (resolution: Resolution, key: string): Explanation | undefined => {
  const found = Array.from(resolution.leaves.values())
    .filter(({ winner }) => isWithin(winner.key, key))
    .sort((left, right) => strength.indexOf(left.winner.source) - strength.indexOf(right.winner.source))
    .map((resolved) => explainLeaf(resolution, resolved))
  const strongest = found.at(-1)
  if (strongest === undefined) {
    const setting = settingsByKey.get(key)
    return setting && { key, value: setting.default ?? null, source: "default", pinned: false, layers: [] }
  }
  if (strongest.key === key) return strongest
  const below = found.filter((leaf) => leaf.key !== key)
  const value = nest(below.map((leaf) => [leaf.key.slice(key.length + 1), leaf.value]))
  return { ...strongest, key, value, layers: found.flatMap(({ layers }) => layers) }
}

/** The explanation with the pin that closes its key, and with what the user wrote among the layers that lost. */
const withClosed = (resolution: Resolution, key: string, found: Explanation | undefined): Explanation | undefined => {
  const { closed, managed } = resolution
  const closure: Closure | undefined = closureOf(managed.closed, key)
  const variable = closed.variables.find((each) => each.closure.key === key)?.variable
  const layers = closed.leaves.map(({ leaf }) => leaf).filter((leaf) => isWithin(leaf.key, key))
  const lost = [
    ...layersOf(resolution, { layers, counted: [] }),
    ...(explainVariable(resolution, key, variable)?.layers ?? []).map((layer) => ({ ...layer, won: false }))
  ]
  if (closure === undefined && lost.length === 0) return found
  const base = found ?? { key, value: null, source: "default", pinned: false, layers: [] }
  return {
    ...base,
    ...(closure && { closed_by: { key: closure.by, file: closure.file, line: closure.line ?? null } }),
    layers: [...base.layers, ...lost]
  }
}

/** Explains a key, a section or a variable. `undefined` means that we do not declare it and no layer sets it. */
export const explain = (resolution: Resolution, word: string): Explanation | undefined => {
  const name = keyFor(word)
  const setting = keysByVariable.get(name)
  // A setting's variable is shown as it is written, for as long as it is what counts.
  const counts = setting === undefined || resolution.leaves.get(setting)?.counted.some(({ via }) => via === name)
  const variable = counts ? explainVariable(resolution, name, resolution.variables.get(name)) : undefined
  if (variable !== undefined) return variable
  const section = platformSpelling(name)?.key
  const key = section !== undefined && sections.has(section) ? section : keyNamed(name)
  return withClosed(resolution, key, explainKey(resolution, key))
}
