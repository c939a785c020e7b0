import * as Effect from "effect/Effect"
import type { PlatformName } from "../../domain/config/platformNames.js"
import { PlatformFailed } from "../../domain/gateway/Platform.js"
import type { BotSite } from "../../services/gateway/Adapter.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { loadPackage } from "../packages/loadPackage.js"
import type { SdkName } from "../packages/sdks.js"

/** A platform's optional package. `Library` is its type, from `typeof import(…)`. */
export const loadLibrary = <Library>(
  platform: PlatformName,
  sdk: SdkName,
  { installs }: BotSite
): Effect.Effect<Library, PlatformFailed, Launch | Notices> =>
  Effect.all({ launch: Launch, notices: Notices }).pipe(
    Effect.flatMap((source) => loadPackage<Library>(sdk, { ...source, installs })),
    Effect.mapError((reason) => new PlatformFailed({ platform, reason }))
  )
