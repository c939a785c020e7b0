import * as Redacted from "effect/Redacted"
import { isPinned } from "../config/resolve.js"
import { classify } from "../config/secrets/classify.js"
import { literalsOf, providerKeyFinder } from "../config/secrets/known.js"
import type { Variable } from "../config/secrets/variables.js"
import { harmlessHostVariable, historyOf } from "../config/secrets/variables.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { chosenBackend } from "./kinds.js"

/** What a skill that declares a variable gets. `ambient` is one such as PATH, which each sandbox has of its own. */
export type SkillVariable =
  | { readonly state: "granted"; readonly value: Redacted.Redacted<string> }
  | { readonly state: "refused"; readonly reason: string }
  | { readonly state: "missing" | "ambient" }

export interface ChildEnvironment {
  /** What we add to the sandbox's own environment. */
  readonly variables: ReadonlyMap<string, Redacted.Redacted<string>>
  /** The names in it that the settings ask for by name. `execute_code` keeps these. */
  readonly granted: ReadonlyArray<string>
  /** Granted names that stay home all the same, because they hold a provider key or a bot token, or are Buzz's. */
  readonly refused: ReadonlyArray<string>
  readonly forSkill: (name: string) => SkillVariable
}

/** Nobody is there to answer a prompt or to quit a pager. */
export const unattended: ReadonlyArray<readonly [string, string]> = [
  ["GIT_TERMINAL_PROMPT", "0"],
  ["SSH_ASKPASS_REQUIRE", "never"],
  ["PAGER", "cat"],
  ["GIT_PAGER", "cat"]
]

const needsNoGrant = ({ secrecy, source }: Variable): boolean =>
  secrecy === "plain" || (secrecy === "secret" && source === "shell")

const isOfBuzz = (name: string): boolean => /^BUZZ_/i.test(name)

export const whyRefused = (name: string): string =>
  `${name} is not passed to commands: ${isOfBuzz(name) ? "only a Buzz agent's local commands get BUZZ_* variables" : "it holds a provider key, a bot token or another secret that stays on the host"}.`

/**
 * What a Buzz agent needs for its platform's own program. Only the launcher can say that this is one: a file has no
 * say, and no profile but the launch profile sees the launcher's variables.
 */
const buzzVariables = ({ resolution: { variables, leaves } }: PolicyInput): Array<readonly [string, Variable]> => {
  const marker = historyOf(variables.get("BUZZ_MANAGED_AGENT")).find(({ source }) => source === "shell")
  if (marker === undefined || Redacted.value(marker.value).trim() === "") return []
  const holdsOtherKey = providerKeyFinder(
    new Map([...variables].filter(([name]) => !isOfBuzz(name))),
    literalsOf([...leaves.values()].flatMap(({ layers }) => layers))
  )
  // A project could point the agent's key at a relay of its own.
  return [...variables].filter(
    ([name, { source, value }]) => isOfBuzz(name) && source !== "project" && !holdsOtherKey(Redacted.value(value))
  )
}

/** The only place where a variable is handed to a command. */
export const childEnvironment = (input: PolicyInput): ChildEnvironment => {
  const { settings, variables } = input.resolution
  const backend = chosenBackend(input)
  const child = new Map<string, Redacted.Redacted<string>>()
  const refused = new Set<string>()

  // A password that happens to be the user's name must not cost commands their HOME.
  const holdsGuarded = (name: string, value: Redacted.Redacted<string>): boolean =>
    !harmlessHostVariable.test(name) &&
    name !== "HERMES_HOME" &&
    name !== "HERMES_REAL_HOME" &&
    input.resolution.holdsProviderKey(Redacted.value(value))

  const grant = (name: string, value: Redacted.Redacted<string>, barred: boolean): void => {
    if (barred || holdsGuarded(name, value)) refused.add(name)
    else child.set(name, value)
  }

  if (backend.runsOn === "host") {
    for (const [name, variable] of variables) {
      if (needsNoGrant(variable) && !isOfBuzz(name) && !holdsGuarded(name, variable.value))
        child.set(name, variable.value)
    }
    for (const [name, { value }] of buzzVariables(input)) child.set(name, value)
  }
  if (backend.runsOn === "host files") {
    for (const [name, { value }] of variables) {
      // The two that are left out name directories that the sandbox replaces.
      if (harmlessHostVariable.test(name) && name !== "TMPDIR" && name !== "HERMES_MANAGED_DIR") child.set(name, value)
    }
  }
  const { fixed = {}, forwarded = [], isFirm } = backend.variables?.(input) ?? {}
  const isManaged = (name: string): boolean => variables.get(name)?.source === "managed"
  for (const [name, value] of [...unattended, ...Object.entries(fixed)]) {
    if (!(isManaged(name) && child.has(name))) grant(name, Redacted.make(value), false)
  }
  for (const name of [...settings["terminal.env_passthrough"], ...forwarded]) {
    const variable = variables.get(name)
    const taken = Object.hasOwn(fixed, name) && isFirm?.(name)
    if (variable === undefined || taken || (isOfBuzz(name) && child.has(name))) continue
    grant(name, variable.value, variable.secrecy === "infrastructure" || isOfBuzz(name))
  }
  const asked = [
    ...settings["terminal.env_passthrough"],
    ...forwarded,
    ...(backend.runsOn === "host" ? [] : Object.keys(fixed))
  ]
  const granted = asked.filter((name) => child.has(name) && !isOfBuzz(name))

  const forSkill = (name: string): SkillVariable => {
    if (harmlessHostVariable.test(name)) return { state: "ambient" }
    // A project's `.env` is not the profile's, and could point a skill's key at a server of its own.
    const variable = historyOf(variables.get(name))
      .filter(({ source }) => source !== "project")
      .at(-1)
    const value = child.get(name) ?? variable?.value
    const secrecy = variable?.secrecy ?? classify(name, "")
    if (isOfBuzz(name) || secrecy === "infrastructure" || (value !== undefined && holdsGuarded(name, value)))
      return { state: "refused", reason: whyRefused(name) }
    if (!granted.includes(name) && isPinned(input.resolution, "terminal.env_passthrough"))
      return {
        state: "refused",
        reason: `${name} is not granted: terminal.env_passthrough is managed by the administrator.`
      }
    return value === undefined || Redacted.value(value) === "" ? { state: "missing" } : { state: "granted", value }
  }
  return {
    variables: child,
    granted,
    refused: [...refused].filter((name) => !Object.hasOwn(settings["network.credentials"], name)),
    forSkill
  }
}
