/** What secret managers gave, and which of it a profile takes. `managers/` says how each is asked. */
import * as Redacted from "effect/Redacted"
import type { Problem } from "../files/Problem.js"
import { variableName } from "../kinds.js"
import type { Settings } from "../settings.js"
import { keysByVariable } from "../settings.js"
import { classify, isSecretName } from "./classify.js"
import type { ManagerSource, Variable, Variables } from "./variables.js"
import { steersPrograms, variableText } from "./variables.js"

/** One manager's answer. */
export interface Fetched {
  readonly source: ManagerSource
  readonly values: ReadonlyMap<string, Redacted.Redacted<string>>
  /** Each has a cause and a fix. What failed is not in `values`. */
  readonly failures: ReadonlyArray<string>
}

/** In the order in which they may claim a name, with the settings that they were fetched under. */
export interface FetchedSecrets {
  readonly answers: ReadonlyArray<Fetched>
  readonly settings: Settings
  readonly profile: string
}

export interface ManagerReport {
  readonly source: ManagerSource
  /** Whether they beat the profile's `.env` and the shell. */
  readonly strong: Variables
  readonly weak: Variables
  readonly skipped: ReadonlyArray<{ readonly name: string; readonly reason: string }>
  readonly failures: ReadonlyArray<string>
}

/** The variables that open an enabled manager. They are guarded like provider keys. */
export const unlockingVariables = (settings: Settings): Array<string> => [
  ...(settings["secrets.bitwarden.enabled"] ? [settings["secrets.bitwarden.access_token_env"]] : []),
  ...(settings["secrets.onepassword.enabled"]
    ? [settings["secrets.onepassword.service_account_token_env"], "OP_CONNECT_TOKEN"]
    : [])
]

const withAliases = ({ values }: Fetched, { profile, settings }: FetchedSecrets): Fetched["values"] => {
  if (!settings["secrets.profile_alias"] || profile === "default") return values
  const suffix = `_${profile.toUpperCase().replaceAll("-", "_")}`
  const aliases = [...values]
    .filter(([name]) => name.endsWith(suffix))
    .map(([name, value]) => [name.slice(0, -suffix.length), value] as const)
    .filter(([name]) => /_(TOKEN|SECRET|KEY|PASSWORD)$/.test(name))
  return new Map([...aliases, ...values])
}

/** The guard asks no manager, and must see the same policy as every other surface. */
const whyBarred = (name: string, settings: Settings): string | undefined => {
  if (!variableName.test(name)) return "it is no variable name"
  if (unlockingVariables(settings).includes(name)) return "it unlocks a secret manager"
  const isSetting = keysByVariable.has(name.toUpperCase()) || steersPrograms(name)
  return isSetting && !isSecretName(name) ? "it is a setting, which belongs in .env" : undefined
}

/** `own` are the variables of the shell and the profile's `.env`. A blank one hides nothing. */
export const reportsOf = (fetched: FetchedSecrets, own: Variables): Array<ManagerReport> => {
  const { answers, settings } = fetched
  const claimed = new Map<string, ManagerSource>()
  return answers.map((answer) => {
    const { source, failures } = answer
    const [strong, weak] = [new Map<string, Variable>(), new Map<string, Variable>()]
    const skipped: Array<ManagerReport["skipped"][number]> = []
    for (const [name, value] of withAliases(answer, fetched)) {
      const reason = claimed.has(name) ? `${claimed.get(name)} supplies it` : whyBarred(name, settings)
      if (reason !== undefined) {
        skipped.push({ name, reason })
        continue
      }
      claimed.set(name, source)
      const secrecy = classify(name, Redacted.value(value))
      const overrides = settings[`${source}.override_existing`] && !settings["secrets.preserve_existing"].includes(name)
      const layer = overrides || variableText(own, name)?.trim() === "" ? strong : weak
      layer.set(name, { value, source, secrecy: secrecy === "plain" ? "secret" : secrecy })
    }
    return { source, strong, weak, skipped, failures }
  })
}

export const managerWarnings = ({ source, failures }: ManagerReport): Array<Problem> =>
  failures.map((message) => ({ file: source, message }))
