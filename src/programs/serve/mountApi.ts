import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { describeProblem } from "../../domain/config/files/Problem.js"
import { exposure, isLoopbackUrl, portOf } from "../../domain/gateway/http.js"
import { PlatformFailed } from "../../domain/gateway/Platform.js"
import { invalidSetting } from "../../domain/gateway/platformSettings.js"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import { hintFor } from "../../domain/host/Profile.js"
import { apiSettings, makeAKey, strengthOf } from "../../domain/serve/apiSettings.js"
import { Listeners } from "../../services/gateway/Listeners.js"
import { Notices } from "../../services/Notices.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { resolutionOf } from "../profile/servedProfiles.js"
import type { ApiServices } from "./answerRequest.js"
import { answerRequest } from "./answerRequest.js"
import { makeTurns } from "./Turns.js"

export interface ApiOptions {
  /** Absent means the launch profile's setting, as for `port`. */
  readonly host?: string | undefined
  readonly port?: string | undefined
  /** Only the launch profile is served, whatever `gateway.multiplex_profiles` says. */
  readonly isolated?: boolean | undefined
}

export interface Api {
  readonly url: string
  /** Takes no more turns, and waits for the running ones for up to `agent.restart_drain_timeout`. */
  readonly drain: Effect.Effect<void>
}

const failed = (reason: string): PlatformFailed =>
  new PlatformFailed({ platform: "api_server", reason, isLasting: true })

/** Serves the API until the scope closes, which ends the turns that still run. Call it outside any profile. */
export const mountApi = Effect.fnUntraced(function* (
  options: ApiOptions = {}
): Effect.fn.Return<Api, PlatformFailed | ProfileNotFound, ApiServices | Listeners | Scope.Scope> {
  const { warn } = yield* Notices
  const { launchProfile } = yield* Profiles
  const advice = hintFor(launchProfile, makeAKey)
  const resolution = yield* resolutionOf(launchProfile)
  const settings = apiSettings(resolution)
  const port = options.port === undefined ? settings.port : portOf(options.port)
  if (port === undefined) return yield* failed("The port must be a number from 0 to 65535.")
  const invalid = invalidSetting(resolution, "api_server")
  if (invalid !== undefined) return yield* failed(invalid)
  for (const problem of resolution.problems)
    yield* warn(`Tools are refused until this is fixed: ${describeProblem(problem)}`)
  const strength = strengthOf(settings.key)
  if (strength === "none")
    return yield* failed(`API_SERVER_KEY is ${settings.key === undefined ? "not set" : "not usable"}. ${advice}`)

  const services = yield* Effect.context<ApiServices>()
  let isLocal = false
  const server = { isIsolated: options.isolated === true, takesWeakKeys: () => isLocal, turns: makeTurns() }
  const url = yield* (yield* Listeners).mount({ host: options.host || settings.host, port }, "", (request) =>
    Effect.provide(answerRequest(server, request), services)
  )
  isLocal = isLoopbackUrl(url)
  if (strength === "weak" && !isLocal)
    return yield* failed(`API_SERVER_KEY is too easy to guess for ${url}, which other machines can reach. ${advice}`)
  if (strength === "weak") yield* warn(`API_SERVER_KEY is easy to guess. ${advice}`)
  if (!isLocal) yield* warn(exposure(url))
  const patience = resolution.settings["agent.restart_drain_timeout"] * 1000
  return { url, drain: Effect.race(server.turns.drain, Effect.sleep(patience)) }
})
