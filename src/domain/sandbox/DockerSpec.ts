import type { Volume } from "./Volume.js"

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
