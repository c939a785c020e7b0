/** Why `config set` or `config add` would write something that cannot work. */
import { didYouMean } from "../text/closest.js"
import { leavesOf, nodeFromText, policySlip, settingFor } from "./ConfigLayer.js"
import { keyNamed } from "./closedKeys.js"
import { describeSlip, slipIn } from "./entrySlips.js"
import { enabledPlugins, namesPluginBackend, notBuiltIn } from "./plugins.js"
import { referencesIn } from "./references.js"
import type { Settings } from "./settings.js"
import { isVariableKey, keysByVariable } from "./settings.js"
import { guardsSomething, suggestVariable } from "./suggest.js"

export const whyEntryRefused = (key: string, entry: string): string | undefined => {
  const setting = settingFor(key)
  const slip = setting && slipIn(setting, entry)
  if (slip !== undefined) return describeSlip(key, slip).replace(/^a/, "A")
  if (entry.trim() === "") return `An entry of ${key} cannot be empty.`
  const node = { kind: "scalar", text: entry, plain: false, line: 1 } as const
  const fault = setting?.kind.shape === "list" ? setting.kind.faultIn?.(node) : undefined
  return fault && `${key}: ${fault.message}`
}

export const whyKeyRefused = (key: string): string | undefined => {
  if (settingFor(key)?.onlyFrom === "managed") return `${key} counts only in the managed config.yaml.`
  if (!isVariableKey(key)) return policySlip(key)
  const meant = suggestVariable(key)
  return guardsSomething(keysByVariable.get(meant ?? "") ?? "")
    ? `${key} is not a setting.${didYouMean(meant)}`
    : undefined
}

/** A value of the wrong type for `config.yaml` is left to the edit. */
export const whyValueRefused = (word: string, text: string, settings: Settings): string | undefined => {
  const key = keyNamed(word)
  const node = nodeFromText(key, text)
  const [leaf] = leavesOf(key, node, { source: "config", file: "", via: word })
  if (leaf === undefined || settingFor(key) === undefined) return undefined
  if (namesPluginBackend(leaf) && enabledPlugins(settings).length === 0) return notBuiltIn(key)
  if (isVariableKey(word)) return referencesIn(text).length === 0 ? leaf.invalid?.message : undefined
  if (!Array.isArray(leaf.value) || settingFor(key)?.kind.shape === "records") return undefined
  const [slip] = leaf.value.flatMap((entry: string) => whyEntryRefused(word, entry) ?? [])
  const isAmbiguous = node.kind === "scalar" && settingFor(key)?.entries !== undefined && /,\s/.test(text)
  return slip ?? (isAmbiguous ? `${word} takes a list. Write it as JSON, such as ["a", "b"].` : undefined)
}
