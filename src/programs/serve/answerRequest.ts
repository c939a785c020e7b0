/** The API's paths. A request names its profile by its path, and proves it with that profile's own key. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Metric from "effect/Metric"
import { describeProblem } from "../../domain/config/files/Problem.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { errorResponse, jsonResponse, notFound, onlyMethods, parseJson } from "../../domain/gateway/http.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { apiSettings, strengthOf } from "../../domain/serve/apiSettings.js"
import { readChatRequest } from "../../domain/serve/ChatRequest.js"
import { toPrometheus } from "../../domain/serve/prometheus.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { HttpRequest, HttpResponse } from "../../services/gateway/Listeners.js"
import type { ProfileServices } from "../../services/profile/Profiles.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { servedProfiles } from "../profile/servedProfiles.js"
import { withProfile } from "../profile/withProfile.js"
import { meteredFor } from "../telemetry/metrics.js"
import type { ChatServices } from "./completeChat.js"
import { completeChat } from "./completeChat.js"
import type { Turns } from "./Turns.js"
import { stopping } from "./Turns.js"

export type ApiServices = Exclude<ChatServices, ProfileServices> | Profiles

export interface Server {
  readonly isIsolated: boolean
  readonly takesWeakKeys: () => boolean
  readonly turns: Turns
}

/** The same for a profile that is not served, so that nobody learns which there are. */
const unauthorized: HttpResponse = errorResponse(
  401,
  "invalid_api_key",
  "Send this profile's API_SERVER_KEY as `Authorization: Bearer KEY`.",
  { "www-authenticate": "Bearer" }
)

const digest = (text: string): Effect.Effect<Uint8Array> =>
  Effect.promise(async () => new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))))

/** The time that it takes does not depend on where the two differ. */
const isSame = (left: string, right: string): Effect.Effect<boolean> =>
  Effect.zipWith(
    digest(left),
    digest(right),
    (a, b) => a.reduce((bits, byte, at) => bits | (byte ^ (b[at] ?? 0)), 0) === 0
  )

/** Reading the resolution has already read any changed file. Nothing is ever taken out of the launcher's environment. */
const inForce = ({ variables, problems, warnings }: Resolution): HttpResponse =>
  jsonResponse(200, {
    variables: Object.fromEntries(Array.from(variables, ([name, { source }]) => [name, source]).sort()),
    problems: problems.map(describeProblem),
    warnings: warnings.map(describeProblem)
  })

const inProfile = Effect.fnUntraced(function* (
  server: Server,
  path: string,
  request: HttpRequest
): Effect.fn.Return<HttpResponse, never, ChatServices> {
  const { profile, resolution: current } = yield* ProfileConfig
  const resolution = yield* current
  const { key = "", modelName, mostTurns, requestsPerMinute } = apiSettings(resolution)
  const isUsable = strengthOf(key) === "good" || (strengthOf(key) === "weak" && server.takesWeakKeys())
  const [, given = ""] = /^bearer +(.*)$/i.exec(request.headers.authorization ?? "") ?? []
  if (!(yield* isSame(key, given)) || !isUsable) return unauthorized
  yield* request.admit(`api ${profile.name}`, requestsPerMinute)

  const id = modelName ?? (profile.name === defaultProfile ? "hermes-agent" : profile.name)
  const model = { id, object: "model", created: 0, owned_by: "hermes" }
  const chat = Effect.flatMap(request.body, (body) =>
    Either.match(readChatRequest(parseJson(body)), {
      onLeft: (fault) => Effect.succeed(errorResponse(400, "invalid_request", fault)),
      onRight: (asked) => completeChat(asked, id, request.stream)
    })
  )
  const metrics = Effect.map(Metric.snapshot, (snapshot) => ({
    status: 200,
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
    body: toPrometheus(snapshot, profile.name)
  }))
  const routes = new Map<string, readonly [string, Effect.Effect<HttpResponse, never, ChatServices>]>([
    // The body is read in the turn, so the bound on turns also bounds memory.
    ["/chat/completions", ["POST", meteredFor(profile.name)(server.turns.run(profile.name, mostTurns, chat))]],
    ["/models", ["GET", Effect.sync(() => jsonResponse(200, { object: "list", data: [model] }))]],
    [`/models/${encodeURIComponent(id)}`, ["GET", Effect.sync(() => jsonResponse(200, model))]],
    ["/metrics", ["GET", metrics]],
    ["/reload.env", ["POST", Effect.sync(() => inForce(resolution))]]
  ])
  const [method, respond] = routes.get(path) ?? [request.method, Effect.succeed(notFound)]
  return method === request.method ? yield* respond : onlyMethods(method)
})

export const answerRequest = (server: Server, request: HttpRequest): Effect.Effect<HttpResponse, never, ApiServices> =>
  Effect.gen(function* () {
    const { launchProfile } = yield* Profiles
    const [, name = launchProfile, path = ""] = /^(?:\/p\/([^/]+))?(?:\/v1)?(.*?)\/?$/.exec(request.url.pathname) ?? []
    if (path === "/health") return server.turns.isStopping() ? stopping : jsonResponse(200, { status: "ok" })
    const isServed = name === launchProfile || (!server.isIsolated && (yield* servedProfiles).includes(name))
    return isServed ? yield* withProfile(name)(inProfile(server, path, request)) : unauthorized
  }).pipe(Effect.catchTag("ProfileNotFound", () => Effect.succeed(unauthorized)))
