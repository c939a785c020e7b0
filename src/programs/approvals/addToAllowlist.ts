import * as Effect from "effect/Effect"
import type { EditRefused, WriteFailed } from "../../domain/config/errors.js"
import type { SettingPinned } from "../../domain/config/pins.js"
import { pinAgainst } from "../../domain/config/pins.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

/** Each entry is added to the file as it is then, so that two processes lose none of each other's. */
export const addToAllowlist = (
  entries: ReadonlyArray<string>,
  key: "command_allowlist" | "network.allow" = "command_allowlist"
): Effect.Effect<void, SettingPinned | EditRefused | WriteFailed, ProfileConfig> =>
  Effect.gen(function* () {
    const config = yield* ProfileConfig
    const pin = pinAgainst((yield* config.resolution).managed, key)
    if (pin !== undefined) return yield* pin
    for (const value of new Set(entries)) yield* config.write({ key, value, item: "add" })
  })
