/** Turns each source of settings into a flat list of leaves, with their types checked and their place kept. */

import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { closest, didYouMean } from "../text/closest.js"
import { describeSlip, slipIn } from "./entrySlips.js"
import type { ConfigNode, MapNode, Value } from "./files/ConfigNode.js"
import { guessValue, isNull, mapText, textNode } from "./files/ConfigNode.js"
import type { Problem } from "./files/Problem.js"
import { parseYamlValue } from "./files/parseYaml.js"
import { withImpliedMode } from "./impliedMode.js"
import { decode } from "./kinds.js"
import { makeExpander, mayRefer } from "./references.js"
import type { ManagerSource, Variables } from "./secrets/variables.js"
import { platformSections } from "./sections/platforms.js"
import type { Setting } from "./sections/Setting.js"
import {
  canonicalKey,
  firstPart,
  keysByVariable,
  owningKey,
  sections,
  settingsByKey,
  shorthands,
  variableOf
} from "./settings.js"
import { spellingOf, standardKey } from "./spellings.js"
import { guardsSomething, isStrayKey, suggestKey, suggestVariable } from "./suggest.js"

export type Source = "default" | "shell" | "env" | "launch" | "config" | "managed" | ManagerSource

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
  /** For a deny list in a file, the line of each entry. */
  readonly entryLines?: ReadonlyMap<string, number>
  /** For an entry that was only meant, the one that stands in the file. */
  readonly writtenAs?: ReadonlyMap<string, string>
  /** The variables that were filled in. */
  readonly references?: ReadonlyArray<string>
}

export interface ConfigLayer {
  readonly leaves: ReadonlyArray<Leaf>
  /** Faults in the layer's structure, which no stronger value makes up for. */
  readonly problems: ReadonlyArray<Problem>
  readonly warnings: ReadonlyArray<Problem>
  /** Lines that were meant as policy, and are not as they stand. A profile is warned, and a managed file is broken. */
  readonly slips: ReadonlyArray<Problem>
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
  const fault = setting.kind.faultIn?.(node)
  if (fault !== undefined) {
    // A value that was parsed from one string counts its lines from that string.
    const line = origin.line && Math.max(origin.line, fault.line)
    return { ...placeOf(origin), line, message: `${name}: ${fault.message}` }
  }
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
  if (setting.kind.shape !== "map") return [{ ...origin, key, value }]
  return Object.entries(value as Readonly<Record<string, Value>>).map(([name, entry]) => ({
    ...origin,
    key: `${key}.${name}`,
    value: entry
  }))
}

/** The setting that a key is, in any of its spellings. */
export const settingFor = (key: string): Setting | undefined => settingsByKey.get(standardKey(key))

/** That of a setting, or of an entry in a map of lists. */
export const shapeOf = (key: string): Setting["kind"]["shape"] | undefined =>
  settingFor(key)?.kind.shape ?? (settingsByKey.get(owningKey(key) ?? "")?.kind.holdsLists ? "list" : undefined)

/** Text from a variable or the command line, as the node that it means for `key`. */
export const nodeFromText = (key: string, text: string): ConfigNode => {
  const setting = settingFor(key)
  const undeclared = owningKey(standardKey(key)) === undefined
  const isBlockList = setting?.lenient === true && /^\s*- /.test(text)
  const structured = isBlockList || (/^\s*[[{]/.test(text) && (undeclared || (shapeOf(key) ?? "scalar") !== "scalar"))
  const scalar = { ...textNode(text), plain: undeclared }
  return structured ? Either.getOrElse(parseYamlValue("", text), () => scalar) : scalar
}

const undeclaredLeaves = (key: string, node: ConfigNode, origin: Origin): Array<Leaf> =>
  isNull(node) ? [] : [Object.assign({ key, value: guessValue(node) }, origin)]

/** The leaves for `key`, which may be a setting, an entry of a map setting, or nothing that we declare. */
export const leavesOf = (key: string, node: ConfigNode, origin: Origin): Array<Leaf> => {
  const owner = settingFor(key) === undefined ? owningKey(key) : key
  const setting = owner === undefined ? undefined : settingFor(owner)
  if (owner === undefined || setting === undefined) return undeclaredLeaves(key, node, origin)
  const entry: MapNode = { kind: "map", line: node.line, entries: new Map([[key.slice(owner.length + 1), node]]) }
  return settingLeaves(owner, setting, key === owner ? node : entry, origin)
}

/** What is wrong with a key that we do not declare. `isSlip` means that it was meant to restrict something. */
const complaintAbout = (key: string): { readonly message: string; readonly isSlip: boolean } | undefined => {
  const meant = suggestKey(key)
  if (meant !== undefined)
    return { message: `'${key}' is not a setting.${didYouMean(meant)}`, isSlip: guardsSomething(meant) }
  return isStrayKey(key)
    ? { message: `'${key}' is not a setting. \`hermes config schema\` has the keys.`, isSlip: true }
    : undefined
}

const isDeclared = (key: string): boolean => owningKey(standardKey(key)) !== undefined

/** Why a key has no effect, if it seems meant for one of ours. */
export const misspelling = (key: string): string | undefined =>
  isDeclared(key) ? undefined : complaintAbout(key)?.message

/** Why a key that was meant to restrict something has no effect. */
export const policySlip = (key: string): string | undefined => {
  const complaint = isDeclared(key) ? undefined : complaintAbout(key)
  return complaint?.isSlip ? complaint.message : undefined
}

/** Each leaf under its setting's own key, with the spelling that counts last. */
const withStandardKeys = (leaves: ReadonlyArray<Leaf>): Array<Leaf> =>
  leaves
    .map((leaf) => ({ leaf, spelling: spellingOf(leaf.key) }))
    .sort((left, right) => right.spelling.rank - left.spelling.rank)
    .map(({ leaf, spelling: { key } }) => (key === leaf.key ? leaf : { via: leaf.key, ...leaf, key }))

/** A deny list also gets the entries that were meant: one that blocks nothing must not be the result of a slip. It adds to `slips`. */
const withMeantEntries = (leaf: Leaf, slips: Array<Problem>): Leaf => {
  const setting = settingsByKey.get(leaf.key)
  const narrows = setting?.grows === true || leaf.key === "user_may_not_set"
  if (setting?.kind.shape !== "list" || !narrows || !Array.isArray(leaf.value)) return leaf
  const before = slips.length
  const entryLines = new Map(leaf.entryLines)
  const writtenAs = new Map<string, string>()
  const value = leaf.value.flatMap((entry: string) => {
    const slip = slipIn(setting, entry)
    if (slip === undefined) return [entry]
    const line = entryLines.get(entry) ?? leaf.line
    slips.push({ ...placeOf(leaf), line, message: describeSlip(leaf.key, slip) })
    for (const meant of slip.meant) {
      writtenAs.set(meant, entry)
      if (line !== undefined) entryLines.set(meant, line)
    }
    return [entry, ...slip.meant]
  })
  return slips.length === before ? leaf : { ...leaf, value, entryLines, writtenAs }
}

const whyNotHere = ({ key, source }: Leaf): string | undefined => {
  const only = source === "managed" ? undefined : settingsByKey.get(key)?.onlyFrom
  if (only === "managed") return `${key} counts only in the managed config.yaml. Remove it.`
  return only === "variable" ? `${key} counts only as a variable. Set ${variableOf(key)} in the .env.` : undefined
}

/** A layer of keys, from what it says to what that means. */
const asMeant = (layer: ConfigLayer): ConfigLayer => {
  const [warnings, slips] = [[...layer.warnings], [...layer.slips]]
  const isInPlace = (leaf: Leaf): boolean => {
    const message = whyNotHere(leaf)
    if (message !== undefined && leaf.value !== false) warnings.push({ ...placeOf(leaf), message })
    return message === undefined
  }
  const leaves = withStandardKeys(layer.leaves).map((leaf) => withMeantEntries(leaf, slips))
  return { leaves: withImpliedMode(leaves.filter(isInPlace)), problems: layer.problems, warnings, slips }
}

export interface References {
  /** What `${VAR}` sees in a policy setting. */
  readonly policy: Variables
  /** What it sees anywhere else. */
  readonly harmless: Variables
}

/** A platform's section holds its secrets and says whom it trusts, so it is policy too. */
const policySections: ReadonlySet<string> = new Set([
  ..."terminal approvals security hooks mcp_servers gateway platforms whatsapp profile_routes".split(" "),
  ...platformSections
])

const isPolicy = (key: string): boolean => {
  const setting = settingsByKey.get(owningKey(standardKey(key)) ?? "")
  return setting === undefined
    ? policySections.has(firstPart(key).toLowerCase()) || /allow|url|proxy/i.test(key)
    : !setting.harmless
}

const linesOfTexts = (node: ConfigNode): Map<string, number> =>
  new Map(
    node.kind === "list" ? node.items.map((item) => [item.kind === "scalar" ? (item.text ?? "") : "", item.line]) : []
  )

const linesOfEntries = (setting: Setting | undefined, node: ConfigNode): Pick<Leaf, "entryLines"> =>
  setting?.grows === true && node.kind === "list" ? { entryLines: (setting.kind.linesOf ?? linesOfTexts)(node) } : {}

/** A file's leaves under the keys that it has for them. */
export const writtenLayer = (source: Source, file: string, root: MapNode, references: References): ConfigLayer => {
  const slips: Array<Problem> = []
  const leaves: Array<Leaf> = []
  const problems: Array<Problem> = []
  const warnings: Array<Problem> = []
  const seen = new Map<string, number>()
  const expand = makeExpander()

  /** `used` gets the names of the variables that are filled in. */
  const filledIn = (key: string, written: ConfigNode, used: Array<string>): ConfigNode =>
    written.kind === "scalar" && !mayRefer(written.text ?? "")
      ? written
      : mapText(written, (text) =>
          expand(text, (name) => {
            const variable = (isPolicy(key) ? references.policy : references.harmless).get(name)
            if (variable !== undefined) used.push(name)
            else if (isDeclared(key) && isPolicy(key) && !text.includes(":-")) {
              const where = source === "managed" ? "the managed .env" : "the profile's .env"
              const message = `${key} refers to ${name}, which is not set. Set it in ${where}.`
              warnings.push({ file, line: written.line, message })
            }
            return variable && Redacted.value(variable.value)
          })
        )

  const addDeclared = (key: string, node: ConfigNode, origin: Origin): void => {
    const { line } = node
    const setting = settingFor(key)
    const first = seen.get(key)
    if (first !== undefined)
      problems.push({ file, line, message: `duplicate key '${key}' (first on line ${first}). Keep one of them.` })
    seen.set(key, line)
    if (isPlaceholder(setting, node)) return
    // Older versions of Hermes Agent saved a list given on the command line as the text of its JSON.
    const meant = node.kind === "scalar" && node.text !== null ? nodeFromText(key, node.text) : node
    if (meant.kind === "list" && node.kind === "scalar" && setting?.lenient === true && !setting.variableWins)
      warnings.push({
        file,
        line,
        message: `${key} is a list inside a string. Write it as a list with \`hermes config edit\`.`
      })
    for (const leaf of leavesOf(key, meant, { ...origin, ...linesOfEntries(setting, node) })) leaves.push(leaf)
  }

  const addUndeclared = (key: string, node: ConfigNode, origin: Origin): void => {
    leaves.push(...undeclaredLeaves(key, node, origin))
    const complaint = complaintAbout(key)
    if (complaint !== undefined)
      (complaint.isSlip ? slips : warnings).push({ file, line: node.line, message: complaint.message })
  }

  const addValue = (key: string, written: ConfigNode): void => {
    const used: Array<string> = []
    const add = isDeclared(key) ? addDeclared : addUndeclared
    add(key, filledIn(key, written, used), { source, file, line: written.line, references: used })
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
      // Without its plugins or its bots a profile can do less, never more.
      const found = key === "plugins" || platformSections.has(firstPart(key)) ? warnings : problems
      found.push({ file, line: node.line, message: `${key} must be a map of indented \`key: value\` lines.` })
    }
  }

  for (const [name, child] of root.entries) visit(canonicalKey(name), child)
  return { leaves, problems, warnings, slips }
}

export const yamlLayer: typeof writtenLayer = (...parameters) => asMeant(writtenLayer(...parameters))

export const variableLayer = (source: Source, variables: Variables): ConfigLayer => {
  const leaves: Array<Leaf> = []
  const warnings: Array<Problem> = []
  const slips: Array<Problem> = []
  for (const [via, { value, file, line }] of variables) {
    const key = keysByVariable.get(via.toUpperCase())
    const setting = settingsByKey.get(key ?? "")
    if (key === undefined || setting === undefined) {
      if (file !== undefined && via.includes(".") && settingsByKey.has(standardKey(canonicalKey(via))))
        slips.push({ file, line, message: `a .env sets no key. Move ${via} to the config.yaml beside it.` })
      const meant = suggestVariable(via)
      if (meant === undefined) continue
      const found = guardsSomething(keysByVariable.get(meant) ?? "") ? slips : warnings
      found.push({ file: file ?? "shell", line, message: `${via} is not a setting.${didYouMean(meant)}` })
      continue
    }
    const node = nodeFromText(key, Redacted.value(value))
    const origin = { source, file, line, via }
    // An administrator empties a platform's variable to keep users from setting it.
    const pinsDefault = source === "managed" && setting.variableWins === true && setsNothing(setting, node)
    if (pinsDefault) leaves.push({ ...origin, key, value: setting.default ?? null })
    else if (!isPlaceholder(setting, node)) for (const leaf of leavesOf(key, node, origin)) leaves.push(leaf)
  }
  const isMainName = ({ key, via }: Leaf): number =>
    Number(!settingsByKey.get(key)?.otherVariables?.includes(via ?? ""))
  leaves.sort((left, right) => isMainName(left) - isMainName(right))
  return { leaves: leaves.map((leaf) => withMeantEntries(leaf, slips)), problems: [], warnings, slips }
}

export const overrideLayer = (overrides: ReadonlyArray<Override>): ConfigLayer => {
  const named = overrides.map((override) => ({ ...override, key: canonicalKey(override.key) }))
  return asMeant({
    leaves: named.flatMap(({ key, value, via }) => leavesOf(key, nodeFromText(key, value), { source: "launch", via })),
    problems: [],
    slips: [],
    warnings: named.flatMap(({ key, via }) => {
      const asSection = sections.has(key) ? `'${key}' is a section. Name one of its keys.` : undefined
      const message = misspelling(key) ?? asSection
      return message === undefined ? [] : [{ file: via, message }]
    })
  })
}

const defaults: Array<Leaf> = []
settingsByKey.forEach(({ default: value, kind }, key) => {
  if (value !== undefined && kind.shape !== "map") defaults.push({ key, source: "default", value })
})

export const defaultLeaves: ReadonlyArray<Leaf> = defaults
