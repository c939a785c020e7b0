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
