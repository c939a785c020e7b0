/** From a profile's settings to the model that it calls. `undefined` means that no model is set. */
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { Resolution } from "../config/resolve.js"
import type { Field, ModelBlock } from "./ModelBlock.js"
import { blockAt, emptyBlock } from "./ModelBlock.js"
import type { ModelMisconfigured, ModelSpec } from "./ModelSpec.js"
import type { ModelEndpoint } from "./route.js"
import { namedEntry, providerName, route } from "./route.js"
import { outboundFor } from "./trust.js"
import { localServerNames, vendorAt } from "./vendors.js"

export type ModelChoice = Either.Either<ModelSpec | undefined, ModelMisconfigured>

const protocolOf = ({ address, vendor, apiMode = "" }: ModelEndpoint): ModelSpec["protocol"] => {
  if (vendorAt(address)?.id === "anthropic" || /^(anthropic|messages)/i.test(apiMode)) return "anthropic-messages"
  if (/^(chat|openai)/i.test(apiMode)) return "chat-completions"
  return vendor?.id === "anthropic" || /\/anthropic(\/v1)?\/?$/.test(address.pathname)
    ? "anthropic-messages"
    : "chat-completions"
}

const baseUrlOf = ({ address, vendor }: ModelEndpoint, provider: string, protocol: ModelSpec["protocol"]): string => {
  const path = address.pathname.replace(/\/+$/, "")
  const written = address.origin + path
  if (protocol === "anthropic-messages") return written.replace(/\/v1$/, "")
  // These show a bare address, and LM Studio also that of its own API.
  const isLocalServer = vendor?.id === "lmstudio" || localServerNames.includes(provider)
  if (isLocalServer && (path === "" || (vendor?.id === "lmstudio" && /^\/api(\/v1)?$/.test(path))))
    return `${address.origin}/v1`
  if (path === "" && vendor?.baseUrl === `${address.origin}/v1`) return vendor.baseUrl
  // Hermes Agent saves the address of Gemini's own protocol. Chat Completions lies one step below it.
  return vendorAt(address)?.id === "gemini" ? written.replace(/\/v1beta$/, "$&/openai") : written
}

/** Files often spell a model as OpenRouter does (`anthropic/claude-opus-4.6`), which its maker's own API rejects. */
const modelNameAt = (address: URL, model: string): string => {
  const id = vendorAt(address)?.id
  if (id === "anthropic") return model.replace(/^anthropic\//, "").replaceAll(".", "-")
  return id === "openai" ? model.replace(/^openai\//, "") : model
}

const specOf = (resolution: Resolution, block: ModelBlock, fallbackModel?: string): ModelChoice => {
  const model = (block.model ?? namedEntry(resolution, block)?.model)?.text ?? fallbackModel
  if (model === undefined) return Either.right(undefined)
  return Either.map(route(resolution, block), (found) => {
    const protocol = protocolOf(found)
    return {
      protocol,
      model: modelNameAt(found.address, model),
      baseUrl: baseUrlOf(found, providerName(block), protocol),
      apiKey: found.key && Redacted.make(found.key.text),
      keySource: found.keySource,
      outbound: outboundFor(resolution, block, found.address)
    }
  })
}

export const resolveModel = (resolution: Resolution): ModelChoice => specOf(resolution, blockAt(resolution, "model"))

/** With a server of its own, a block takes only the model's name from `model`, never a key. */
const besideMain = (resolution: Resolution, own: ModelBlock): ModelChoice => {
  const main = blockAt(resolution, "model")
  const provider = providerName(own)
  const sharesServer =
    provider === "main" || (own.baseUrl === undefined && ["auto", providerName(main)].includes(provider))
  return sharesServer
    ? specOf(resolution, { ...main, model: own.model ?? main.model })
    : specOf(resolution, own, main.model?.text)
}

/**
 * The profile's model, with another name or at another provider. `source` says in messages where that provider was
 * chosen. What such a choice lacks is set under `providers`.
 */
export const resolveOtherModel = (
  resolution: Resolution,
  source: string,
  model: string | undefined,
  provider: string | undefined
): ModelChoice => {
  const field = (text: string | undefined): Field | undefined =>
    text === undefined ? undefined : { name: source, text, fromProject: false }
  return besideMain(resolution, { ...emptyBlock("providers.NAME"), model: field(model), provider: field(provider) })
}

export const resolveAuxiliaryModel = (resolution: Resolution, task: string): ModelChoice =>
  besideMain(resolution, blockAt(resolution, `auxiliary.${task}`))
