import * as Either from "effect/Either"
import type * as Redacted from "effect/Redacted"
import { isPinned } from "../../config/resolve.js"
import { variableText } from "../../config/secrets/variables.js"
import { isWithin } from "../../config/settings.js"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import { hostPath, problemWith } from "../../terminal/PolicyInput.js"
import type { BackendKind } from "../BackendKind.js"
import { openKey } from "../OpenKey.js"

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

const sshSpec = (input: PolicyInput): Built<SshSpec> => {
  const { settings, variables, managed } = input.resolution
  const host = settings["terminal.ssh_host"]
  const key = settings["terminal.ssh_key"]
  if (host === undefined) {
    const message = "the ssh backend needs terminal.ssh_host. Set it, or TERMINAL_SSH_HOST in the profile's .env."
    return problemWith(input, "terminal.backend", message)
  }
  if (!/^[\w.:%-]+$/.test(host)) {
    return problemWith(
      input,
      "terminal.ssh_host",
      "terminal.ssh_host must be a host name, an address or an alias, with no user or port."
    )
  }
  const hostIsPinned = isPinned(input.resolution, "terminal.ssh_host")
  const isTrusted = hostIsPinned || managed.closed.handedBack.some((open) => isWithin("terminal.ssh_host", open))
  return Either.right({
    backend: "ssh",
    host,
    hostIsPinned,
    ...(isPinned(input.resolution, "terminal.backend") && !isTrusted ? { mustBeRemote: true } : {}),
    port: settings["terminal.ssh_port"],
    user: settings["terminal.ssh_user"],
    key: key ? hostPath(input, "terminal.ssh_key", key) : undefined,
    passphrase: variableText(variables, passphraseVariable) ? variables.get(passphraseVariable)?.value : undefined,
    home: input.host.home,
    variables: Object.fromEntries(
      pathVariables.flatMap((name) => {
        const text = variableText(variables, name)
        return text ? [[name, text]] : []
      })
    )
  })
}

export const ssh: BackendKind<SshSpec> = {
  spec: sshSpec,
  describe: ({ user, host, port }) =>
    `${user === undefined ? "" : `${user}@`}${host}${port === undefined ? "" : `:${port}`} over SSH`,
  runsOn: "own files",
  contains: () => false,
  layout: ({ resolution }) => {
    const user = resolution.settings["terminal.ssh_user"] ?? "root"
    return { home: user === "root" ? "/root" : `/home/${user}`, start: "~" }
  },
  networkKey: undefined,
  account: ({ host, port, user }) => [host, port, user],
  headline: [],
  questions: [{ key: "terminal.ssh_host", label: "SSH host or alias" }],
  openKeys: [
    openKey("terminal.ssh_host", undefined, "chooses the server, which cannot be this machine"),
    openKey("terminal.ssh_port", undefined, "chooses the server on that host"),
    openKey("terminal.ssh_user", undefined, "chooses the account")
  ]
}
