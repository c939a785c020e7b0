import type { BubblewrapSpec } from "./BubblewrapSpec.js"
import type { DockerSpec } from "./DockerSpec.js"
import type { SshSpec } from "./SshSpec.js"
import { describeSsh } from "./SshSpec.js"

/** Everything that shapes a sandbox, and nothing secret. Two equal specs may share one; two others never do. */
export type SandboxSpec = LocalSpec | DockerSpec | SshSpec | BubblewrapSpec

export interface LocalSpec {
  readonly backend: "local"
  /** Where to look for bash. */
  readonly path: string
}

/** Where a sandbox is, in a few words. */
export const describeSandbox = (spec: SandboxSpec): string => {
  if (spec.backend === "bubblewrap")
    return `a sandbox on this machine that can write only to ${spec.directory} and its own /tmp${spec.network ? "" : ", with no network"}`
  if (spec.backend === "docker") return `a Docker container of ${spec.image}`
  if (spec.backend === "ssh") return describeSsh(spec)
  return "this machine, with no sandbox"
}
