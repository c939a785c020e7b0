import { chmodSync, existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { JsonObject } from "../../domain/config/AuthStore.js"
import { EditRefused, type WriteFailed } from "../../domain/config/errors.js"
import type { Profile } from "../../domain/host/Profile.js"
import { changeJson, readJson } from "../os/jsonFile.js"
import { writing } from "../os/replaceFile.js"

const pathOf = ({ directory }: Profile): string => `${directory}/auth.json`

export const readAuth = (profile: Profile): Effect.Effect<JsonObject, EditRefused> =>
  Effect.mapError(
    Effect.suspend(() => Effect.fromNullable(readJson(pathOf(profile)))),
    () =>
      new EditRefused({
        fault: "unreadable",
        reason: `${pathOf(profile)} is not a readable JSON object. Repair it or move it away.`
      })
  )

/** The file is made private before a key goes into it. */
export const changeAuth = <E>(
  profile: Profile,
  change: (store: JsonObject) => Effect.Effect<JsonObject, E>
): Effect.Effect<void, E | WriteFailed> => {
  const path = pathOf(profile)
  const makePrivate = writing(path, () => existsSync(path) && chmodSync(path, 0o600))
  return changeJson(path, (store) => Effect.zipLeft(change(store), makePrivate))
}
