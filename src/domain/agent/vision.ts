/** Which model is shown a picture. */
import * as Either from "effect/Either"
import type { Resolution } from "../config/resolve.js"
import { blockAt } from "./ModelBlock.js"
import type { ModelMisconfigured, ModelSpec } from "./ModelSpec.js"
import { resolveAuxiliaryModel } from "./resolveModel.js"
import { providerName } from "./route.js"

/** Some servers drop an image in silence, so a model that may be blind gives way to one that was chosen for this. */
const knownToSee: RegExp =
  /claude|gemini|gpt-(4o|4\.1|[5-9])|grok-[4-9]|gemma-?[3-9]|llama-?[4-9]|llava|pixtral|vision|[-_]vl\b/i

export interface Viewers {
  /** Whether the main model is tried first. */
  readonly isMainFirst: boolean
  /** `auxiliary.vision`, where that is set. */
  readonly other: ModelSpec | undefined
}

export const viewersFor = (
  resolution: Resolution,
  main: ModelSpec | undefined
): Either.Either<Viewers, ModelMisconfigured> => {
  const block = blockAt(resolution, "auxiliary.vision")
  const isSet = (block.model ?? block.baseUrl) !== undefined || providerName(block) !== "auto"
  const mode = resolution.settings["agent.image_input_mode"]
  const said = mode === "auto" ? resolution.settings["model.supports_vision"] : mode === "native"
  const isMainFirst = main !== undefined && (said ?? (!isSet || knownToSee.test(main.model)))
  const other = isSet ? resolveAuxiliaryModel(resolution, "vision") : Either.right(undefined)
  return Either.map(isMainFirst ? Either.orElse(other, () => Either.right(undefined)) : other, (spec) => ({
    isMainFirst,
    other: spec ?? (mode === "text" ? main : undefined)
  }))
}

export const noViewer = "No model here sees images. The user can name one in auxiliary.vision.model."

/** Whether a server's refusal is about the picture. */
export const refusesPictures = (status: number, body: string): boolean =>
  [400, 404, 415, 422, 500].includes(status) && /image|vision|multi-?modal/i.test(body)
