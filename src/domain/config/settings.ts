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
import { secretsSettings } from "./sections/secrets.js"
import { securitySettings } from "./sections/security.js"
import { terminalSettings } from "./sections/terminal.js"
import { webSettings } from "./sections/web.js"

export const settings = {
  ...terminalSettings,
  ...approvalsSettings,
  ...checkpointsSettings,
  ...auditSettings,
  ...agentSettings,
  ...securitySettings,
  ...secretsSettings,
  ...proxySettings,
  ...webSettings,
  ...browserSettings,
  ...networkSettings,
  ...runSettings,
  ...gatewaySettings,
  ...cronSettings,
  ...pluginsSettings,
  ...modelSettings,
  ...managedSettings,
  ...platformSettings
}

export type SettingKey = keyof typeof settings

/** The resolved value of every setting. One without a default may be unset. */
export type Settings = {
  readonly [K in SettingKey]:
    | ((typeof settings)[K]["kind"] extends Kind<infer A> ? A : never)
    | ((typeof settings)[K] extends { readonly default: unknown } ? never : undefined)
}

/** The table by key, for code that treats all settings alike. */
export const settingsByKey = new Map(Object.entries(settings)) as ReadonlyMap<string, Setting>

/** Sections that may be written as one scalar, and the key that the scalar stands for. */
export const shorthands: ReadonlyMap<string, string> = new Map([
  ["model", "default"],
  ["streaming", "enabled"]
])

export const sections: ReadonlySet<string> = new Set(
  Array.from(settingsByKey.keys(), (key) => key.split(".")).flatMap((path) =>
    path.slice(1).map((_, at) => path.slice(0, at + 1).join("."))
  )
)

export const variableOf = (key: string): string | undefined =>
  settingsByKey.get(key)?.variable ?? (key.startsWith("terminal.") ? key.replace(".", "_").toUpperCase() : undefined)

export const keysByVariable: ReadonlyMap<string, string> = new Map(
  Array.from(settingsByKey).flatMap(([key, { otherVariables = [] }]) =>
    [variableOf(key) ?? [], otherVariables].flat().map((variable) => [variable, key] as const)
  )
)

/** `OPENAI_API_KEY` names a variable of the `.env` files, and anything else a key of `config.yaml`. */
export const isVariableKey = (key: string): boolean => /^[A-Z_][A-Z0-9_]*$/.test(key)

/** Our own keys are found in any case. What lies below them, and every other key, keeps its case. */
export const canonicalKey = (key: string): string => {
  const parts = key.split(".")
  for (const length of [3, 2, 1]) {
    const head = parts.slice(0, length).join(".").toLowerCase()
    if (settingsByKey.has(head) || sections.has(head)) return [head, ...parts.slice(length)].join(".")
  }
  return key
}

/** The setting that a key is, or lies below. */
export const owningKey = (key: string): string | undefined => {
  const parts = key.split(".")
  return [3, 2, 1].map((length) => parts.slice(0, length).join(".")).find((head) => settingsByKey.has(head))
}

export const isWithin = (key: string, ancestor: string): boolean => key === ancestor || key.startsWith(`${ancestor}.`)
