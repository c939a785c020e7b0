import { closest } from "../text/closest.js"
import { firstPart, keysByVariable, owningKey, sections, settingsByKey } from "./settings.js"
import { platformSpelling, standardKey } from "./spellings.js"

/** Real keys of Hermes Agent that happen to look like ours. */
const lookalikes: ReadonlySet<string> = new Set([
  "models",
  "modal",
  "mode",
  "model.providers",
  "model.api_keys",
  "webhooks",
  "emails"
])

const keys: ReadonlyArray<string> = Array.from(settingsByKey.keys())

const topLevel: ReadonlySet<string> = new Set(keys.map(firstPart))

let last: { readonly head: string; readonly section: string | undefined } | undefined

/** The section that a key's first part is or resembles. A file's keys come section by section. */
const sectionLike = (head: string): string | undefined => {
  if (last?.head !== head) last = { head, section: topLevel.has(head) ? head : closest(head, topLevel) }
  return last.section
}

const policySections: ReadonlySet<string> = new Set(["terminal", "approvals", "security", "network"])

const policyKeys: ReadonlySet<string> = new Set(["command_allowlist", "gateway.allow_all_users", "user_may_not_set"])

/** The settings whose loss lets more through. Hermes Agent's other keys share the names of the rest. */
const guards: ReadonlyArray<string> = keys.filter(
  (key) => policySections.has(firstPart(key)) || policyKeys.has(key) || settingsByKey.get(key)?.grows === true
)

/** Whether a suggested key or section is policy, so that a slip in its name lets more through. */
export const guardsSomething = (meant: string): boolean =>
  settingsByKey.has(meant)
    ? settingsByKey.get(meant)?.harmless !== true
    : guards.some((key) => firstPart(key) === firstPart(meant))

/** Hermes Agent's keys in `approvals` that we lack. */
const unusedApprovals: RegExp = /^approvals\.denial_breaker_threshold$/

/** For a key that we do not declare: whether it stands among the approval rules, and so reads like one. */
export const isStrayKey = (key: string): boolean => key.startsWith("approvals.") && !unusedApprovals.test(key)

/** Each by the ends of its key. A common word such as `timeout` names none. Of two, the first counts. */
const guardsByEnding = new Map<string, string>()
for (const key of guards.toReversed()) {
  for (let ending = key; ending !== ""; ending = ending.slice(firstPart(ending).length + 1))
    if (/[._]|^(backend|deny)$/.test(ending)) guardsByEnding.set(ending, key)
}

/** The setting that a key spells correctly, at the wrong depth or under the wrong one of our sections. */
const misplaced = (key: string): string | undefined => {
  const head = firstPart(key)
  const below = key.slice(head.length + 1)
  const isUnderAnother = sections.has(head) && (guards.includes(below) || /^(terminal|approvals|security)$/.test(head))
  const meant = guardsByEnding.get(key) ?? (isUnderAnother ? guardsByEnding.get(below) : undefined)
  return meant === undefined || standardKey(key) === meant ? undefined : meant
}

/** The setting that an undeclared key was probably meant to be. Hermes Agent's other keys get no suggestion. */
export const suggestKey = (written: string): string | undefined => {
  const key = platformSpelling(written)?.key ?? written
  if (key !== written && owningKey(key) !== undefined) return undefined
  const head = firstPart(key)
  const name = head === key ? undefined : firstPart(key.slice(head.length + 1))
  if (lookalikes.has(head) || lookalikes.has(key)) return undefined
  const exact =
    (key.startsWith("TERMINAL_") || key.startsWith("GATEWAY_") ? keysByVariable.get(key) : undefined) ?? misplaced(key)
  if (exact !== undefined) return exact
  const section = sectionLike(head)
  const names = sections.get(section ?? "")
  if (name === undefined || names === undefined) return section === key ? undefined : section
  const meant =
    closest(name, names) ?? (key === `${head}.${name}` ? undefined : closest(key.slice(head.length + 1), names))
  if (meant === undefined) return section === head ? undefined : `${section}.${name}`
  return `${section}.${meant}` === key ? undefined : `${section}.${meant}`
}

/** The policy setting that an undeclared key ends in, as when a whole file is put under `hermes:`. */
export const wrappedKey = (key: string): string | undefined =>
  guards.find((guard) => guard.includes(".") && key.endsWith(`.${guard}`))

/** Whether an undeclared key reads like the choice of a sandbox, as `sandbox: docker` and `terminal.type: docker` do. */
export const choosesSandbox = (key: string, value: unknown): boolean =>
  /^(terminal|sandbox\w*|exec\w*|shell)(\.\w+)?$/i.test(key) &&
  value !== settingsByKey.get("terminal.backend")?.default &&
  settingsByKey.get("terminal.backend")?.kind.choices?.includes(String(value).toLowerCase()) === true

/** The variable that an unknown `TERMINAL_*` name was probably meant to be. */
export const suggestVariable = (name: string): string | undefined => {
  if (keysByVariable.has(name.toUpperCase()) || name.length > 64) return undefined
  if (name.toUpperCase() === "TERMINAL_BACKEND") return "TERMINAL_ENV"
  return /^te/i.test(name) ? closest(name, keysByVariable.keys()) : undefined
}
