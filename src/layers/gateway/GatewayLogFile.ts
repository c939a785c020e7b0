import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { shorten } from "../../domain/audit/shorten.js"
import { visible } from "../../domain/text/visible.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { Notices } from "../../services/Notices.js"
import type { LogPlace } from "../audit/logFiles.js"
import { changing } from "../audit/logFiles.js"
import { writing } from "../os/replaceFile.js"

const rotateAtBytes: number = 10 * 1024 * 1024

const kept = 5

/** A profile has one gateway, so this takes no lock. */
const appendLine = (place: LogPlace, path: string, line: string): void => {
  const size = changing(
    place,
    path,
    fs.constants.O_APPEND,
    (file) => fs.writeSync(file, line) && fs.fstatSync(file).size
  )
  if (size < rotateAtBytes) return
  for (let age = kept; age > 0; age--) {
    const newer = age === 1 ? path : `${path}.${age - 1}`
    if (fs.existsSync(newer)) fs.renameSync(newer, `${path}.${age}`)
  }
}

export const layer: Layer.Layer<GatewayLog, never, Notices> = Layer.effect(
  GatewayLog,
  Effect.map(Notices, (notices) => {
    const write =
      (level: "INFO" | "WARNING") =>
      (text: string): Effect.Effect<void, never, ProfileConfig> =>
        Effect.gen(function* () {
          const { profile, resolution } = yield* ProfileConfig
          const line = visible(shorten((yield* resolution).redact(text)))
          yield* notices.inform(`${level === "INFO" ? "" : "warning: "}[${profile.name}] ${line}`)
          const place = { folder: `${profile.directory}/logs`, within: profile.directory }
          const path = `${place.folder}/gateway.log`
          yield* writing(path, () => appendLine(place, path, `${new Date().toISOString()} ${level} ${line}\n`)).pipe(
            Effect.catchAll(({ message }) => notices.warn(message))
          )
        })
    return { inform: write("INFO"), warn: write("WARNING") }
  })
)
