import type { Target } from "../shell/targets/Target.js"
import { placesOf, unknownTarget } from "../shell/targets/Target.js"
import type { View } from "./CheckpointPolicy.js"
import { hostView } from "./CheckpointPolicy.js"

/** A target of a sandbox's command, by the host's paths. One that is not all the host's is unknown. */
export const onHost = (target: Target, { toHost }: View): Target => {
  if (toHost === hostView.toHost) return target
  const ifMissing = target.ifMissing?.map(toHost)
  const condition = ifMissing?.every((path) => path !== undefined) ? { ifMissing } : {}
  const unknown = { ...unknownTarget, ...condition }
  if (target.kind === "unknown") return unknown
  const { ifMissing: _, ...bare } = target
  const place = toHost(bare.kind === "path" ? bare.pattern : bare.directory)
  if (place === undefined) return unknown
  if (bare.kind === "path") return { ...bare, pattern: place, ...condition }
  const below = bare.kind === "search" ? bare.roots : bare.pathspecs
  const staysBelow = below.every((path) => !path.startsWith("/")) && placesOf(bare).every(toHost)
  return staysBelow ? { ...bare, directory: place, ...condition } : unknown
}
