import type { ProjectSpec } from "./project/ProjectSpec.js"

export interface BubblewrapSpec {
  readonly backend: "bubblewrap"
  /** Commands can change the repository that its directory lies in, or else that directory. */
  readonly project: ProjectSpec
  readonly network: boolean
  /** The HOME of commands, and their PATH, which tells whose caches they need. */
  readonly home: string
  readonly path: string
  /** More paths that commands can change, and more that they cannot see. A relative one starts at the project's root. */
  readonly writable: ReadonlyArray<string>
  readonly hidden: ReadonlyArray<string>
  /** 0 means no limit. */
  readonly pidsLimit: number
  /** The host directory that commands see, read-only, as `~/.hermes`. */
  readonly credentialStage?: string
  /** Where the profile's variables say that an agent or a container engine listens. */
  readonly sockets: ReadonlyArray<string>
}
