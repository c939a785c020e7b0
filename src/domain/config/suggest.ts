import { closest } from "../text/closest.js"
import { keysByVariable, owningKey, sections, settingsByKey } from "./settings.js"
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

const topLevel: ReadonlySet<string> = new Set(Array.from(settingsByKey.keys(), (key) => key.split(".")[0] ?? key))

const namesIn = (section: string): Array<string> =>
  Array.from(settingsByKey.keys())
    .filter((key) => key.startsWith(`${section}.`))
    .map((key) => key.slice(section.length + 1))

let last: { readonly head: string; readonly section: string | undefined; readonly names: Array<string> } | undefined

/** The section that a key's first part is or resembles, with its keys. A file's keys come section by section. */
const sectionLike = (head: string): NonNullable<typeof last> => {
  if (last?.head !== head) {
    const section = topLevel.has(head) ? head : closest(head, topLevel)
    last = { head, section, names: section === undefined ? [] : namesIn(section) }
  }
  return last
}

/** The settings whose loss lets more through. Hermes Agent's other keys share the names of the rest. */
const guards: ReadonlyArray<string> = Array.from(settingsByKey.keys()).filter(
  (key) =>
    settingsByKey.get(key)?.grows === true ||
    /^(terminal|approvals|security|network)\.|^(command_allowlist|gateway\.allow_all_users|user_may_not_set)$/.test(key)
)

/** Whether a suggested key or section is policy, so that a slip in its name lets more through. */
export const guardsSomething = (meant: string): boolean =>
  settingsByKey.has(meant)
    ? settingsByKey.get(meant)?.harmless !== true
    : guards.some((key) => key.split(".")[0] === meant.split(".")[0])

/** Hermes Agent's keys in `approvals` that we lack. */
const unusedApprovals: RegExp = /^approvals\.denial_breaker_threshold$/

/** For a key that we do not declare: whether it stands among the approval rules, and so reads like one. */
export const isStrayKey = (key: string): boolean => key.startsWith("approvals.") && !unusedApprovals.test(key)

/** Each by the ends of its key. A common word such as `timeout` names none. Of two, the first counts. */
const guardsByEnding: ReadonlyMap<string, string> = new Map(
  guards.toReversed().flatMap((key) =>
    key
      .split(".")
      .map((_, at, path) => path.slice(at).join("."))
      .filter((ending) => /[._]|^(backend|deny)$/.test(ending))
      .map((ending) => [ending, key] as const)
  )
)

/** The setting that a key spells correctly, at the wrong depth or under the wrong one of our sections. */
const misplaced = (key: string): string | undefined => {
  const [head = "", ...rest] = key.split(".")
  const below = rest.join(".")
  const isUnderAnother = sections.has(head) && (guards.includes(below) || /^(terminal|approvals|security)$/.test(head))
  const meant = guardsByEnding.get(key) ?? (isUnderAnother ? guardsByEnding.get(below) : undefined)
  return meant === undefined || standardKey(key) === meant ? undefined : meant
}

/** The setting that an undeclared key was probably meant to be. Hermes Agent's other keys get no suggestion. */
export const suggestKey = (written: string): string | undefined => {
  const key = platformSpelling(written)?.key ?? written
  if (key !== written && owningKey(key) !== undefined) return undefined
  const [head = "", name] = key.split(".")
  if (lookalikes.has(head) || lookalikes.has(key)) return undefined
  const exact =
    (key.startsWith("TERMINAL_") || key.startsWith("GATEWAY_") ? keysByVariable.get(key) : undefined) ?? misplaced(key)
  if (exact !== undefined) return exact
  const { section, names } = sectionLike(head)
  if (section === undefined || name === undefined || !sections.has(section))
    return section === key ? undefined : section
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
