import * as Effect from "effect/Effect"
import { misspeltToolsets } from "../../domain/agent/toolsets.js"
import type { Leaf } from "../../domain/config/ConfigLayer.js"
import { leavesOf, misspelling, nodeFromText, placeOf, settingFor } from "../../domain/config/ConfigLayer.js"
import { keyNamed } from "../../domain/config/closedKeys.js"
import { fileFor } from "../../domain/config/edit.js"
import type { WriteFailed } from "../../domain/config/errors.js"
import { EditRefused } from "../../domain/config/errors.js"
import { keyFor } from "../../domain/config/explain.js"
import { describePlace } from "../../domain/config/files/Problem.js"
import { ignoredRestrictions } from "../../domain/config/ignored.js"
import type { SettingPinned } from "../../domain/config/pins.js"
import { pinAgainst } from "../../domain/config/pins.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { shorthands, variableOf } from "../../domain/config/settings.js"
import { spellingOf } from "../../domain/config/spellings.js"
import { suggestVariable } from "../../domain/config/suggest.js"
import { whyKeyRefused, whyValueRefused } from "../../domain/config/whyRefused.js"
import { filesOf } from "../../domain/host/Profile.js"
import { didYouMean } from "../../domain/text/closest.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"

export interface Change {
  readonly key: string
  readonly file: string
  readonly changed: boolean
  /** For a list: the entries that it had, and no longer has. */
  readonly dropped: ReadonlyArray<string>
}

export type ChangeFailed = SettingPinned | EditRefused | WriteFailed

/** Where a word is written. `TERMINAL_ENV` means the setting, but removing it by that name means the line of the .env. */
export const targetOf = (word: string, isRemoval: boolean): string => {
  if (isRemoval && fileFor(word) === "env") return word
  const key = keyFor(word)
  const shorthand = isRemoval ? undefined : shorthands.get(key)
  if (shorthand !== undefined) return `${key}.${shorthand}`
  return !isRemoval && settingFor(key)?.onlyFrom === "variable" ? (variableOf(keyNamed(key)) ?? key) : key
}

/** What the profile's own files say of a setting, weakest first. */
const ownLeaves = ({ leaves, closed }: Resolution, target: string): Array<Leaf> =>
  [...(leaves.get(keyNamed(target))?.layers ?? []), ...closed.leaves.map(({ leaf }) => leaf)].filter(
    ({ key, source }) => key === keyNamed(target) && (source === "env" || source === "config")
  )

/** An entry that is a map, such as a rule, is given as JSON. */
const entriesOf = (leaf: Leaf | undefined): Array<string> =>
  Array.isArray(leaf?.value)
    ? leaf.value.map((entry) => (typeof entry === "string" ? entry : JSON.stringify(entry)))
    : []

/** What is written at exactly this key or variable. */
export const entriesAt = (resolution: Resolution, target: string): Array<string> =>
  entriesOf(ownLeaves(resolution, target).find(({ key, via = key }) => via === target))

/** A line of the profile that still has the last word. */
const overriding = (resolution: Resolution, target: string, isRemoval: boolean): Leaf | undefined => {
  const { variableWins, addsUp } = settingFor(keyNamed(target)) ?? {}
  const others = ownLeaves(resolution, target).filter(({ key, via = key }) => via !== target)
  if (isRemoval) return others.at(-1)
  const isStronger = (leaf: Leaf): boolean =>
    leaf.source === "env" ? variableWins === true : spellingOf(leaf.via ?? leaf.key).rank < spellingOf(target).rank
  return addsUp || fileFor(target) === "env" ? undefined : others.findLast(isStronger)
}

/** Says so if the list that was just written restricts nothing as it stands. */
export const warnIfIdle = Effect.fnUntraced(function* (
  key: string
): Effect.fn.Return<void, never, ProfileConfig | Notices> {
  const resolution = yield* (yield* ProfileConfig).resolution
  const reasons = [...ignoredRestrictions(resolution).map(({ message }) => message), ...misspeltToolsets(resolution)]
  yield* Effect.forEach(
    reasons.filter((reason) => settingFor(key)?.grows === true && reason.includes(key)),
    (yield* Notices).warn
  )
})

/** Sets a key in the profile's `config.yaml`, or a variable in its `.env`. With no value, removes it. */
export const changeSetting = Effect.fnUntraced(function* (
  word: string,
  value: string | undefined
): Effect.fn.Return<Change, ChangeFailed, ProfileConfig | Notices> {
  const config = yield* ProfileConfig
  const notices = yield* Notices
  const resolution = yield* config.resolution
  const isRemoval = value === undefined
  const key = targetOf(word, isRemoval)
  const pin = pinAgainst(resolution.managed, keyFor(key))
  // A closed key has no effect, so its line may go.
  if (pin !== undefined && !(isRemoval && pin.closedBy !== undefined)) return yield* pin
  const reason = isRemoval ? undefined : (whyKeyRefused(key) ?? whyValueRefused(key, value, resolution.settings))
  if (reason !== undefined) return yield* new EditRefused({ fault: "invalid", reason })
  const changed = yield* config.write({ key, value })

  const variable = fileFor(key) === "env" ? suggestVariable(key) : undefined
  const slip = variable === undefined ? misspelling(key) : `${key} is not a setting.${didYouMean(variable)}`
  if (!isRemoval && slip !== undefined) yield* notices.warn(slip)
  const other = overriding(resolution, key, isRemoval)
  if (other !== undefined) {
    const how = isRemoval ? "still sets it" : "wins over it"
    yield* notices.warn(`${describePlace(placeOf(other))} ${how}, as ${other.via ?? other.key}.`)
  }
  if (!isRemoval) yield* warnIfIdle(key)
  const setting = keyNamed(key)
  const kept = isRemoval ? [] : leavesOf(setting, nodeFromText(setting, value), { source: "config" })
  const keptEntries = new Set(kept.flatMap(entriesOf))
  const dropped = entriesAt(resolution, key)
    .filter((entry) => !keptEntries.has(entry))
    .map(resolution.redact)
  return { key, file: filesOf(config.profile.directory)[fileFor(key)], changed, dropped }
})
