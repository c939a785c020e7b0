import type { Either } from "effect/Either"
import { closureOf, reviewerKey } from "../config/closedKeys.js"
import type { Resolution } from "../config/resolve.js"
import { isWithin } from "../config/settings.js"
import type { ModelMisconfigured, ModelSpec } from "./ModelSpec.js"
import { resolveAuxiliaryModel } from "./resolveModel.js"

/** What a user may still give the administrator's model: a key, which chooses no server. */
const isKey = (name: string): boolean => /(^|_)(KEY|TOKEN)$/.test(name)

/**
 * Smart mode's model. Under a pinned mode only the managed files choose it: `auxiliary.approval` falls back on `model`,
 * and a provider's entry, an address in a variable or a proxy would each let a user's own server answer for it.
 */
export const reviewerModel = (resolution: Resolution): Either<ModelSpec | undefined, ModelMisconfigured> => {
  const { managed, leaves, variables } = resolution
  if (closureOf(managed.closed, reviewerKey) === undefined) return resolveAuxiliaryModel(resolution, "approval")
  const isHandedBack = (key: string): boolean => managed.closed.handedBack.some((open) => isWithin(key, open))
  return resolveAuxiliaryModel(
    {
      ...resolution,
      leaves: new Map([...leaves].filter(([key, { winner }]) => winner.source === "managed" || isHandedBack(key))),
      variables: new Map(
        [...variables].filter(([name, { source }]) => source === "managed" || isKey(name) || isHandedBack(name))
      )
    },
    "approval"
  )
}
