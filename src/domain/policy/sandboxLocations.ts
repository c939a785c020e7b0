/** Where a profile's sandboxes and workspaces are, or would be on the other backends. No command runs by these. */
import * as Either from "effect/Either"
import type { Resolution } from "../config/resolve.js"
import { defaultProfile } from "../host/Profile.js"
import { inventoried } from "../sandbox/kinds.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { toPolicy } from "./TerminalPolicy.js"

export interface SandboxLocation {
  readonly spec: SandboxSpec
  readonly owner: string
  /** Whether `terminal.backend` names it. */
  readonly isCurrent: boolean
  /** The owner's persistent workspace. Absent where the backend has none on the host. */
  readonly storage: string | undefined
  /** The owner of the folders beside it whose names tell of none. */
  readonly neighbour: string
}

const siteWith = (
  input: PolicyInput,
  backend: string,
  more: Partial<Resolution["settings"]>
): Array<SandboxLocation> => {
  const { resolution, profile } = input
  const settings = {
    ...resolution.settings,
    "terminal.backend": backend,
    "terminal.container_persistent": true,
    ...more
  }
  return Either.match(toPolicy({ ...input, resolution: { ...resolution, settings } }), {
    onLeft: () => [],
    onRight: ({ sandbox: spec, owner }) => [
      {
        spec,
        owner,
        isCurrent: backend === resolution.settings["terminal.backend"],
        storage: "storage" in spec ? spec.storage : undefined,
        neighbour: settings["terminal.sandbox_dir"] || owner !== profile.name ? defaultProfile : owner
      }
    ]
  })
}

/** A profile with a shared key may still have containers of its own, from before it had the key. */
export const sandboxLocations = (input: PolicyInput): Array<SandboxLocation> => {
  const sites = inventoried.flatMap((backend) => siteWith(input, backend, {}))
  const shared = sites.filter(({ owner }) => owner !== input.profile.name)
  const unshared = { "terminal.docker_shared_container_key": "" }
  return [...sites, ...shared.flatMap(({ spec }) => siteWith(input, spec.backend, unshared))]
}
