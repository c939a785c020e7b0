import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { shorten } from "../../domain/audit/shorten.js"
import { visible } from "../../domain/text/visible.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { Notices } from "../../services/Notices.js"
import { appendLine } from "../audit/appendLine.js"
import { rotate, rotateAtBytes } from "../audit/rotation.js"
import { writing } from "../os/replaceFile.js"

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
          const place = { path: `${profile.directory}/logs/gateway.log`, within: profile.directory }
          const append = writing(place.path, () =>
            appendLine(place, `${new Date().toISOString()} ${level} ${line}`, rotateAtBytes)
          )
          yield* Effect.unlessEffect(Effect.zipRight(rotate(place.path), append), append).pipe(
            Effect.catchAll(({ message }) => notices.warn(message))
          )
        })
    return { inform: write("INFO"), warn: write("WARNING") }
  })
)
