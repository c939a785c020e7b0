import * as FetchHttpClient from "@effect/platform/FetchHttpClient"
import * as HttpClient from "@effect/platform/HttpClient"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Model } from "../../services/agent/Models.js"
import { Notices } from "../../services/Notices.js"
import { fetchWith } from "../web/fetchWith.js"
import type { Network } from "../web/Network.js"
import { systemNetwork } from "../web/Network.js"
import { trustWarnings } from "../web/trust.js"
import { anthropicMessages } from "./anthropicMessages/protocol.js"
import { chatCompletions } from "./chatCompletions/protocol.js"
import { languageModel } from "./languageModel.js"

const keyHeaders = ({ protocol, apiKey }: ModelSpec): Record<string, string> => {
  if (apiKey === undefined) return {}
  const key = Redacted.value(apiKey)
  // A login's access token is not an API key, and has a header of its own.
  if (protocol === "anthropic-messages" && key.startsWith("sk-ant-oat"))
    return { authorization: `Bearer ${key}`, "anthropic-beta": "oauth-2025-04-20" }
  return protocol === "anthropic-messages" ? { "x-api-key": key } : { authorization: `Bearer ${key}` }
}

/**
 * The key joins a request only inside `fetch`, because `@effect/ai` copies a request's headers into its errors.
 * That follows no redirect, which would carry the key and the prompt to an address that the user never chose.
 */
const withKey = (client: HttpClient.HttpClient, spec: ModelSpec, network: Network): HttpClient.HttpClient =>
  client.pipe(
    HttpClient.transformResponse(Effect.provideService(FetchHttpClient.RequestInit, { headers: keyHeaders(spec) })),
    HttpClient.transformResponse(Effect.provideService(FetchHttpClient.Fetch, fetchWith(network, spec.outbound ?? {}))),
    HttpClient.withTracerPropagation(false)
  )

const warnOfTrust = ({ outbound = {}, baseUrl }: ModelSpec): Effect.Effect<void> =>
  Effect.flatMap(Effect.serviceOption(Notices), (notices) =>
    Effect.forEach(trustWarnings(outbound, new URL(baseUrl).host), (text) =>
      Option.isSome(notices) ? notices.value.warn(text) : Effect.logWarning(text)
    )
  )

export const openModel = (spec: ModelSpec, network: Network = systemNetwork): Effect.Effect<Model> =>
  (spec.protocol === "anthropic-messages"
    ? languageModel(anthropicMessages, spec)
    : languageModel(chatCompletions, spec)
  ).pipe(
    Effect.updateService(HttpClient.HttpClient, (client) => withKey(client, spec, network)),
    Effect.zipLeft(warnOfTrust(spec)),
    Effect.provide(FetchHttpClient.layer)
  )
