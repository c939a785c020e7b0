import * as Effect from "effect/Effect"
import { placeOf, shapeOf } from "../../domain/config/ConfigLayer.js"
import { keyNamed } from "../../domain/config/closedKeys.js"
import { fileFor } from "../../domain/config/edit.js"
import { EditRefused } from "../../domain/config/errors.js"
import { describePlace } from "../../domain/config/files/Problem.js"
import { pinAgainst } from "../../domain/config/pins.js"
import { whyEntryRefused, whyKeyRefused } from "../../domain/config/whyRefused.js"
import { filesOf } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"
import type { Change, ChangeFailed } from "./changeSetting.js"
import { entriesAt, targetOf, warnIfIdle } from "./changeSetting.js"

/** Adds one entry to a list of the profile's, or takes one out. The others stay as they are. */
export const changeList = Effect.fnUntraced(function* (
  item: "add" | "remove",
  word: string,
  entry: string
): Effect.fn.Return<Omit<Change, "dropped">, ChangeFailed, ProfileConfig | Notices> {
  const config = yield* ProfileConfig
  const resolution = yield* config.resolution
  const key = targetOf(word, false)
  const setting = keyNamed(key)
  const shape = shapeOf(setting)
  const otherWay =
    shape === "records" ? "is a list of maps. Use `hermes config edit`." : "is not a list. Use `hermes config set`."
  const noList = shape === "list" ? undefined : `'${word}' ${otherWay}`
  const reason = whyKeyRefused(key) ?? noList ?? (item === "add" ? whyEntryRefused(key, entry) : undefined)
  if (reason !== undefined) return yield* new EditRefused({ fault: "invalid", reason })
  const pin = pinAgainst(resolution.managed, key)
  if (pin !== undefined && !(item === "remove" && pin.closedBy !== undefined)) return yield* pin

  const own = entriesAt(resolution, key)
  const others = own.filter((each) => each !== entry)
  const inVariable = item === "add" ? (own.includes(entry) ? own : [...own, entry]) : others
  const changed = yield* config.write(
    fileFor(key) === "env" ? { key, value: inVariable.join(",") || undefined } : { key, value: entry, item }
  )
  if (item === "add") yield* warnIfIdle(key)
  const elsewhere = resolution.leaves
    .get(setting)
    ?.counted.filter(
      (leaf) => !(leaf.source === fileFor(key) && (leaf.via ?? leaf.key) === key) && leaf.source !== "default"
    )
    .find(({ value }) => Array.isArray(value) && value.includes(entry))
  if (item === "remove" && elsewhere !== undefined) {
    const whose = elsewhere.source === "managed" ? "Your administrator's " : ""
    const stays = `${whose}${describePlace(placeOf(elsewhere))} has that entry, so it still applies.`
    if (!changed) return yield* new EditRefused({ fault: "conflict", reason: stays })
    yield* (yield* Notices).warn(stays)
  }
  return { key, file: filesOf(config.profile.directory)[fileFor(key)], changed }
})
