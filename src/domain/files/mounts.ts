/** Where a sandbox's path lives on the host, if it does. */

import { mountPoint } from "../config/Volume.js"
import { storageVolumes } from "../sandbox/docker/DockerSpec.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import { isInside } from "../text/paths.js"

export interface Mounted {
  /** The mount: a directory or a file of the host, and its place in the sandbox. */
  readonly source: string
  readonly target: string
  readonly hostPath: string
  /** Whether it is the workspace that we keep for the sandbox, and not something of the user's. */
  readonly isWorkspace: boolean
}

export const joinPath = (directory: string, rest: string): string =>
  rest === "" ? directory : `${directory.replace(/\/$/, "")}/${rest.replace(/^\//, "")}`

const mountsOf = (spec: SandboxSpec): Array<Omit<Mounted, "hostPath">> => {
  if (spec.backend === "bubblewrap") {
    const { directory } = spec.project
    // The host's side would show what the sandbox is told to hide.
    return spec.hidden.length > 0 ? [] : [{ source: directory, target: directory, isWorkspace: false }]
  }
  // A remote engine mounts its own machine's paths.
  if (spec.backend !== "docker" || !(spec.client.address ?? "unix:").startsWith("unix:")) return []
  const inMemory = ["/tmp", "/var/tmp", "/run", "/dev", "/proc", ...Object.keys(spec.tmpfs)]
  return [
    ...spec.volumes.map(({ source, target }) => ({ source, target: mountPoint(target), isWorkspace: false })),
    ...storageVolumes(spec).map(({ source, target }) => ({ source, target, isWorkspace: true })),
    ...inMemory.map((target) => ({ source: "", target, isWorkspace: false }))
  ]
}

/** `path` is absolute and normal. The deepest mount decides, and a named volume or one in memory has no host path. */
export const mountedAt = (spec: SandboxSpec, path: string): Mounted | undefined => {
  const [mount] = mountsOf(spec)
    .filter(({ target }) => isInside(path, target))
    .sort((left, right) => right.target.length - left.target.length)
  return mount?.source.startsWith("/")
    ? { ...mount, hostPath: joinPath(mount.source, path.slice(mount.target.length)) }
    : undefined
}
