import type { BubblewrapSpec } from "./bubblewrap/BubblewrapSpec.js"
import type { DaytonaSpec } from "./daytona/DaytonaSpec.js"
import type { DockerSpec } from "./docker/DockerSpec.js"
import type { ModalSpec } from "./modal/ModalSpec.js"
import type { PluginSpec } from "./plugin/PluginSpec.js"
import type { SingularitySpec } from "./singularity/SingularitySpec.js"
import type { SshSpec } from "./ssh/SshSpec.js"
import { describeSsh } from "./ssh/SshSpec.js"
import type { VercelSpec } from "./vercel/VercelSpec.js"
import { bootName } from "./vercel/VercelSpec.js"

/**
 * Everything that shapes a sandbox. Two equal specs may share one; two others never do. A `Redacted` field is no part
 * of that comparison, but when one named `credentials` changes, the sandbox is opened again with the new ones.
 */
export type SandboxSpec =
  | LocalSpec
  | DockerSpec
  | SshSpec
  | BubblewrapSpec
  | ModalSpec
  | SingularitySpec
  | DaytonaSpec
  | VercelSpec
  | PluginSpec

/** What tells apart the sandboxes of one spec. */
export interface SandboxKey {
  /** A profile's name, or `shared:` and a key. */
  readonly owner: string
  /** Stands for the session, in a sandbox that is its alone. */
  readonly session: number | undefined
}

export interface LocalSpec {
  readonly backend: "local"
  /** Where to look for bash. */
  readonly path: string
}

/** What names a sandbox. Only Docker and Modal fix the idle time in one. Elsewhere a change must find the same files. */
export const identityOf = (spec: SandboxSpec): object =>
  spec.backend === "docker" || spec.backend === "modal" ? spec : { ...spec, idleSeconds: undefined }

/** Where a sandbox is, in a few words. */
export const describeSandbox = (spec: SandboxSpec): string => {
  if (spec.backend === "bubblewrap")
    return `a sandbox on this machine that can write only to the project of ${spec.project.directory}, ${spec.writable.map((path) => `${path}, `).join("")}its own caches and /tmp${spec.network ? "" : ", with no network"}`
  if (spec.backend === "daytona") return `a Daytona sandbox of ${spec.image}`
  if (spec.backend === "vercel_sandbox") return `a Vercel sandbox of ${bootName(spec)}`
  if (spec.backend === "docker") return `a Docker container of ${spec.image}`
  if (spec.backend === "modal") return `a Modal sandbox of ${spec.image}`
  if (spec.backend === "singularity")
    return `an Apptainer container of ${spec.image}${spec.network ? "" : ", with no network"}`
  if (spec.backend === "plugin") return "a sandbox that a plugin provides"
  if (spec.backend === "ssh") return describeSsh(spec)
  return "this machine, with no sandbox"
}
