/** Where a sandbox's path lives on the host, if it does. */

import type { Mount } from "../sandbox/BackendKind.js"
import { backendKind } from "../sandbox/kinds.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import { isInside } from "../text/paths.js"

export interface Mounted extends Mount {
  readonly hostPath: string
}

export const joinPath = (directory: string, rest: string): string =>
  rest === "" ? directory : `${directory.replace(/\/$/, "")}/${rest.replace(/^\//, "")}`

/** `path` is absolute and normal. The deepest mount decides, and a named volume or one in memory has no host path. */
export const mountedAt = (spec: SandboxSpec, path: string): Mounted | undefined => {
  const [mount] = (backendKind(spec.backend).mounts?.(spec) ?? [])
    .filter(({ target }) => isInside(path, target))
    .sort((left, right) => right.target.length - left.target.length)
  return mount?.source.startsWith("/")
    ? { ...mount, hostPath: joinPath(mount.source, path.slice(mount.target.length)) }
    : undefined
}
