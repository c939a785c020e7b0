import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import type { Model } from "../../services/agent/Models.js"
import { Notices } from "../../services/Notices.js"
import type { Network } from "../web/Network.js"
import { systemNetwork } from "../web/Network.js"
import { trustWarnings } from "../web/trust.js"
import { anthropicMessages } from "./anthropicMessages/protocol.js"
import { chatCompletions } from "./chatCompletions/protocol.js"
import { languageModel } from "./languageModel.js"
import type { ModelServer } from "./ModelServer.js"
import { modelServer } from "./ModelServer.js"

/** A spec is made from one profile's resolution, so its connections serve no other profile and no later settings. */
const servers = new WeakMap<ModelSpec, ModelServer>()

const warnOfTrust = ({ outbound = {}, baseUrl }: ModelSpec): Effect.Effect<void> =>
  Effect.flatMap(Effect.serviceOption(Notices), (notices) =>
    Effect.forEach(trustWarnings(outbound, new URL(baseUrl).host), (text) =>
      Option.isSome(notices) ? notices.value.warn(text) : Effect.logWarning(text)
    )
  )

export const openModel = (spec: ModelSpec, network: Network = systemNetwork): Effect.Effect<Model> =>
  Effect.map(warnOfTrust(spec), () => {
    const server = servers.get(spec) ?? modelServer(spec, network)
    servers.set(spec, server)
    return spec.protocol === "anthropic-messages"
      ? languageModel(anthropicMessages, spec, server)
      : languageModel(chatCompletions, spec, server)
  })
