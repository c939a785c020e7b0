import type * as Redacted from "effect/Redacted"
import type { Gpus, Ulimit } from "./dockerFlags.js"
import type { Lifecycle } from "./Lifecycle.js"
import type { ProjectSpec } from "./project/ProjectSpec.js"
import type { Volume } from "./Volume.js"
import { mountPoint } from "./Volume.js"

export interface DockerSpec extends Lifecycle {
  readonly backend: "docker"
  readonly client: DockerClient
  readonly image: string
  readonly network: boolean
  /** 0 means no limit. */
  readonly cpus: number
  readonly memoryMb: number
  readonly diskMb: number
  /** 0 means the engine's default. */
  readonly shmBytes: number
  /** `user[:group]`, by name or id. Absent means the image's user. */
  readonly user: string | undefined
  readonly snapCompat: boolean
  readonly volumes: ReadonlyArray<Volume>
  /** Set where the one of `volumes` at /workspace is the working directory. */
  readonly project?: ProjectSpec
  /** Mounts in memory: the options for each path. */
  readonly tmpfs: Readonly<Record<string, string>>
  readonly tuning: DockerTuning
  /** The host directory behind /workspace and /root. Absent means that both are in memory. */
  readonly storage: string | undefined
  /** The source of the one of `volumes` that holds the credential files. */
  readonly credentialStage?: string
  /** Whether opening it also removes abandoned containers. That does not shape it, and redacted stays out of its key. */
  readonly reapsOrphans: Redacted.Redacted<boolean>
}

/** What only `terminal.docker_extra_args` can say. Absent or empty means our default, or else the engine's. */
export interface DockerTuning {
  readonly networkName: string | undefined
  readonly hostname: string | undefined
  /** `name:address`. */
  readonly hosts: ReadonlyArray<string>
  readonly dns: ReadonlyArray<string>
  readonly labels: Readonly<Record<string, string>>
  readonly readOnly: boolean
  readonly ulimits: ReadonlyArray<Ulimit>
  readonly pids: number | undefined
  readonly gpus: ReadonlyArray<Gpus>
  readonly platform: string | undefined
  readonly droppedCapabilities: ReadonlyArray<string>
}

/** How to find the engine, and the user's registry logins. */
export interface DockerClient {
  /** `DOCKER_HOST`. Absent means a context, or else one of the sockets. */
  readonly address: string | undefined
  /** `DOCKER_CERT_PATH`, when TLS is on. */
  readonly certificates: string | undefined
  /** `DOCKER_CONTEXT`. Absent means the current one of the Docker config. */
  readonly context: string | undefined
  /** Holds `config.json` and `contexts/`. */
  readonly configDirectory: string
  /** Where an engine may listen, in order of preference. */
  readonly sockets: ReadonlyArray<string>
  /** What a credential helper runs with. It does not shape the container, and redacted it stays out of its key. */
  readonly helperEnvironment: Redacted.Redacted<Readonly<Record<string, string>>>
}

/** Whether the user put something at a path, which then gets no mount of ours. */
export const mountsAt = ({ volumes, tmpfs }: Pick<DockerSpec, "volumes" | "tmpfs">, path: string): boolean =>
  Object.hasOwn(tmpfs, path) || volumes.some(({ target }) => mountPoint(target) === path)

/** The host directories behind a persistent workspace, in the original's layout. */
export const storageVolumes = (spec: DockerSpec): Array<Volume> =>
  spec.storage === undefined
    ? []
    : [
        { source: `${spec.storage}/home`, target: "/root", options: "" },
        { source: `${spec.storage}/workspace`, target: "/workspace", options: "" }
      ].filter(({ target }) => !mountsAt(spec, target))
