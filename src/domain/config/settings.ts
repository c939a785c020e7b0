/**
 * Every setting, declared once, in `sections/`. Parsing, provenance, `config explain`, did-you-mean warnings, the JSON Schema and
 * the reference page all derive from this table.
 */

import type { Kind } from "./kinds.js"
import { agentSettings } from "./sections/agent.js"
import { approvalsSettings } from "./sections/approvals.js"
import { auditSettings } from "./sections/audit.js"
import { browserSettings } from "./sections/browser.js"
import { checkpointsSettings } from "./sections/checkpoints.js"
import { cronSettings } from "./sections/cron.js"
import { gatewaySettings } from "./sections/gateway.js"
import { managedSettings } from "./sections/managed.js"
import { modelSettings } from "./sections/model.js"
import { networkSettings } from "./sections/network.js"
import { platformSettings } from "./sections/platforms.js"
import { pluginsSettings } from "./sections/plugins.js"
import { proxySettings } from "./sections/proxy.js"
import { runSettings } from "./sections/run.js"
import type { Setting } from "./sections/Setting.js"
import { joined } from "./sections/Setting.js"
import { secretsSettings } from "./sections/secrets.js"
import { securitySettings } from "./sections/security.js"
import { terminalSettings } from "./sections/terminal.js"
import { webSettings } from "./sections/web.js"

export const settings = joined(
  terminalSettings,
  approvalsSettings,
  checkpointsSettings,
  auditSettings,
  agentSettings,
  securitySettings,
  secretsSettings,
  proxySettings,
  webSettings,
  browserSettings,
  networkSettings,
  runSettings,
  gatewaySettings,
  cronSettings,
  pluginsSettings,
  modelSettings,
  managedSettings,
  platformSettings
)

export type SettingKey = keyof typeof settings

/** The resolved value of every setting. One without a default may be unset. */
export type Settings = {
  readonly [K in SettingKey]:
    | ((typeof settings)[K]["kind"] extends Kind<infer A> ? A : never)
    | ((typeof settings)[K] extends { readonly default: unknown } ? never : undefined)
}

const byKey = new Map<string, Setting>()
const sectionKeys = new Map<string, Array<string>>()
const byVariable = new Map<string, string>()

export const variableOf = (key: string): string | undefined =>
  byKey.get(key)?.variable ?? (key.startsWith("terminal.") ? key.replace(".", "_").toUpperCase() : undefined)

for (const key of Object.keys(settings) as Array<SettingKey>) {
  const setting = settings[key] as Setting
  byKey.set(key, setting)
  for (let dot = key.indexOf("."); dot !== -1; dot = key.indexOf(".", dot + 1)) {
    const section = key.slice(0, dot)
    const names = sectionKeys.get(section)
    if (names === undefined) sectionKeys.set(section, [key.slice(dot + 1)])
    else names.push(key.slice(dot + 1))
  }
  const variable = variableOf(key)
  if (variable !== undefined) byVariable.set(variable, key)
  setting.otherVariables?.forEach((other) => void byVariable.set(other, key))
}

/** The table by key, for code that treats all settings alike. */
export const settingsByKey: ReadonlyMap<string, Setting> = byKey

/** Sections that may be written as one scalar, and the key that the scalar stands for. */
export const shorthands: ReadonlyMap<string, string> = new Map([
  ["model", "default"],
  ["streaming", "enabled"]
])

/** Each section, with the rest of each key below it. */
export const sections: ReadonlyMap<string, ReadonlyArray<string>> = sectionKeys

export const keysByVariable: ReadonlyMap<string, string> = byVariable

/** `OPENAI_API_KEY` names a variable of the `.env` files, and anything else a key of `config.yaml`. */
export const isVariableKey = (key: string): boolean => /^[A-Z_][A-Z0-9_]*$/.test(key)

/** Where the part of a key that starts at `start` ends. */
const endOfPart = (key: string, start: number): number => {
  const dot = key.indexOf(".", start)
  return dot === -1 ? key.length : dot
}

export const firstPart = (key: string): string => key.slice(0, endOfPart(key, 0))

/** Our own keys are found in any case. What lies below them, and every other key, keeps its case. */
export const canonicalKey = (key: string): string => {
  let canonical = key
  for (let end = endOfPart(key, 0); ; end = endOfPart(key, end + 1)) {
    const head = key.slice(0, end).toLowerCase()
    if (!byKey.has(head) && !sections.has(head)) return canonical
    canonical = head + key.slice(end)
    if (end === key.length) return canonical
  }
}

/** The setting that a key is, or lies below. */
export const owningKey = (key: string): string | undefined => {
  for (let end = endOfPart(key, 0); ; end = endOfPart(key, end + 1)) {
    const head = key.slice(0, end)
    if (byKey.has(head)) return head
    if (end === key.length || !sections.has(head)) return undefined
  }
}

export const isWithin = (key: string, ancestor: string): boolean => key === ancestor || key.startsWith(`${ancestor}.`)
