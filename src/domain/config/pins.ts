import * as Data from "effect/Data"
import type { Leaf } from "./ConfigLayer.js"
import { misspelling, placeOf } from "./ConfigLayer.js"
import { closureOf, describeClosure, keyNamed } from "./closedKeys.js"
import { dockerFlagLeaves } from "./dockerFlagLeaves.js"
import type { Problem } from "./files/Problem.js"
import { lostLeaves } from "./ignored.js"
import type { Managed } from "./Managed.js"
import type { Resolution } from "./resolve.js"
import { isVariableKey, isWithin, owningKey, settingsByKey } from "./settings.js"
import { suggestVariable } from "./suggest.js"

/** An attempt to change what the administrator pinned. */
export class SettingPinned extends Data.TaggedError("SettingPinned")<{
  readonly key: string
  /** The managed file that holds the pin. */
  readonly file: string
  /** The flag that tried, if one did. */
  readonly via?: string | undefined
  /** The pin that closes the key, where the key itself is not pinned. */
  readonly closedBy?: string | undefined
}> {
  override get message(): string {
    const refusal =
      this.closedBy === undefined
        ? `Cannot set '${this.key}': it is managed by your administrator (${this.file}) and cannot be changed.`
        : `Cannot set '${this.key}': it is closed by ${describeClosure({ by: this.closedBy })} (${this.file}). They can hand it back with user_may_set.`
    return this.via === undefined ? refusal : `${refusal} Run it without ${this.via}.`
  }
}

/** Strongest last. */
const pinnedLeaves = ({ env, config }: Managed): Array<Leaf> => {
  const leaves = [...env.layer.leaves, ...config.layer.leaves]
  return [...dockerFlagLeaves(leaves), ...leaves]
}

/** Hermes Agent's own keys in these sections. `doctor` speaks elsewhere of those that restrict something. */
const ofHermesAgent: RegExp =
  /^security\.(redact_secrets$|tirith_|approval\.|allow_data_training_)|^terminal\.(font_family|oneshot_completion_wait_seconds)$|^approvals\.denial_breaker_threshold$|^network\.force_ipv4$/

/** In these sections every key that has an effect is declared. */
const isUnknown = (key: string): boolean =>
  /^(terminal|approvals|security|network)\./.test(key) &&
  owningKey(keyNamed(key)) === undefined &&
  !ofHermesAgent.test(key)

/** Every pinned key and variable. A variable that pins a setting is listed as that setting, and a slip not at all. */
export const pinnedKeys = (managed: Managed): Array<string> => {
  const leaves = pinnedLeaves(managed)
  const variables = [...managed.env.variables.keys()].filter(
    (name) => !leaves.some(({ via }) => via === name) && suggestVariable(name) === undefined
  )
  const keys = leaves
    .map(({ key }) => key)
    .filter((key) => misspelling(key) === undefined && !isUnknown(key) && !isVariableKey(key))
    .filter((key) => settingsByKey.get(key)?.onlyFrom !== "managed")
  return [...new Set(keys), ...variables].sort()
}

/** The managed keys that read like policy and are none. One that resembles a setting has a warning of its own. */
export const idlePins = (managed: Managed): Array<Problem> =>
  managed.config.layer.leaves
    .filter(({ key }) => isUnknown(key) && misspelling(key) === undefined)
    .map((leaf) => ({
      ...placeOf(leaf),
      message: `'${leaf.key}' is not a setting, so it pins nothing. \`hermes config schema\` has the keys.`
    }))

/** The pin that a write to `key` would run into. A deny list takes more entries, so it is never in the way. */
export const pinAgainst = (managed: Managed, word: string): SettingPinned | undefined => {
  const key = keyNamed(word)
  const variable = managed.env.variables.get(word)
  const leaf = pinnedLeaves(managed).findLast(
    (pin) => settingsByKey.get(pin.key)?.grows !== true && (isWithin(pin.key, key) || isWithin(key, pin.key))
  )
  const file = variable?.file ?? leaf?.file
  if (file !== undefined) return new SettingPinned({ key: isVariableKey(word) ? word : (leaf?.key ?? key), file })
  const closure = closureOf(managed.closed, key)
  return closure && new SettingPinned({ key: word, file: closure.file, closedBy: closure.by })
}

export interface Overruled {
  readonly loser: Leaf
  readonly winner: Leaf
}

/** The values from `source` that a stronger layer replaced with a different one. */
export const overruled = ({ leaves }: Resolution, source: Leaf["source"]): Array<Overruled> =>
  Array.from(leaves.values()).flatMap(({ layers, winner, counted }) =>
    layers
      .filter((loser) => loser.source === source && winner.source !== source && !counted.includes(loser))
      .filter((loser) => JSON.stringify(loser.value) !== JSON.stringify(winner.value))
      .map((loser) => ({ loser, winner }))
  )

/** The flags that lose to a pin. */
export const flagsAgainstPins = (resolution: Resolution): Array<SettingPinned> => [
  ...overruled(resolution, "launch")
    .filter(({ winner }) => winner.source === "managed")
    .map(({ loser, winner }) => new SettingPinned({ key: loser.key, file: winner.file ?? "", via: loser.via })),
  ...lostLeaves(resolution)
    .filter(({ leaf }) => leaf.source === "launch")
    .map(({ leaf: { key, via }, closure }) => new SettingPinned({ key, via, file: closure.file, closedBy: closure.by }))
]
