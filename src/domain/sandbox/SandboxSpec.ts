import type { Volume } from "./Volume.js"

/** Everything that shapes a sandbox, and nothing secret. Two equal specs may share one; two others never do. */
export type SandboxSpec = LocalSpec | DockerSpec | SshSpec

export interface LocalSpec {
  readonly backend: "local"
  /** Where to look for bash. */
  readonly path: string
}

export interface DockerSpec {
  readonly backend: "docker"
  readonly engine: DockerEngine
  readonly image: string
  readonly network: boolean
  /** 0 means no limit. */
  readonly cpus: number
  readonly memoryMb: number
  readonly diskMb: number
  /** 0 means the engine's default. */
  readonly shmBytes: number
  /** `uid:gid`. Absent means the image's user. */
  readonly user: string | undefined
  readonly snapCompat: boolean
  readonly volumes: ReadonlyArray<Volume>
  /** The host directory behind /workspace and /root. Absent means that both are in memory. */
  readonly storage: string | undefined
  readonly lifetime: "session" | "process" | "persistent"
}

export interface DockerEngine {
  /** `DOCKER_HOST`. */
  readonly address: string
  /** `DOCKER_CERT_PATH`, when TLS is on. */
  readonly certificates: string | undefined
}

export interface SshSpec {
  readonly backend: "ssh"
  readonly host: string
  readonly port: number
  readonly user: string
  /** Absent means the agent, then the usual key files. */
  readonly key: string | undefined
  readonly agent: string | undefined
  /** The `.ssh` directory with `known_hosts` and the usual key files. */
  readonly directory: string
}

/** Where a sandbox is, in a few words. */
export const describeSandbox = (spec: SandboxSpec): string => {
  if (spec.backend === "docker") return `a Docker container of ${spec.image}`
  if (spec.backend === "ssh") return `${spec.user}@${spec.host}${spec.port === 22 ? "" : `:${spec.port}`} over SSH`
  return "this machine, with no sandbox"
}
