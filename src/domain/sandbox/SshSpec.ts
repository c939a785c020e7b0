import type * as Redacted from "effect/Redacted"

/** What the settings say. `~/.ssh/config` fills in the rest when a connection is made. */
export interface SshSpec {
  readonly backend: "ssh"
  /** A name, an address or an alias. */
  readonly host: string
  /** A pinned host is dialled directly and by that name, whatever the user's file says. */
  readonly hostIsPinned: boolean
  /** The backend is pinned and the user names the server. Absent means that it may be any. */
  readonly mustBeRemote?: true
  /** Absent means the file's port, then 22. */
  readonly port: number | undefined
  /** Absent means the file's user, then the local one. */
  readonly user: string | undefined
  /** Absent means the file's keys, or else the agent and the usual key files. */
  readonly key: string | undefined
  /** It never shows in the spec's JSON, and so is no part of a sandbox's identity. */
  readonly passphrase: Redacted.Redacted<string> | undefined
  /** Where `.ssh` is. */
  readonly home: string
  /** Those of `pathVariables` that the profile has. */
  readonly variables: Readonly<Record<string, string>>
}

/** The variables that a path in `~/.ssh/config` may name. */
export const pathVariables: ReadonlyArray<string> = ["HOME", "USER", "TMPDIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"]

export const passphraseVariable = "SSH_KEY_PASSPHRASE"

export const describeSsh = ({ user, host, port }: SshSpec): string =>
  `${user === undefined ? "" : `${user}@`}${host}${port === undefined ? "" : `:${port}`} over SSH`
