import * as Schema from "effect/Schema"
import type { Leaf } from "./ConfigLayer.js"
import { misspelling, placeOf } from "./ConfigLayer.js"
import { dockerFlagLeaves } from "./dockerFlagLeaves.js"
import { isVariableKey } from "./explain.js"
import type { Problem } from "./files/Problem.js"
import type { Managed } from "./Managed.js"
import type { Resolution } from "./resolve.js"
import { isWithin, owningKey, settingsByKey } from "./settings.js"
import { suggestVariable } from "./suggest.js"

/** An attempt to change what the administrator pinned. */
export class SettingPinned extends Schema.TaggedError<SettingPinned>()("SettingPinned", {
  key: Schema.String,
  /** The managed file that holds the pin. */
  file: Schema.String,
  /** The flag that tried, if one did. */
  via: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const refusal = `Cannot set '${this.key}': it is managed by your administrator (${this.file}) and cannot be changed.`
    return this.via === undefined ? refusal : `${refusal} Run it without ${this.via}.`
  }
}

/** Strongest last. */
const pinnedLeaves = ({ env, config }: Managed): Array<Leaf> => {
  const leaves = [...env.layer.leaves, ...config.layer.leaves]
  return [...dockerFlagLeaves(leaves), ...leaves]
}

/** The original's own keys in `security`, of which `doctor` speaks elsewhere. */
const ofTheOriginal: RegExp = /^security\.(redact_secrets$|tirith_|approval\.)/

/** In these sections every key that has an effect is declared. */
const isUnknown = (key: string): boolean =>
  /^(terminal|approvals|security)\./.test(key) &&
  owningKey(key) === undefined &&
  !ofTheOriginal.test(key) &&
  !Array.from(settingsByKey.values()).some(({ formerly }) => formerly === key)

/** Every pinned key and variable. A variable that pins a setting is listed as that setting, and a slip not at all. */
export const pinnedKeys = (managed: Managed): Array<string> => {
  const leaves = pinnedLeaves(managed)
  const variables = [...managed.env.variables.keys()].filter(
    (name) => !leaves.some(({ via }) => via === name) && suggestVariable(name) === undefined
  )
  const keys = leaves
    .map(({ key }) => key)
    .filter((key) => misspelling(key) === undefined && !isUnknown(key) && !isVariableKey(key))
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
export const pinAgainst = (managed: Managed, key: string): SettingPinned | undefined => {
  const variable = managed.env.variables.get(key)
  const leaf = pinnedLeaves(managed).findLast(
    (pin) => settingsByKey.get(pin.key)?.grows !== true && (isWithin(pin.key, key) || isWithin(key, pin.key))
  )
  const file = variable?.file ?? leaf?.file
  return file === undefined ? undefined : new SettingPinned({ key: leaf?.key ?? key, file })
}

export interface Overruled {
  readonly loser: Leaf
  readonly winner: Leaf
}

/** The values from `source` that a stronger layer replaced with a different one. */
export const overruled = ({ leaves }: Resolution, source: Leaf["source"]): Array<Overruled> =>
  Array.from(leaves.values()).flatMap(({ layers, winner }) =>
    layers
      .filter(
        (loser) => loser.source === source && winner.source !== source && settingsByKey.get(loser.key)?.grows !== true
      )
      .filter((loser) => JSON.stringify(loser.value) !== JSON.stringify(winner.value))
      .map((loser) => ({ loser, winner }))
  )

/** The flags that lose to a pin. */
export const flagsAgainstPins = (resolution: Resolution): Array<SettingPinned> =>
  overruled(resolution, "launch")
    .filter(({ winner }) => winner.source === "managed")
    .map(({ loser, winner }) => new SettingPinned({ key: loser.key, file: winner.file ?? "", via: loser.via }))
